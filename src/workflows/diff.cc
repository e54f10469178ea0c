#include "src/workflows/diff.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/workflows/exclusive_judge.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"

namespace peakfuzz {
namespace {

// One of the two targets, and what its campaign gave.
struct Side {
  RunContext context;
  std::unique_ptr<Suite> suite;
  Judges judges;
  Summary summary;
  std::map<std::string, std::map<std::uint64_t, std::uint64_t>> outcomes;  // Hashes, by method and case.

  Judge& judge() const { return *judges.front(); }
  CaseSource cases() const { return seeded_cases(*suite, *context.seed); }
  bool runs(const std::string& method) const { return std::ranges::contains(judge().methods(), method); }
  bool shows(const Finding& finding) const {
    return runs(finding.cause.method) && reproduce(judge(), *finding.minimized.shown_by, finding.cause);
  }

  void run(const TestOptions& test, CampaignOptions campaign, KnownFile known, const Judges& through) {
    constexpr std::uint64_t kCasesCompared = 100'000;
    std::mutex mutex;
    campaign.on_outcomes = [&](std::uint64_t number, const std::vector<Outcome>& of_case) {
      if (number >= kCasesCompared) return;
      const std::scoped_lock lock(mutex);
      for (const Outcome& outcome : of_case) outcomes[outcome.method][number] = stable_hash(outcome.result);
    };
    Triage triage(*suite, {.context = context, .fail_on = test.fail_on, .known = std::move(known)});
    summary = summarize(context, run_campaign(cases(), through, triage, campaign), triage, through);
  }

  // Empty if a check fails.
  std::string outcome(const Case& of_case, const std::string& method) const {
    const Cause focus = {.method = method};
    std::vector<Outcome> found;
    judge().judge(of_case, {.focus = &focus, .outcomes = &found});
    return found.empty() ? "" : found.back().result;
  }

