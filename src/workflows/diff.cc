#include "src/workflows/diff.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/report/diff_report.h"
#include "src/workflows/bug_judge.h"
#include "src/workflows/exclusive_judge.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"
#include "src/workflows/several_suites.h"

namespace peakfuzz {
namespace {

struct Diff {
  std::vector<Finding> broke;    // Only the changed target shows these.
  std::vector<Finding> hazards;  // Likewise, but they don't fail the run.
  std::vector<Finding> fixed;    // Only the base shows these.
  std::vector<ChangedResult> changed;
  std::vector<Movement> moved;
  std::size_t shared = 0;  // The causes that both show.
};

// An Outcome, with a hash for its result.
struct Measure {
  std::uint64_t hash = 0;
  bool moves = false;
  double peak = 0;
  double exposed_ns = 0;
};

// One of the two targets, and what its campaign gave.
struct Side {
  RunContext context;
  std::unique_ptr<Suite> suite;
  Judges judges;
  Summary summary;
  std::map<std::string, std::map<std::uint64_t, Measure>> outcomes;  // By method and case.

  Judge& judge() const { return *judges.front(); }
  CaseSource cases() const { return seeded_cases(*suite, *context.seed); }
  bool runs(const std::string& method) const { return std::ranges::contains(judge().methods(), method); }
  // `other` is the side that has the finding.
  bool shows(const Finding& finding, const Side& other) const {
    if (!runs(finding.cause.method)) return false;
    const std::optional<Failure> failure = reproduce(judge(), *finding.minimized.shown_by, finding.cause);
    if (!failure || failure->cause.bug.empty() || !finding.cause.bug.empty()) return failure.has_value();
    // Here it is a catalogued bug, and there it outlives that bug's fix, unless the fix could not be tried there.
    const auto& counts = other.summary.tally.counts;
    return summary.tally.target != other.summary.tally.target ||
           (counts.contains("misfits") && counts.at("misfits").contains(failure->cause.bug));
  }

  std::string name() const {
    std::string whole = summary.tally.target;
    if (context.target.is_torch()) whole += text(" of {}", display(context.target.python));
    for (const std::string& patch : context.target.patches) whole += text(", with {}", display(patch));
    for (const std::string& plant : context.target.plants) whole += text(", with the planted fault {}", plant);
    return whole;
  }

