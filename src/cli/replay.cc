#include <algorithm>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/engine/finding.h"
#include "src/engine/summary.h"
#include "src/suites/suites.h"

namespace peakfuzz {

namespace {

// A finding still fails while its check does, or while a worse failure keeps that check from running. Its own symptom
// is the one to show, if that is still there.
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

}  // namespace

ExitCode replay_command(const Options& options) {
  if (const auto code = replay_captured_ranks(options, options.paths.front())) return *code;
  const OpenedCase input = open_case(options, options.paths.front());
  const auto judge = input.suite->new_judge();
  Summary summary = {.context = input.context, .cases = 1};
  summary.context.seed.reset();
  const double start = now_seconds();
  std::vector<Failure> failures = judge->judge(*input.opened, {.thorough = true});
  summary.seconds = now_seconds() - start;
  summary.tally = judge->tally(false);

  if (input.finding) keep_relevant(input.finding->cause, failures, summary.remarks);
  for (Failure& failure : failures) {
    const CasePtr shown_by = failure.reproducer != nullptr ? failure.reproducer : input.opened;
    say(text("{}\n\n{}\n", failure.headline, judge->explain(*shown_by, failure).details));
    Finding finding = {.cause = failure.cause, .original = shown_by, .count = 1};
    finding.hazard = failure.hazard && !std::ranges::contains(options.fail_on, failure.cause.check);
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
  return conclude(options, std::move(summary));
}

}  // namespace peakfuzz