  Finding saved(Finding finding, const std::string& out, std::string_view group) const {
    finding.known = false;
    finding.path = claim_finding_folder(out, context.suite, finding.cause, group);
    const Explanation explanation = judge().explain(*finding.minimized.shown_by, finding.minimized.failure);
    save_finding(*suite, {judge().target_name(), judge().target_digest()}, explanation, context, finding);
    return finding;
  }
};

// Returns the base and the changed target. The flags for a worker hold for both, so it is enough that one has a use.
std::pair<TargetSpec, TargetSpec> targets_of(const DiffOptions& options) {
  TargetChoice own = options.test.target;
  TargetChoice other = options.base;
  const auto names_native = [](const TargetChoice& choice) {
    return choice.target == "native" || (choice.target.empty() && choice.python.empty() && choice.patches.empty());
  };
  const bool base_is_torch = other.target == "torch" || (other.target.empty() && !other.patches.empty());
  if (base_is_torch && other.python.empty() && !own.target.empty() && own.target != "torch")
    std::swap(other.python, own.python);
  if (names_native(own) && !names_native(other)) {
    std::swap(other.timeout_seconds, own.timeout_seconds);
    std::swap(other.memory_bytes, own.memory_bytes);
  }
  refuse_flag(!other.python.empty() && !other.target.empty() && other.target != "torch", "--base-python",
              "only the torch target has an interpreter");

  const TargetSpec changed = own.spec_for(options.test.kind());
  TargetSpec unpatched = changed;
  unpatched.patches.clear();
  unpatched.plants.clear();
  TargetSpec base = other.spec(unpatched);
  base.timeout_seconds = options.test.target.timeout_seconds.value_or(base.timeout_seconds);
  base.memory_bytes = options.test.target.memory_bytes.value_or(base.memory_bytes);
  base.verbose = changed.verbose;
  if (base.json() == changed.json())
    throw InputError("diff needs two different targets: give --patch, --base-python or --base-target");
  return {base, changed};
}

std::optional<ChangedResult> changed_result(const Side& base, const Side& changed, const std::string& method,
                                            const std::string& out) {
  if (!changed.outcomes.contains(method)) return std::nullopt;
  std::vector<std::uint64_t> differing;
  for (const auto& [number, hash] : base.outcomes.at(method)) {
    const auto other = changed.outcomes.at(method).find(number);
    if (other != changed.outcomes.at(method).end() && other->second != hash) differing.push_back(number);
  }
  if (differing.empty()) return std::nullopt;
  const auto differs = [&](const CasePtr& candidate) {
    const std::string before = base.outcome(*candidate, method);
    const std::string after = before.empty() ? "" : changed.outcome(*candidate, method);
    return !after.empty() && before != after;
  };
  const CasePtr small = minimize(base.cases()(differing.front()), base.suite->reductions(), differs, 10).smallest;
  const std::string name = "changed/" + Cause{.method = method, .check = "changed"}.id();
  const std::string path = text("{}/{}", out, name);
  if (path_exists(path)) move_to_history(out, name);
  const std::string report =
      text("{} gives another result for case.json, and no check fails.\n\nBefore: {}\nAfter:  {}\n", display(method),
           base.outcome(*small, method), changed.outcome(*small, method));
  write_folder(path, {{"case.json", base.suite->standalone(*small)->text()}, {"report.txt", report}});
  return ChangedResult{method, small->nodes(), differing.size(), path};
}

Diff compare(const Side& base, const Side& changed, const std::string& out) {
  Diff result;
  for (const Finding& finding : changed.summary.findings) {
    if (finding.known || base.shows(finding)) {
      result.shared += finding.hazard ? 0 : 1;
    } else if (finding.hazard) {
      result.hazards.push_back(changed.saved(finding, out, "hazards/"));
    } else {
      result.broke.push_back(changed.saved(finding, out, "broke/"));
    }
  }
  for (const Finding& finding : base.summary.findings) {
    const bool still_seen = std::ranges::any_of(
        changed.summary.findings, [&](const Finding& other) { return finding.cause.covers(other.cause); });
    // The check must have run: a target that merely stops reporting its moves has not fixed its drift.
    const auto& counts = changed.summary.tally.counts;
    const bool judged = changed.runs(finding.cause.method) && counts.contains("checks") &&
                        counts.at("checks").contains(finding.cause.check);
    if (judged && !still_seen && !changed.shows(finding)) result.fixed.push_back(base.saved(finding, out, "fixed/"));
  }
  for (const auto& [method, hashes] : base.outcomes) {
    if (auto change = changed_result(base, changed, method, out)) result.changed.push_back(std::move(*change));
  }
  return result;
}

RunReport report_on(const Side& base, const Side& changed, const Diff& result, const TestOptions& test) {
  Summary summary = changed.summary;
  const std::string error = note_untested(summary, test);
  summary.engine = "random";
  summary.seconds += base.summary.seconds;
  summary.findings = result.broke;
  summary.findings.insert(summary.findings.end(), result.hazards.begin(), result.hazards.end());
  summary.stale_known.clear();
  for (const std::string& method : base.judge().methods()) {
    if (!changed.runs(method)) summary.tally.not_tested.push_back({method, "only the base has it"});
  }
  summary.remarks.push_back(
      text("The base is {}. Both have {}.", base.summary.tally.target, counted(result.shared, "cause")));
  const auto listed = [&](const std::vector<Finding>& findings) {
    Json list = Json::array();
    for (const Finding& finding : findings) list.push(finding_json(finding, base.context.suite));
    return list;
  };
  Json changes = Json::array();
  for (const auto& [method, nodes, count, path] : result.changed)
    changes.push(Json::object({{"method", method}, {"nodes", nodes}, {"count", count}, {"path", path}}));
  summary.extras = Json::object({{"shared", result.shared},
                                 {"base", base.summary.tally.json()},
                                 {"broke", listed(result.broke)},
                                 {"fixed", listed(result.fixed)},
                                 {"changed", changes}});
  const std::string base_error = why_untested(base.summary);
  return report_of(std::move(summary), base_error.empty() ? error : base_error);
}

// The base gets half of the time. The changed target runs the same cases, and may take all of it if it is slower.
void run_in_turn(Side& base, Side& changed, const TestOptions& test, CampaignOptions campaign) {
  campaign.seconds /= 2;
  base.run(test, campaign, {}, base.judges);
  KnownFile base_causes;
  for (const Finding& finding : base.summary.findings) base_causes.add({base.context.suite, finding.cause});
  campaign.runs = base.summary.cases;
  campaign.seconds *= 2;
  if (!interrupted()) changed.run(test, campaign, std::move(base_causes), changed.judges);
}

// Minimizing the faults that both have would take all the time. Most of it goes to what the change broke.
void run_case_by_case(Side& base, Side& changed, const TestOptions& test, CampaignOptions campaign,
                      SharedCauses& shared) {
  constexpr double kShareForFixes = 0.15;
  const double seconds = campaign.seconds;
  campaign.seconds = seconds * kShareForFixes;
  base.run(test, campaign, {}, exclusive_judges(base.judges, changed.judges, shared));
  campaign.seconds = seconds * (1 - kShareForFixes);
  if (!interrupted()) changed.run(test, campaign, {}, exclusive_judges(changed.judges, base.judges, shared));
}

Diff run_both(const DiffOptions& options, Listener& listener) {
  const SuiteKind& kind = options.test.kind();
  const auto [base_target, changed_target] = targets_of(options);
  Side changed = {{std::string(kind.name), changed_target, options.campaign.pick_seed()}};
  Side base = {{changed.context.suite, base_target, changed.context.seed}};
  catch_interrupts();
  for (Side* side : {&base, &changed}) side->suite = options.test.make(kind, side->context.target);
  for (Side* side : {&base, &changed}) side->judges = start_judges(*side->suite, options.campaign.jobs);
  if (std::ranges::none_of(base.judge().methods(), [&](const std::string& method) { return changed.runs(method); }))
    throw HarnessError("the two targets have no method in common, so there is nothing to compare");

  const CampaignOptions campaign = campaign_options(options.campaign, changed.context, listener);
  SharedCauses shared;
  if (kind.is_slow) {
    run_case_by_case(base, changed, options.test, campaign, shared);
  } else {
    run_in_turn(base, changed, options.test, campaign);
  }
  if (interrupted()) throw Interrupted();
  Diff result = compare(base, changed, options.out);
  result.shared += shared.size();
  result.report = report_on(base, changed, result, options.test);
  return result;
}

}  // namespace

Diff diff(const DiffOptions& options, Listener& listener) {
  Diff result;
  run_into({options.out, {.suite = suite_asked_for(options.test), .command = "diff"}}, listener, [&] {
    result = run_both(options, listener);
    return result.report;
  });
  return result;
}

}  // namespace peakfuzz
