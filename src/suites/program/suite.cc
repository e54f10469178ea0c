#include "src/suites/program/suite.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/program/case.h"
#include "src/suites/program/checks.h"
#include "src/suites/program/generator.h"
#include "src/suites/program/ir/program_file.h"
#include "src/suites/program/judge.h"
#include "src/suites/program/reductions.h"
#include "src/suites/program/targets/faults.h"
#include "src/suites/program/targets/target.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::program {
namespace {

bool needs_partitions(std::string_view stage) {
  return stage == kMinimizingStage || stage == kSimpleDependencyStage || stage == kSplitStage ||
         stage == kSignatureStage;
}

void require_methods(const Config& config, std::string_view source) {
  for (const std::string& pass : config.names(Option::kOverlapPasses)) {
    if (schedule::find_method(pass) != nullptr) continue;
    throw InputError(text("{}: {} names {}, which is not a reorder method", source, info(Option::kOverlapPasses).name,
                          quoted(pass)));
  }
}

class ProgramSuite final : public Suite {
 public:
  explicit ProgramSuite(const SuiteOptions& options)
      : options_(options), families_(families_named(options.family, families())) {
    // Half of the limit is left for the waits that mended() adds.
    if (options.most_nodes > kMostOperations / 2)
      throw InputError(text("--nodes: a generated program may have {} operations at most", kMostOperations / 2));
    for (const std::string& assignment : options.settings) pinned_.assign(assignment);
    require_methods(pinned_, "--set");
    wanted_passes_ = pinned_.names(Option::kOverlapPasses);
    for (const std::string& method : options.methods) {
      for (const std::string& stage : split(method, '+')) {
        if (!std::ranges::contains(stages(), stage, &CatalogueEntry::name))
          throw InputError(text("no method is named {}; see `peakfuzz list methods --suite program`", quoted(stage)));
        if (schedule::find_method(stage) != nullptr) wanted_passes_.push_back(stage);
      }
    }
    for (const schedule::Method& method : schedule::methods()) {
      // PyTorch runs the sorts only inside reorder_for_peak_memory.
      const bool is_sort =
          std::ranges::contains(std::array{"lpmf", "bfs", "dfs", "reorder_for_peak_memory"}, method.name);
      if (options.target.is_native() || (!is_sort && method.name != "simple_overlap"))
        passes_.emplace_back(method.name);
    }
  }

  std::string_view name() const override { return suite_kind().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    ProgramFile file = parse_program(text, source);
    require_methods(file.config, source);
    return make_case(std::move(file.program), std::move(file.config));
  }

  CasePtr generate(Random& random) const override {
    const ProgramFamily& family = random.pick(families_);
    // Most faults need only a few operations, and a small program is much quicker.
    const std::size_t most = random.percent(85) ? std::clamp<std::size_t>(12, options_.least_nodes, options_.most_nodes)
                                                : options_.most_nodes;
    const std::size_t operations = random.between(std::min(options_.least_nodes + random.below(4), most), most);
    const std::string method = options_.methods.empty() ? "" : random.pick(options_.methods);
    const bool partitioned = pinned_.has(Option::kPartition)
                                 ? pinned_.on(Option::kPartition)
                                 : std::ranges::any_of(split(method, '+'), needs_partitions) ||
                                       random.percent(family.recipe.partition_percent);
    Program program = generate_program(family, operations, partitioned, random);
    Config config = options_.vary_settings ? random_config(program, partitioned, passes_, random) : Config();
    if (partitioned) config.set(Option::kPartition, true);
    return make_case(std::move(program), running(method, std::move(config)));
  }

  CasePtr mutate(const Case& any, Random& random) const override {
    const ProgramCase& parent = ProgramCase::of(any);
    if (options_.methods.empty() && random.percent(10))
      return make_case(parent.program,
                       random_config(parent.program, parent.config.on(Option::kPartition), passes_, random));
    return or_else(parent, mutate_program(parent.program, options_.most_nodes, random));
  }

  CasePtr crossover(const Case& any, const Case& donor, Random& random) const override {
    const ProgramCase& parent = ProgramCase::of(any);
    return or_else(parent,
                   splice_programs(parent.program, ProgramCase::of(donor).program, options_.most_nodes, random));
  }

  CasePtr standalone(const Case& any) const override {
    const ProgramCase& original = ProgramCase::of(any);
    return make_case(original.program, original.config.overridden_by(pinned_));
  }

  std::span<const Reduction> reductions() const override { return program::reductions(); }

  // Any fault of the estimate can mislead the reuse planner, in endless combinations of conditions. The symptom already
  // tells those faults from the planner's own, so most conditions are dropped.
  Cause canonical_cause(Cause minimized) const override {
    if (minimized.check != Check("reuse-peak")) return minimized;
    std::erase_if(minimized.conditions,
                  [](const std::string& name) { return name != info(Option::kPartition).name && name != kDeadCode; });
    return minimized;
  }

  std::unique_ptr<Judge> new_judge() const override {
    const TargetSpec& spec = options_.target;
    return program::new_judge(spec.is_native() ? native_target(spec.plants) : worker_target(spec), pinned_,
                              wanted_passes_);
  }

 private:
  static CasePtr or_else(const ProgramCase& parent, Program child) {
    if (child.operations.empty()) child = parent.program;
    return make_case(std::move(child), parent.config);
  }

  // A case goes through each stage that its settings switch on. This switches on those that --method names.
  static Config running(const std::string& method, Config config) {
    Json passes;
    for (const std::string& stage : split(method, '+')) {
      if (stage == "reorder_for_peak_memory") {
        config.set(Option::kPeakMemory, {});
      } else if (stage == "simple_overlap") {
        config.set(Option::kSimpleOverlap, {});
      } else if (schedule::find_method(stage) != nullptr) {
        passes.push(stage);
      } else if (needs_partitions(stage)) {
        config.set(Option::kPartitionReorders, {});
      }
    }
    if (!passes.is_null()) config.set(Option::kOverlapPasses, std::move(passes));
    return config;
  }

  SuiteOptions options_;
  std::span<const ProgramFamily> families_;
  Config pinned_;
  std::vector<std::string> passes_;         // To vary.
  std::vector<std::string> wanted_passes_;  // Asked for by name.
};

std::vector<CatalogueEntry> listed_settings() {
  std::vector<CatalogueEntry> entries;
  for (const Option option : all_options()) {
    const OptionInfo& row = info(option);
    entries.push_back(
        {std::string(row.name), std::string(row.summary), Json::object({{"default", row.default_value}})});
  }
  return entries;
}

}  // namespace

const SuiteKind& suite_kind() {
  static const SuiteKind kKind = {
      .name = "program",
      .format = kProgramFormat,
      .make = [](const SuiteOptions& options) -> std::unique_ptr<Suite> {
        return std::make_unique<ProgramSuite>(options);
      },
      .checks = kChecks,
      .methods = stages(),
      .families = catalogue_of(families()),
      .faults = catalogue_of(planted_faults()),
      .settings = listed_settings(),
      .share_of_time = 4,
      .cost_of_a_case = 20,
  };
  return kKind;
}

}  // namespace peakfuzz::program
