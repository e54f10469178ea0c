#include "src/suites/compile/judge.h"

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <utility>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/campaign.h"
#include "src/suites/compile/checks.h"
#include "src/suites/compile/details.h"
#include "src/suites/compile/function/settings.h"

namespace peakfuzz::compile {
namespace {

// PyTorch keeps a little of every compile, so a worker is replaced after this many.
constexpr std::uint64_t kRequestsPerWorker = 2000;
constexpr std::uint64_t kMostSkippedInARow = 50;
constexpr const char* kDisagrees = "peakfuzz's interpreter disagrees with eager mode";
constexpr const char* kUnconfirmed = "the stock torch.compile does not show what the fast path did";

// One case in 200 also goes through the stock compile, and more of those whose kernels would have vector loops.
bool is_in_stock_share(const FunctionCase& judged) {
  const auto fills_a_vector = [](const Input& input) {
    return std::ranges::any_of(input.type.shape, [](std::int64_t size) { return size >= 16; });
  };
  return scramble(stable_hash(judged.text())) %
             (std::ranges::any_of(judged.function.inputs, fills_a_vector) ? 25 : 200) ==
         0;
}

// The kinds of the operations that could meet, which guides a search even where PyTorch's branches are the same.
void add_features(const FunctionCase& judged, std::vector<std::uint32_t>& features) {
  for (const Slip& slip : judged.meaning.slips) {
    const auto kind = [&](Id id) { return static_cast<std::uint64_t>(judged.function.node(id).op->kind); };
    features.push_back(feature_of({static_cast<std::uint64_t>(slip.type), kind(slip.reader), kind(slip.writer)}));
  }
}

// Empty if the answer says something about the compiler.
std::string why_skipped(const FunctionCase& judged, const Answer& answer) {
  if (answer.error || !answer.declined.empty()) return answer.declined;
  return disagreement(judged.meaning, answer).empty() ? "" : kDisagrees;
}

class CompileJudge final : public Judge {
 public:
  CompileJudge(const Suite& suite, const SuiteOptions& options, AnswerCache& cache)
      : suite_(suite), spec_(options.target), cache_(cache), target_(worker_target(spec_)), chosen_(options.methods) {
    const std::vector<std::string>& stages = target_->capabilities().stages;
    for (const std::string& method : chosen_) {
      if (!std::ranges::contains(stages, method))
        throw InputError(text("no method is named {}; in this suite, {} has {}", quoted(method), target_->name(),
                              join(stages, ", ")));
    }
    const Json assigned = assigned_settings(options.settings);
    for (const auto& [name, value] : assigned.members()) {
      if (!has_setting(name)) throw InputError(text("--set: {} has no setting {}", target_->name(), name));
    }
  }

  std::vector<Failure> judge(const Case& any, const Query& query) override {
    const CasePtr whole = suite_.standalone(any);
    const FunctionCase& judged = FunctionCase::of(*whole);
    const bool needs_stock = query.focus != nullptr && std::ranges::contains(query.focus->conditions, kStockOnly);
    Request request = {
        .judged = &judged, .route = needs_stock ? Route::kStock : Route::kFast, .cover = query.features != nullptr};
    request.blames = !query.may_skip_blame || query.thorough || !chosen_.empty();
    if (query.focus != nullptr) {
      const Answer answer = remembered(request, query.impatient);
      if (query.outcomes != nullptr && why_skipped(judged, answer).empty()) query.outcomes->push_back({"", "compiled"});
      return failures_in(judged, answer);
    }

    Answer answer = ask(request, query.impatient);
    cache_.add(question(request), answer);
    if (query.features != nullptr) {
      query.features->append_range(answer.covered);
      add_features(judged, *query.features);
    }
    if (!count(judged, answer, query.thorough)) return {};
    const auto reportable = [&](const Answer& of) {
      std::vector<Failure> failures = failures_in(judged, of);
      std::erase_if(failures, [&](const Failure& failure) { return query.thorough && !confirms(judged, failure); });
      return failures;
    };
    std::vector<Failure> failures = reportable(answer);
    const bool may_go_stock = std::ranges::all_of(failures, &Failure::hazard) && answer.route != "stock" &&
                              spec_.is_torch() && target_->capabilities().has_compiler;
    if (may_go_stock && (query.thorough || is_in_stock_share(judged))) {
      answer = ask({.judged = &judged, .route = Route::kStock}, false);
      if (answer.declined.empty()) ++counts_["routes"]["stock"];
      if (!answer.declined.empty() && query.thorough) count(judged, answer, true);
      for (Failure& failure : reportable(answer)) {
        if (!failure.hazard) failures.push_back(std::move(failure));
      }
    }
    std::erase_if(failures, [&](const Failure& failure) {
      const bool is_left_out = !chosen_.empty() && !std::ranges::contains(chosen_, failure.cause.method);
      if (is_left_out) ++counts_["other_stages"][failure.cause.method];
      return is_left_out;
    });
    return failures;
  }

