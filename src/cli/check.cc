#include <algorithm>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/inputs.h"
#include "src/cli/packed.h"
#include "src/cli/setup.h"
#include "src/engine/campaign.h"
#include "src/engine/finding.h"
#include "src/engine/triage.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::vector<std::string> case_files(const std::string& path) {
  if (is_finding(path)) return {load_finding(path).case_path()};
  if (!is_folder(path)) return {path};
  std::vector<std::string> files = cases_under(path);
  if (files.empty()) throw InputError(text("{}: the folder has no case in a .json or .json.gz file", display(path)));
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
void remark_on_targets(const Options& options, const TargetSpec& target, Summary& summary) {
  for (const std::string& path : options.paths) {
    if (!is_finding(path) || load_finding(path).context.target.target == target.target) continue;
    summary.remarks.push_back(
        text("{} was found on another target; `peakfuzz replay` runs it on its own.", display(path)));
  }
}

}  // namespace

ExitCode check_command(const Options& given) {
  const CapturedRanks ranks(given);
  const Options& options = ranks.rest();
  RunContext context = {.target = target_spec(options.target, options.verbose)};
  std::unique_ptr<Suite> suite;
  std::vector<CasePtr> cases;
  for (const std::string& path : options.paths) {
    const Unpacked source(path);
    try {
      for (const std::string& file : case_files(source.is_archive() ? source.path() : path)) {
        const std::string content = read_text(file);
        if (suite == nullptr) suite = make_suite(suite_of_file(content), suite_options(options, context.target));
        cases.push_back(parse_case(*suite, content, file, cases.empty()));
        context.sources.push_back(source.is_archive() ? path : file);
      }
    } catch (const InputError& error) {
      throw source.located(error);
    }
  }
  context.suite = suite->name();
  Triage triage(*suite, triage_options(options, context));
  CampaignOptions campaign = {.runs = cases.size(), .thorough = true};
  campaign.on_progress = campaign_options({}, context.target).on_progress;
  catch_interrupts();
  const Judges judges = start_judges(*suite, std::min(chosen_jobs(options), cases.size()));
  const Progress progress = run_campaign([&](std::uint64_t number) { return cases[number]; }, judges, triage, campaign);
  Summary summary = summarize(context, progress, triage, judges);
  remark_on_targets(options, context.target, summary);
  ranks.report(*suite, out_folder(options), summary);
  return conclude(options, std::move(summary), out_folder(options));
}

}  // namespace peakfuzz
