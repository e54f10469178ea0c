// Compares by cause and not by case: a change that alters an order also moves the base's own faults to other cases.
#include <algorithm>
#include <map>
#include <mutex>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/ci_output.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/console.h"
#include "src/cli/setup.h"
#include "src/engine/campaign.h"
#include "src/engine/known.h"
#include "src/engine/minimizer.h"
#include "src/engine/triage.h"
#include "src/report/summary_text.h"
#include "src/suites/suites.h"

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
  bool runs(const std::string& method) const { return std::ranges::contains(judge().methods(), method); }
  bool shows(const Finding& finding) const {
    return runs(finding.cause.method) && reproduce(judge(), *finding.minimized.shown_by, finding.cause);
  }

  void run(const Options& options, CampaignOptions campaign, KnownFile known) {
    constexpr std::uint64_t kCasesCompared = 100'000;
    std::mutex mutex;
    campaign.on_outcomes = [&](std::uint64_t number, const std::vector<Outcome>& of_case) {
      if (number >= kCasesCompared) return;
      const std::scoped_lock lock(mutex);
      for (const Outcome& outcome : of_case) outcomes[outcome.method][number] = stable_hash(outcome.result);
    };
    Triage triage(*suite, {.context = context, .fail_on = options.fail_on, .known = std::move(known)});
    const Progress progress = run_campaign(seeded_cases(*suite, context.seed.value_or(0)), judges, triage, campaign);
    summary = summarize(context, progress, triage, judges);
  }

  // Empty if a check fails.
  std::string outcome(const Case& of_case, const std::string& method) const {
    const Cause focus = {.method = method};
    std::vector<Outcome> found;
    judge().judge(of_case, {.focus = &focus, .outcomes = &found});
    return found.empty() ? "" : found.back().result;
  }
};

TargetSpec base_spec(const Options& options, const TargetSpec& changed) {
  TargetSpec unpatched = changed;
  unpatched.patches.clear();
  unpatched.plants.clear();
  TargetSpec base = target_spec(options.base, options.verbose, unpatched);
  if (base.json() == changed.json()) {
    throw InputError("diff needs two different targets: give --patch, --base-python or --base-target");
  }
  return base;
}

class Report {
 public:
  explicit Report(std::string out) : out_(std::move(out)) {}

  void add_finding(const char* verdict, const Side& side, Finding finding) {
    finding.known = false;
    finding.path = unused_path(text("{}/{}/{}", out_, verdict, finding.cause.id()));
    save_finding(*side.suite, side.judge(), side.context, finding);
    add(verdict, finding_json(finding, side.context.suite), finding_line(finding), finding.path);
  }

  // The first case on which the method's result differs though no check fails on either side, minimized.
  void add_change(const Side& base, const Side& changed, const std::string& method) {
    std::vector<std::uint64_t> differing;
    for (const auto& [number, hash] : base.outcomes.at(method)) {
      const auto other = changed.outcomes.at(method).find(number);
      if (other != changed.outcomes.at(method).end() && other->second != hash) differing.push_back(number);
    }
    if (differing.empty()) return;
    const auto differs = [&](const CasePtr& candidate) {
      const std::string before = base.outcome(*candidate, method);
      const std::string after = before.empty() ? "" : changed.outcome(*candidate, method);
      return !after.empty() && before != after;
    };
    const CasePtr first = seeded_cases(*base.suite, base.context.seed.value_or(0))(differing.front());
    const CasePtr small = minimize(first, base.suite->reductions(), differs, 10).smallest;
    const std::string before = base.outcome(*small, method);
    const std::string after = changed.outcome(*small, method);
    const std::string path = unused_path(text("{}/changed/{}", out_, Cause{.method = method, .check = "changed"}.id()));
    write_folder(path, {{"case.json", base.suite->standalone(*small)->text()},
                        {"report.txt",
                         text("{} gives another result for case.json, and no check fails.\n\nBefore: {}\nAfter:  {}\n",
                              display(method), before, after)}});
    add("changed",
        Json::object({{"method", method}, {"nodes", small->nodes()}, {"count", differing.size()}, {"path", path}}),
        text("{}, {} ({})", display(method), counted(small->nodes(), "node"), counted(differing.size(), "case")), path);
  }

