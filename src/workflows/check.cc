#include "src/workflows/check.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/suites/replayed_checks.h"
#include "src/suites/stored_causes.h"
#include "src/suites/suites.h"
#include "src/workflows/bug_judge.h"
#include "src/workflows/capture_check.h"
#include "src/workflows/inputs.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"

namespace peakfuzz {
namespace {

std::vector<std::string> case_files(const std::string& path, Listener& listener) {
  if (is_finding(path)) return {load_finding(path).case_path()};
  if (!is_folder(path)) return {path};
  std::vector<std::string> files = cases_under(path, listener);
  if (files.empty()) throw InputError(text("{}: the folder has no case in a .json or .json.gz file", display(path)));
  // An import may hold cases of two suites, and one run takes one.
  const std::string functions = without_final_slash(path) + "/functions/";
  const auto is_function = [&](const std::string& file) { return file.starts_with(functions); };
  if (is_model_folder(path) && !std::ranges::all_of(files, is_function) && std::erase_if(files, is_function) != 0)
    listener.note(text("Passed over {}; give it to a `check` of its own.", display(functions)));
  return files;
}

CasePtr parse_case(const Suite& suite, const std::string& content, const std::string& file, bool is_first) {
  try {
    return suite.parse(content, source_name(file));
  } catch (const InputError&) {
    const SuiteKind& own = suite_of_file(content);
    if (is_first || own.name == suite.name() || !content.contains(own.format)) throw;
    throw InputError(text("{}: a case of the {} suite, after cases of the {} suite; one run takes one suite",
                          source_name(file), own.name, suite.name()));
  }
}

// `check` takes only a finding's case, so a clean run says nothing of the target that showed it.
void remark_on_targets(const CheckOptions& options, const TargetSpec& target, Summary& summary) {
  for (const std::string& path : options.paths) {
    if (!is_finding(path) || load_finding(path).context.target.target == target.target) continue;
    summary.remarks.push_back(
        text("{} was found on another target; `peakfuzz replay` runs it on its own.", display(path)));
  }
}

// A finding still fails while its check does, or while a worse failure keeps that check from running. If its own
// symptom is still there, only that is kept. The other failures become remarks.
void keep_relevant(const Cause& stored, std::vector<Failure>& failures, std::vector<std::string>& remarks) {
  const auto same = [&](const Failure& failure) { return stored.covers_symptom(failure.cause); };
  const bool unchanged = std::ranges::any_of(failures, same);
  std::erase_if(failures, [&](const Failure& failure) {
    const std::string& check = failure.cause.check;
    const bool relevant = unchanged ? same(failure) : check == stored.check || find_check(check)->blocks_others;
    if (!relevant) remarks.push_back("The case also shows: " + failure.headline);
    return !relevant;
  });
}

RunReport judge_once(const OpenedCase& input, const TestOptions& test, Listener& listener) {
  const auto judge = input.suite->new_judge();
  Summary summary = {.context = input.context, .cases = 1};
  summary.context.seed.reset();
  const double start = now_seconds();
  std::vector<Outcome> outcomes;
  std::vector<Failure> failures = judge->judge(*input.opened, {.thorough = true, .outcomes = &outcomes});
  summary.seconds = now_seconds() - start;
  summary.tally = judge->tally(false);
  if (!input.finding) summary.methods = judge->methods();

  if (input.finding) keep_relevant(input.finding->cause, failures, summary.remarks);
  for (Failure& failure : failures) {
    const CasePtr shown_by = failure.reproducer != nullptr ? failure.reproducer : input.opened;
    listener.note(text("{}\n\n{}", failure.headline, judge->explain(*shown_by, failure).details));
    Finding finding = {.cause = failure.cause, .original = shown_by, .count = 1};
    finding.hazard = test.tolerates(failure);
    if (const auto& stored = input.finding) {
      if (!input.source.is_archive()) finding.path = stored->folder;
      if (stored->cause.covers_symptom(failure.cause)) {
        finding.cause = stored->cause;
        finding.hazard = finding.hazard && stored->hazard;  // It may have been found under --fail-on.
      }
    }
    finding.minimized = {shown_by, std::move(failure)};
    summary.findings.push_back(std::move(finding));
  }
  std::string error = note_untested(summary, test);
  if (error.empty() && input.finding && summary.findings.empty()) {
    const Cause& cause = input.finding->cause;
    if (!can_clear(input.context.suite, cause, *input.opened, summary.tally, outcomes)) {
      error = text("the target gave the {} check nothing to judge, so this run does not show that the fault is mended",
                   display(cause.check));
    }
  }
  return report_of(std::move(summary), error);
}

// A path that is gone counts too, since the run is then refused.
bool holds_findings(const std::string& path) {
  if (!path_exists(path) || is_finding(parent_folder(path))) return true;
  return is_folder(path) && std::ranges::any_of(files_under(path), is_finding);
}

RunReport check_cases(CheckOptions& options, const SuiteSink& on_suite, Listener& listener) {
  RunContext context;
  std::unique_ptr<Suite> suite;
  CaptureCheck captured;
  std::vector<CasePtr> cases;
  for (const std::string& path : options.paths) {
    const InputPath source(path, /*may_hold_several=*/true);
    try {
      for (const std::string& file : case_files(source.is_archive() ? source.path() : path, listener)) {
        const std::string content = read_text(file);
        if (suite == nullptr) {
          const SuiteKind& kind = suite_of_file(content);
          context.target = options.test.target.spec_for(kind);
          captured = tools_of(kind.name).check_captures(options.paths, options.test.suite);
          suite = with_bugs(options.test.make(kind, context.target));
        }
        cases.push_back(parse_case(*suite, content, file, cases.empty()));
        // A file that does not parse may be of any suite.
        if (cases.size() == 1) on_suite(suite->name());
        context.sources.push_back(source.is_archive() ? path : file);
      }
    } catch (const InputError& error) {
      throw source.located(error);
    }
  }
  context.suite = suite->name();
  Triage triage(*suite, triage_options(options.test, options.files, context, listener));
  CampaignOptions campaign = campaign_options({.runs = cases.size()}, context, listener);
  campaign.block = 1;
  campaign.thorough = true;
  std::vector<std::string> untested(cases.size());
  campaign.on_untestable = [&](std::uint64_t number, const Untestable& why) {
    untested[number] = text("{}: {}", display(context.sources[number]), why.what());
  };
  catch_interrupts();
  const Judges judges = start_judges(*suite, std::min(options.jobs, cases.size()));
  const Progress progress = run_campaign([&](std::uint64_t number) { return cases[number]; }, judges, triage, campaign);
  Summary summary = summarize(context, progress, triage, judges);
  remark_on_targets(options, context.target, summary);
  add_capture_check(captured, *suite, options.test, options.files, summary);
  std::erase(untested, "");
  return record_run(std::move(summary), options.test, options.files, listener, join(untested, "\n"));
}

}  // namespace

RunReport check(CheckOptions options, Listener& listener) {
  // Whoever checks a folder's findings one by one is not done with the others.
  const auto real = [](const std::string& path) {
    return std::filesystem::weakly_canonical(absolute_path(path)).string();
  };
  OutFolder out = {options.files.out, {.command = "check"}};
  for (const std::string& path : options.paths) {
    if (out.path.empty() || !(real(path) + '/').starts_with(real(out.path) + '/')) continue;
    out.moves_findings = false;
    out.scope.follows_up |= holds_findings(path);
  }
  return run_into(out, listener, [&](const SuiteSink& on_suite) { return check_cases(options, on_suite, listener); });
}

RunReport replay(const std::string& path, TestOptions test, Listener& listener) {
  const FindingFiles no_files = {.out = ""};
  if (is_finding(path)) {
    const StoredFinding stored = load_finding(path);
    if (const auto captured = tools_of(stored.context.suite).recheck_capture(stored)) {
      test.refuse_target_flags("this finding is about a captured compile, so no target runs");
      refuse_flag(test.trust, "--trust", "this finding is about a captured compile, so nothing of it runs");
      refuse_flag(!test.suite.settings.empty(), "--set", "this finding is about a compile that is over");
      if (!stored.hazard) test.fail_on.push_back(stored.cause.check);
      Summary summary = {.context = stored.context, .cases = 1, .tally = {.target = "a capture"}};
      add_capture_check(*captured, *suite_named(stored.context.suite).make({}), test, no_files, summary);
      return record_run(std::move(summary), test, no_files, listener);
    }
  }
  return judge_once(open_case(test, path), test, listener);
}

}  // namespace peakfuzz