  bool confirms(const Case& any, const Failure& failure) override {
    if (!target_->capabilities().has_compiler) return true;
    const CasePtr whole = suite_.standalone(any);
    // If the run is interrupted here, the failure is dropped, and this says so.
    gaps_.push_back({"a failure", "the run ended before a stock compile could confirm it"});
    const Answer answer = remembered({&FunctionCase::of(*whole), Route::kScript, &failure}, false);
    gaps_.pop_back();
    if (answer.error) throw HarnessError("a failure could not be tried in a stock compile: " + answer.error->message);
    if (!answer.shows) skip(kUnconfirmed, FunctionCase::of(*whole), failure.headline);
    return answer.shows;
  }

  Explanation explain(const Case& any, const Failure& failure) override {
    const CasePtr whole = suite_.standalone(any);
    const FunctionCase& failing = FunctionCase::of(*whole);
    Explanation explanation = explain_failure(failing, failure);
    std::string script =
        target_->repro(completed({&failing, Route::kScript, &failure}, false), failure.cause.check, Json::object());
    if (!script.empty()) explanation.files.push_back({"repro.py", std::move(script)});
    return explanation;
  }

  Fixes* fixes() override { return target_->fixes(); }
  std::string target_name() const override { return name_; }
  std::string target_digest() const override { return digest_; }
  std::vector<std::string> methods() const override {
    return chosen_.empty() ? target_->capabilities().stages : chosen_;
  }

  Tally tally(bool with_coverage) override {
    Tally tally = target_->tally(with_coverage);
    tally.add(of_earlier_workers_);
    tally.add({.not_tested = gaps_, .counts = counts_});
    // A part of a patch that an earlier worker ran was tested.
    std::erase_if(tally.not_tested, [&](const NotTested& gap) {
      return tally.counts.contains("patched") && tally.counts["patched"].contains(gap.what) &&
             tally.counts["patched"][gap.what] != 0;
    });
    return tally;
  }

 private:
  bool has_setting(const std::string& name) const {
    return name == "dynamic" || std::ranges::contains(target_->capabilities().settings, name);
  }

  Request completed(Request request, bool impatient) const {
    const double size = std::max(1.0, static_cast<double>(request.judged->nodes()) / 40);
    request.seconds = spec_.timeout_seconds * size * (impatient ? 0.3 : 1);
    request.scratch = scratch_->path();
    return request;
  }

  std::string question(const Request& request) const {
    const std::string failure = request.failure != nullptr ? request.failure->cause.id() : "";
    const std::string fixes = target_->fixes() != nullptr ? join(target_->fixes()->in_force, ",") : "";
    return text("{} {} {} {} {}", static_cast<int>(request.route), request.blames, failure, fixes,
                request.judged->text());
  }

  Answer ask(const Request& request, bool impatient) {
    covers_ = covers_ || request.cover;
    if (++requests_ % kRequestsPerWorker == 0) {
      of_earlier_workers_.add(target_->tally(covers_));
      const std::unique_ptr<Target> old = std::exchange(target_, worker_target(spec_));
      if (fixes() != nullptr) fixes()->in_force = old->fixes()->in_force;
      scratch_ = std::make_unique<TempFolder>();
    }
    return target_->ask(completed(request, impatient));
  }

  Answer remembered(const Request& request, bool impatient) {
    if (std::optional<Answer> known = cache_.find(question(request))) return std::move(*known);
    Answer answer = ask(request, impatient);
    cache_.add(question(request), answer);
    return answer;
  }