  bool broke() const { return lists_.contains("broke"); }
  Json json(const char* verdict) const { return lists_.contains(verdict) ? lists_.at(verdict) : Json::array(); }
  std::string section(const char* verdict, std::string_view title) const {
    return text("\n{}:{}", title, lines_.contains(verdict) ? '\n' + lines_.at(verdict) : " nothing\n");
  }

 private:
  void add(const char* verdict, Json entry, const std::string& line, const std::string& path) {
    lists_[verdict].push(std::move(entry));
    lines_[verdict] += text("  {}\n    {}\n", line, display(path + "/report.txt"));
  }

  std::string out_;
  std::map<std::string, Json> lists_;
  std::map<std::string, std::string> lines_;
};

// Returns the number of causes that both sides have.
std::size_t compare(const Side& base, const Side& changed, Report& report) {
  std::size_t shared = 0;
  for (const Finding& finding : changed.summary.findings) {
    if (finding.known || base.shows(finding)) {
      shared += finding.hazard ? 0 : 1;
    } else {
      report.add_finding(finding.hazard ? "hazards" : "broke", changed, finding);
    }
  }
  for (const Finding& finding : base.summary.findings) {
    const bool still_seen = std::ranges::any_of(
        changed.summary.findings, [&](const Finding& other) { return finding.cause.covers(other.cause); });
    // A target that merely stops reporting its moves has not mended its drift.
    const auto& counts = changed.summary.tally.counts;
    const bool judged = changed.runs(finding.cause.method) && counts.contains("checks") &&
                        counts.at("checks").contains(finding.cause.check);
    if (judged && !still_seen && !changed.shows(finding)) report.add_finding("fixed", base, finding);
  }
  for (const auto& [method, hashes] : base.outcomes) {
    if (changed.outcomes.contains(method)) report.add_change(base, changed, method);
  }
  return shared;
}

}  // namespace

ExitCode diff_command(const Options& options) {
  const SuiteKind& kind = chosen_suite(options);
  Side changed = {{std::string(kind.name), target_spec(options.target, options.verbose), chosen_seed(options)}};
  Side base = {{changed.context.suite, base_spec(options, changed.context.target), changed.context.seed}};
  CampaignOptions campaign = campaign_options(options, changed.context.target);
  Report report(out_folder(options));
  catch_interrupts();
  for (Side* side : {&base, &changed}) side->suite = make_suite(kind, suite_options(options, side->context.target));
  for (Side* side : {&base, &changed}) side->judges = start_judges(*side->suite, chosen_jobs(options));

  if (std::ranges::none_of(base.judge().methods(), [&](const std::string& method) { return changed.runs(method); })) {
    throw HarnessError("the two targets have no method in common, so there is nothing to compare");
  }
  const double seconds = campaign.seconds;
  campaign.seconds = seconds / 2;
  base.run(options, campaign, {});
  KnownFile base_causes;
  for (const Finding& finding : base.summary.findings) base_causes.add({base.context.suite, finding.cause});
  campaign.runs = base.summary.cases;
  campaign.seconds = seconds;  // A limit for a target that became much slower.
  if (!interrupted()) changed.run(options, campaign, std::move(base_causes));
  if (interrupted()) throw Interrupted();
  const std::size_t shared = compare(base, changed, report);

  Summary summary = changed.summary;
  summary.engine = "random";
  summary.seconds += base.summary.seconds;
  summary.findings.clear();
  summary.stale_known.clear();
  for (const std::string& method : base.judge().methods()) {
    if (!changed.runs(method)) summary.tally.not_tested.push_back({method, "only the base has it"});
  }
  summary.remarks.push_back(text("The base is {}. Both have {}.", base.summary.tally.target, counted(shared, "cause")));
  summary.extras =
      Json::object({{"findings", report.json("broke")}, {"shared", shared}, {"base", base.summary.tally.json()}});
  for (const char* verdict : {"broke", "fixed", "changed", "hazards"})
    summary.extras.set(verdict, report.json(verdict));
  const std::string readable = effort_text(summary) + report.section("fixed", "Fixed") +
                               report.section("changed", "Changed") + report.section("hazards", "New hazards") +
                               report.section("broke", "Broke");
  if (options.json) print(summary.json().set("versions", own_versions()).pretty());
  options.json ? say(readable) : print(readable);
  require_tested(base.summary);
  write_ci_output(options, full_summary(summary));
  require_tested(changed.summary);
  return report.broke() ? kFindings : kClean;
}

}  // namespace peakfuzz
