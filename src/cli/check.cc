#include <algorithm>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"
#include "src/engine/campaign.h"
#include "src/engine/finding.h"
#include "src/engine/triage.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::vector<std::string> case_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const std::size_t before = files.size();
    if (is_finding(path)) {
      files.push_back(load_finding(path).case_path());
    } else if (!is_folder(path)) {
      files.push_back(path);
    } else {
      std::ranges::move(cases_under(path), std::back_inserter(files));
    }
    if (files.size() == before)
      throw InputError(text("{}: the folder has no case in a .json or .json.gz file", display(path)));
  }
  return files;
}

}  // namespace

ExitCode check_command(const Options& given) {
  const CapturedRanks ranks(given);
  const Options& options = ranks.rest();
  RunContext context = {.target = target_spec(options.target, options.verbose)};
  std::unique_ptr<Suite> suite;
  std::vector<CasePtr> cases;
  for (const std::string& file : case_files(options.paths)) {
    const std::string content = read_text(file);
    if (suite == nullptr) suite = suite_of_file(content).make(suite_options(options, context.target));
    cases.push_back(suite->parse(content, source_name(file)));
    context.sources.push_back(file);
  }
  context.suite = suite->name();
  Triage triage(*suite, triage_options(options, context));
  CampaignOptions campaign = {.runs = cases.size(), .thorough = true};
  campaign.on_progress = campaign_options({}, context.target).on_progress;
  catch_interrupts();
  const Judges judges = start_judges(*suite, std::min(chosen_jobs(options), cases.size()));
  const Progress progress = run_campaign([&](std::uint64_t number) { return cases[number]; }, judges, triage, campaign);
  Summary summary = summarize(context, progress, triage, judges);
  ranks.report(*suite, out_folder(options), summary);
  return conclude(options, std::move(summary), out_folder(options));
}

}  // namespace peakfuzz