  std::vector<Failure> failures_in(const FunctionCase& judged, const Answer& answer) const {
    if (answer.error) {
      // Of PyTorch's stages, only generated code can take the worker with it, by what it passes to a library.
      std::optional<Failure> failure = failure_of(*answer.error, spec_.is_torch() ? "codegen" : methods().front());
      if (!failure) return {};
      failure->cause.conditions = judged.conditions();
      return {std::move(*failure)};
    }
    std::vector<Failure> failures;
    if (!why_skipped(judged, answer).empty()) return failures;
    for (const auto& [check, evidence] : answer.faults) failures.push_back(failure_from(judged, check, evidence));
    return failures;
  }

  // Returns whether the case tested anything. One that the user gave must.
  bool count(const FunctionCase& judged, const Answer& answer, bool was_given) {
    const std::string why = why_skipped(judged, answer);
    if (why.empty()) {
      skipped_in_a_row_ = 0;
      for (const std::string& stage : answer.stages) {
        ++counts_["methods"][stage];
        if (std::ranges::contains(target_->capabilities().reordering, stage)) counts_["changes"].try_emplace(stage);
      }
      for (const std::string& stage : answer.changed) ++counts_["changes"][stage];
      for (const auto& [name, value] : judged.function.settings.members()) {
        const NotTested gap = {name, "this release has no such setting"};
        if (!has_setting(name) && !std::ranges::contains(gaps_, gap)) gaps_.push_back(gap);
      }
      for (const std::string& check : answer.error ? std::vector<std::string>{"crash"} : answer.checks)
        ++counts_["checks"][check];
      if (!answer.error) ++counts_["routes"][answer.route];
      return true;
    }
    const std::string detail =
        why != kDisagrees
            ? answer.detail
            : text("They differ in {}{}", disagreement(judged.meaning, answer),
                   judged.function.has(Kind::kOpaque) ? R"(; check the "shape" and the "dtype" of each call)" : "");
    skip(why, judged, detail);
    if (was_given) throw Untestable(text("the case could not be tested: {}. {}", why, detail));
    if (++skipped_in_a_row_ == kMostSkippedInARow)
      throw HarnessError(text("one case after another could not be tested: {}. {}", why, detail));
    return false;
  }

  void skip(const std::string& why, const FunctionCase& judged, const std::string& detail) {
    // These two are faults of peakfuzz's, which a user should be able to report.
    if (++counts_["skipped"][why] == 1 && (why == kDisagrees || why == kUnconfirmed))
      gaps_.push_back({"some cases", text("{}; --verbose prints them", why)});
    if (spec_.verbose) std::fputs(text("Skipped, since {}. {}\n{}", why, detail, judged.text()).c_str(), stderr);
  }

  const Suite& suite_;
  TargetSpec spec_;
  AnswerCache& cache_;
  std::unique_ptr<TempFolder> scratch_ = std::make_unique<TempFolder>();
  std::unique_ptr<Target> target_;
  // Other threads ask for these, perhaps while the worker is being replaced.
  const std::string name_ = target_->name();
  const std::string digest_ = target_->digest();
  std::vector<std::string> chosen_;
  decltype(Tally::counts) counts_;
  std::vector<NotTested> gaps_;
  Tally of_earlier_workers_;
  std::uint64_t requests_ = 0;
  std::uint64_t skipped_in_a_row_ = 0;
  bool covers_ = false;
};

}  // namespace

std::optional<Answer> AnswerCache::find(const std::string& question) const {
  const std::scoped_lock lock(mutex_);
  const auto found = answers_.find(stable_hash(question));
  return found != answers_.end() ? std::optional(found->second) : std::nullopt;
}

void AnswerCache::add(const std::string& question, const Answer& answer) {
  constexpr std::size_t kMostAnswers = 10'000;
  const std::scoped_lock lock(mutex_);
  if (answers_.size() == kMostAnswers) answers_.clear();
  answers_[stable_hash(question)] = answer;
}

std::unique_ptr<Judge> make_judge(const Suite& suite, const SuiteOptions& options, AnswerCache& cache) {
  return std::make_unique<CompileJudge>(suite, options, cache);
}

}  // namespace peakfuzz::compile
