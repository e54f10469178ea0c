#include "src/suites/program/judge.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/features.h"
#include "src/suites/program/case.h"
#include "src/suites/program/checks.h"
#include "src/suites/program/listing.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::program {
namespace {

// What a case reached: who touches a storage after whom, which stages moved what, and how the code came out.
void add_features(const Run& run, std::vector<std::uint32_t>& features) {
  const auto add = [&](std::initializer_list<std::uint64_t> parts) { features.push_back(feature_of(parts)); };
  const auto kind = [&](OpId id) { return index_of(run.program.operations[id].kind); };
  for (const auto& [earlier, later, tensor, reason] : precedences(run.program, run.meaning)) {
    const std::size_t writers = std::min<std::size_t>(run.meaning.writers[tensor].size(), 2);
    add({1, kind(earlier), kind(later), index_of(reason), writers, run.paths.lead(earlier, later) ? 1U : 0U});
  }
  for (std::size_t i = 1; i < run.compiled.stages.size(); ++i) {
    const Stage& stage = run.compiled.stages[i];
    const auto [moved, passed] = std::ranges::mismatch(stage.order, run.compiled.stages[i - 1].order);
    if (moved != stage.order.end()) add({2, stable_hash(stage.name), kind(*moved)});
  }
  for (const Function& function : run.compiled.functions) {
    const std::uint64_t inside = &function != run.compiled.functions.data() ? 1 : 0;
    for (const Line& line : function.lines) {
      if (line.claim) add({3, inside, static_cast<unsigned>(std::bit_width(line.claim->needed - line.claim->freed))});
      if (&line == &function.lines.back()) add({4, inside, index_of(line.action)});
    }
  }
  add({5, std::min<std::size_t>(run.compiled.functions.size(), 5)});
  for (const Failure& failure : run.failures)
    add({6, stable_hash(failure.cause.symptom), run.program.operations.size() / 3});
  for (const std::uint32_t branch : run.compiled.covered) add({0, branch});
}

class ProgramJudge final : public Judge {
 public:
  ProgramJudge(std::unique_ptr<Target> target, Config pinned, const std::vector<std::string>& wanted)
      : target_(std::move(target)), pinned_(std::move(pinned)) {
    const Capabilities& offered = target_->capabilities();
    for (const std::string& pass : wanted) {
      if (!std::ranges::contains(offered.passes, pass))
        throw HarnessError(text("nothing to test: in this suite, {} can't run {}", target_->name(), pass));
    }
    for (const Option option : offered.lacks)
      gaps_.push_back({std::string(info(option).name), text("{} has no such setting", target_->name())});
  }

  std::vector<Failure> judge(const Case& any, const Query& query) override {
    const ProgramCase& judged = ProgramCase::of(any);
    const Config config = effective(judged);
    const Compiled compiled = target_->ask({&judged.program, &config, query.features != nullptr}, query.impatient);
    CheckCounts uncounted;
    CheckCounts& counts = query.focus == nullptr ? checks_ : uncounted;
    counts.count("crash");
    counts.count("timeout");
    std::vector<Failure> failures;
    if (!compiled.error) {
      Run run(judged.program, config, target_->capabilities(), compiled, counts);
      check_values(run);
      check_partitions(run);
      if (!run.execution.fault) check_memory(run);
      if (query.features != nullptr) add_features(run, *query.features);
      failures = std::move(run.failures);
      if (query.focus == nullptr) count_stages(config, compiled);
      if (query.outcomes != nullptr && std::ranges::all_of(failures, &Failure::hazard))
        query.outcomes->push_back({std::string(kWholePipeline), code_listing(judged.program, compiled)});
    } else if (std::optional<Failure> failure = failure_of(*compiled.error, kWholePipeline)) {
      failures.push_back(std::move(*failure));
    }
    for (Failure& failure : failures) {
      failure.cause.conditions = judged.conditions(pinned_);
      failure.hazard = failure.hazard || (!target_->capabilities().gets_dead_code && !judged.realistic());
    }
    return failures;
  }

