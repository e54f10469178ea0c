#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/setup.h"
#include "src/engine/campaign.h"
#include "src/engine/triage.h"

namespace peakfuzz {

ExitCode fuzz_command(const Options& options) {
  const SuiteKind& kind = chosen_suite(options);
  const RunContext context = {std::string(kind.name), target_spec(options.target, options.verbose),
                              chosen_seed(options)};
  const auto suite = kind.make(suite_options(options, context.target));
  const CampaignOptions campaign = campaign_options(options, context.target);
  Triage triage(*suite, triage_options(options, context));
  catch_interrupts();
  const Judges judges = start_judges(*suite, chosen_jobs(options));
  const Progress progress = run_campaign(seeded_cases(*suite, context.seed.value_or(0)), judges, triage, campaign);
  Summary summary = summarize(context, progress, triage, judges);
  summary.engine = "random";
  return conclude(options, summary);
}

}  // namespace peakfuzz
