#include <algorithm>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/engine/finding.h"
#include "src/engine/summary.h"

namespace peakfuzz {

ExitCode replay_command(const Options& options) {
  const OpenedCase input = open_case(options, options.paths.front());
  const auto judge = input.suite->new_judge();
  Summary summary = {.context = input.context, .cases = 1};
  summary.context.seed.reset();
  const double start = now_seconds();
  std::vector<Failure> failures = judge->judge(*input.opened, {.thorough = true});
  summary.seconds = now_seconds() - start;
  summary.tally = judge->tally(false);

  // A finding still fails while its check does. Its own symptom is the one to show, if that is still there.
  if (const auto& stored = input.finding) {
    for (const Failure& failure : failures) {
      if (failure.cause.check != stored->cause.check)
        summary.remarks.push_back("The case also shows: " + failure.headline);
    }
    std::erase_if(failures, [&](const Failure& failure) { return failure.cause.check != stored->cause.check; });
    const auto same = [&](const Failure& failure) { return stored->cause.covers_symptom(failure.cause); };
    if (std::ranges::any_of(failures, same))
      std::erase_if(failures, [&](const Failure& failure) { return !same(failure); });
  }
  for (Failure& failure : failures) {
    const CasePtr shown_by = failure.reproducer != nullptr ? failure.reproducer : input.opened;
    say(text("{}\n\n{}\n", failure.headline, judge->explain(*shown_by, failure).details));
    Finding finding = {.cause = failure.cause, .original = shown_by, .count = 1};
    finding.hazard = failure.hazard && !std::ranges::contains(options.fail_on, failure.cause.check);
    if (const auto& stored = input.finding) {
      finding.path = stored->folder;
      if (stored->cause.covers_symptom(failure.cause)) {
        finding.cause = stored->cause;
        finding.hazard = finding.hazard && stored->hazard;  // It may have been found under --fail-on.
      }
    }
    finding.minimized = {shown_by, std::move(failure)};
    summary.findings.push_back(std::move(finding));
  }
  return conclude(options, summary);
}

}  // namespace peakfuzz