  void run(const TestOptions& test, CampaignOptions campaign, KnownFile known, const Judges& through) {
    constexpr std::uint64_t kCasesCompared = 100'000;
    std::mutex mutex;
    campaign.on_outcomes = [&](std::uint64_t number, const std::vector<Outcome>& of_case) {
      if (number >= kCasesCompared) return;
      const std::scoped_lock lock(mutex);
      for (const auto& [method, result, moves, peak, exposed_ns] : of_case)
        outcomes[method][number] = {stable_hash(result), moves, peak, exposed_ns};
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
  for (const auto& [number, measure] : base.outcomes.at(method)) {
    const auto other = changed.outcomes.at(method).find(number);
    if (other != changed.outcomes.at(method).end() && other->second.hash != measure.hash) differing.push_back(number);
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

// Nothing if the method's orders are the same, or it gives none.
std::optional<Movement> movement_of(const Side& base, const Side& changed, const std::string& method) {
  if (!changed.outcomes.contains(method)) return std::nullopt;
  const auto change = [](double before, double after) {
    return before == after ? 0 : (after - before) / std::max(before, after);
  };
  Movement movement = {method, base.context.suite};
  std::size_t exposing = 0;
  bool differs = false;
  for (const auto& [number, before] : base.outcomes.at(method)) {
    const auto other = changed.outcomes.at(method).find(number);
    if (other == changed.outcomes.at(method).end()) continue;
    const Measure& after = other->second;
    ++movement.cases;
    movement.reordered_before += before.moves ? 1 : 0;
    movement.reordered_after += after.moves ? 1 : 0;
    movement.peak += change(before.peak, after.peak);
    movement.exposed_communication += change(before.exposed_ns, after.exposed_ns);
    exposing += before.exposed_ns + after.exposed_ns > 0 ? 1 : 0;
    differs = differs || (before.hash != after.hash && (before.moves || after.moves));
  }
  if (!differs) return std::nullopt;
  movement.peak /= static_cast<double>(movement.cases);
  movement.exposed_communication /= static_cast<double>(std::max<std::size_t>(exposing, 1));
  return movement;
}

// For the suites that give no orders to compare: the passes that changed cases on the base, and change none now.
std::vector<Movement> idle_passes(const Side& base, const Side& changed) {
  Tally before = base.summary.tally;
  Tally after = changed.summary.tally;
  std::vector<Movement> idle;
  for (const auto& [method, changes] : before.counts["changes"]) {
    if (changes != 0 && after.counts["methods"][method] != 0 && after.counts["changes"][method] == 0)
      idle.push_back({.method = method, .suite = base.context.suite, .reordered_before = changes});
  }
  return idle;
}

Diff compare(const Side& base, const Side& changed, const KnownFile& known, const std::string& out) {
  Diff result = {.moved = idle_passes(base, changed)};
  for (const auto& [method, measures] : base.outcomes) {
    if (auto change = changed_result(base, changed, method, out)) result.changed.push_back(std::move(*change));
    if (auto movement = movement_of(base, changed, method)) result.moved.push_back(std::move(*movement));
  }
  for (Finding finding : changed.summary.findings) {
    // A bug that the change brings into another method is no longer the base's.
    const auto covers = [&](const Finding& old) { return old.cause.covers(finding.cause); };
    const bool is_the_bases =
        finding.known && (finding.cause.bug.empty() || std::ranges::any_of(base.summary.findings, covers));
    if (is_the_bases || base.shows(finding, changed)) {
      result.shared += finding.hazard ? 0 : 1;
      continue;
    }
    finding.known = known.match(changed.context.suite, finding.minimized.failure) != nullptr;
    (finding.hazard ? result.hazards : result.broke)
        .push_back(changed.saved(finding, out, finding.hazard ? "hazards/" : "broke/"));
  }
  for (const Finding& finding : base.summary.findings) {
    const bool still_seen = std::ranges::any_of(
        changed.summary.findings, [&](const Finding& other) { return finding.cause.covers(other.cause); });
    // The check must have run: a target that merely stops reporting its moves has not fixed its drift.
    const auto& counts = changed.summary.tally.counts;
    // Nor has a pass that now does nothing.
    const bool is_idle = std::ranges::any_of(result.moved, [&](const Movement& movement) {
      return movement.is_now_idle() && std::ranges::contains(split(finding.cause.method, '+'), movement.method);
    });
    const bool judged = !is_idle && changed.runs(finding.cause.method) && counts.contains("checks") &&
                        counts.at("checks").contains(finding.cause.check);
    if (judged && !still_seen && !changed.shows(finding, base))
      result.fixed.push_back(base.saved(finding, out, "fixed/"));
  }
  // One or two cases show neither that a pass is mended nor that it does nothing.
  std::erase_if(result.moved, [](const Movement& one) { return one.cases == 0 && one.reordered_before < 3; });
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
      text("In the {} suite, both have {}.", base.context.suite, counted(result.shared, "cause")));
  const auto listed = [&](const std::vector<Finding>& findings) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
      if (!finding.known) list.push(finding_json(finding, base.context.suite));
    }
    return list;
  };
  Json changes = Json::array();
  Json movements = Json::array();
  for (const ChangedResult& change : result.changed) changes.push(make_evidence(change));
  for (const Movement& movement : result.moved) movements.push(make_evidence(movement));
  summary.extras = Json::object({{"shared", result.shared},
                                 {"base", base.summary.tally.json()},
                                 {"broke", listed(result.broke)},
                                 {"fixed", listed(result.fixed)},
                                 {"changed", changes},
                                 {"moved", movements},
                                 {"sides", Json::object({{"before", base.name()}, {"after", changed.name()}})}});
  const std::string base_error = why_untested(base.summary, without_checkouts(base.summary.context.target));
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

RunReport run_both(const DiffOptions& options, Listener& listener) {
  const SuiteKind& kind = options.test.kind();
  const auto [base_target, changed_target] = targets_of(options);
  Side changed = {{std::string(kind.name), changed_target, options.campaign.pick_seed()}};
  Side base = {{changed.context.suite, base_target, changed.context.seed}};
  const KnownFile known = options.files.all_known(changed_target);
  catch_interrupts();
  for (Side* side : {&base, &changed}) side->suite = with_bugs(options.test.make(kind, side->context.target));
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
  Diff result = compare(base, changed, known, options.files.out);
  result.shared += shared.size();
  return report_on(base, changed, result, options.test);
}

}  // namespace

RunReport diff(const DiffOptions& options, Listener& listener) {
  TestOptions test = options.test;
  const TargetChoice& base = options.base;
  if (test.suite_names.empty() && test.target.plants.empty() && !base.plants.empty())
    test.suite_names = {std::string(TestOptions{.target = base}.kind().name)};
  const auto run_one = [&](const TestOptions& own, const CampaignChoice& campaign) {
    return run_both({own, base, campaign, options.files}, listener);
  };
  // Targets of different kinds are sure to have only the first suite in common.
  const auto kind_of = [](const TargetChoice& choice, const std::string& otherwise) {
    return !choice.target.empty()                            ? choice.target
           : choice.python.empty() && choice.patches.empty() ? otherwise
                                                             : "torch";
  };
  const std::string own_kind = kind_of(test.target, "native");
  const bool needs_one_suite = kind_of(base, own_kind) != own_kind || is_stream(options.files.known);
  return run_into({options.files.out, {.suite = suite_asked_for(test, needs_one_suite), .command = "diff"}}, listener,
                  [&] {
                    SeveralSuites several = {suites_to_run(test, needs_one_suite), test, options.campaign};
                    if (several.kinds.size() > 1 && is_stream(options.files.known))
                      throw InputError("--known from a pipe takes one suite");
                    for (const std::string& patch : base.patches) several.base.patches.push_back(absolute_path(patch));
                    return run_suites(several, run_one, listener);
                  });
}

}  // namespace peakfuzz