  Explanation explain(const Case& any, const Failure& failure) override {
    const ProgramCase& failing = ProgramCase::of(any);
    const Config config = effective(failing);
    Explanation explanation = {.facts = Json::object({{"settings", config.json()}})};
    const Request request = {&failing.program, &config};
    if (std::string script = target_->repro(request, failure.cause.check, failure.evidence); !script.empty())
      explanation.files.push_back({"repro.py", std::move(script)});
    const bool has_code =
        !interrupted() && failure.cause.check != Check("timeout") && failure.cause.check != Check("crash");
    const Compiled compiled = has_code ? target_->ask(request) : Compiled{.error = TargetError()};
    explanation.details = failure_details(failing.program, config, compiled, failure);
    return explanation;
  }

  Fixes* fixes() override { return target_->fixes(); }
  std::string target_name() const override { return target_->name(); }
  std::string target_digest() const override { return target_->digest(); }

  std::vector<std::string> methods() const override {
    std::vector<std::string> names;
    for (CatalogueEntry& stage : stages()) {
      if (schedule::find_method(stage.name) == nullptr ||
          std::ranges::contains(target_->capabilities().passes, stage.name))
        names.push_back(std::move(stage.name));
    }
    return names;
  }

  Tally tally(bool with_coverage) override {
    Tally tally = target_->tally(with_coverage);
    tally.not_tested.append_range(gaps_);
    tally.counts["methods"] = stage_runs_;
    tally.add({.counts = {{"checks", checks_.by_name()}, {"changes", changes_}}});
    return tally;
  }

 private:
  // The case's settings, without what the target lacks.
  Config effective(const ProgramCase& judged) {
    Config config = judged.config.overridden_by(pinned_);
    for (const Option option : target_->capabilities().lacks) config.set(option, {});
    std::vector<std::string> passes = config.names(Option::kOverlapPasses);
    const std::size_t dropped = std::erase_if(passes, [&](const std::string& pass) {
      if (std::ranges::contains(target_->capabilities().passes, pass)) return false;
      const NotTested gap = {pass, text("in this suite, {} can't run it", target_name())};
      if (!std::ranges::contains(gaps_, gap)) gaps_.push_back(gap);
      return true;
    });
    if (dropped != 0) config.set(Option::kOverlapPasses, Json::list(passes));
    return config;
  }

  void count_stages(const Config& config, const Compiled& compiled) {
    for (const Stage& stage : compiled.stages) ++stage_runs_[stage.name];
    for (std::size_t i = 1; i < compiled.stages.size(); ++i) {
      if (compiled.stages[i].order != compiled.stages[i - 1].order) ++changes_[compiled.stages[i].name];
    }
    for (const std::string_view stage : {kDependencyStage, kLastUseStage, kReuseStage, kEstimateStage, kWholePipeline})
      ++stage_runs_[std::string(stage)];
    if (!config.on(Option::kPartition)) return;
    for (const std::string_view stage : {kSplitStage, kSignatureStage}) ++stage_runs_[std::string(stage)];
  }

  std::unique_ptr<Target> target_;
  Config pinned_;
  std::vector<NotTested> gaps_;
  CheckCounts checks_;
  std::map<std::string, std::uint64_t> stage_runs_;
  std::map<std::string, std::uint64_t> changes_;
};

}  // namespace

std::vector<CatalogueEntry> stages() {
  std::vector<CatalogueEntry> all;
  const auto add = [&](std::string_view name, std::string_view summary) {
    all.push_back({std::string(name), std::string(summary)});
  };
  add(kDependencyStage, "draws the edges: renames after a write, aliases, and writes after reads");
  add(kDeadNodeStage, "drops what nothing needs");
  add(kMinimizingStage, "merges partitions, within a memory budget");
  add(kSimpleDependencyStage, "moves what stays out of partitions to either end");
  add(kLastUseStage, "decides where each name is freed");
  add(kSplitStage, "decides what stays out of the partitions");
  add(kSignatureStage, "decides what each partition takes and returns");
  add(kReuseStage, "allocates, frees and reuses storage");
  add(kEstimateStage, "estimates the peak of the final order");
  add(kWholePipeline, "all stages together, for a fault that no one of them can be named for");
  for (const schedule::Method& method : schedule::methods()) add(method.name, method.summary);
  return all;
}

std::unique_ptr<Judge> new_judge(std::unique_ptr<Target> target, const Config& pinned,
                                 const std::vector<std::string>& wanted) {
  return std::make_unique<ProgramJudge>(std::move(target), pinned, wanted);
}

}  // namespace peakfuzz::program
