#include "src/workflows/minimize.h"

#include <algorithm>
#include <functional>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/suites/suites.h"
#include "src/worker/process.h"
#include "src/workflows/inputs.h"

namespace peakfuzz {
namespace {

using Saver = std::function<void(const Case&)>;

// Runs the user's --test on a candidate. Returns nothing if it exits with 0, and otherwise the error for a
// command that rejects even the original case.
std::optional<std::string> rejection(const MinimizeFileOptions& options, const Case& candidate,
                                     const TempFolder& scratch, double seconds) {
  const std::string path = scratch.path() + "/case.json";
  write_file(path, candidate.text());
  Process test({.command = {"/bin/sh", "-c", "exec </dev/null >&2; " + options.command + R"( "$@")", "sh", path},
                .verbose = options.test.target.verbose});
  std::string line;
  const Process::Event event = test.receive(line, seconds, true);
  if (test.exit_code() == 0) return std::nullopt;
  return text("--test {} on the case as it is, so there is nothing to keep; exit 0 means interesting{}{}",
              test.describe(event), test.stderr_tail().empty() ? "" : "\n", test.stderr_tail());
}

Minimized against_command(const MinimizeFileOptions& options, const OpenedCase& input, const Saver& save) {
  const double seconds = options.seconds;
  const TempFolder scratch;
  const double start = now_seconds();
  if (const auto error = rejection(options, *input.opened, scratch, seconds)) throw InputError(*error);
  save(*input.opened);
  const double patience = std::max(options.test.target.timeout_seconds.value_or(input.context.target.timeout_seconds),
                                   10 * (now_seconds() - start));
  const auto accept = [&](const CasePtr& candidate) {
    if (rejection(options, *candidate, scratch, std::min(patience, start + seconds - now_seconds()))) return false;
    save(*candidate);
    return true;
  };
  return minimize(input.opened, input.suite->reductions(), accept, start + seconds - now_seconds());
}

// The first failure that fits the options, or else the first such hazard. It tries one method at a time, and the costly
// checks last, since one run on a large case may take as long as all the minimizing.
Failure failure_to_keep(const MinimizeFileOptions& options, const OpenedCase& input, Judge& judge) {
  const auto fits = [&](const Failure& failure) {
    if (!options.check.empty()) return failure.cause.check == options.check;
    // A finding whose minimizing was cut short may name more stages of a pipeline than it needs.
    return !input.finding || input.finding->cause.covers_symptom(failure.cause) ||
           failure.cause.covers_symptom(input.finding->cause);
  };
  const bool takes_hazards = input.finding || !options.check.empty();
  std::vector<Failure> hazards;
  std::vector<std::string> checks = tools_of(input.context.suite).costly_checks();
  checks.insert(checks.begin(), "");  // A focus without a check gets all the cheap ones.
  if (takes_hazards) checks.insert(checks.begin(), options.check.empty() ? input.finding->cause.check : options.check);
  for (const std::string& check : checks) {
    for (const std::string& method : judge.methods()) {
      Cause focus = {.method = method, .check = check};
      if (input.finding) focus.conditions = input.finding->cause.conditions;
      for (Failure& failure : judge.judge(*input.opened, {.focus = &focus})) {
        if (!fits(failure)) continue;
        if (takes_hazards || !options.test.tolerates(failure)) return std::move(failure);
        hazards.push_back(std::move(failure));
      }
    }
  }
  if (!hazards.empty()) return hazards.front();
  throw InputError(
      text("{}: no such failure on {}, so there is nothing to keep; give the --target that it fails on, or --test",
           source_name(options.path), judge.target_name()));
}

Minimized against_target(const MinimizeFileOptions& options, const OpenedCase& input, const Saver& save,
                         Listener& listener) {
  const auto judge = input.suite->new_judge();
  const double deadline = now_seconds() + options.seconds;
  const TimeLimit limit(options.seconds, TimeLimit::Cuts::kWaitsToo);
  Failure failure;
  try {
    failure = failure_to_keep(options, input, *judge);
  } catch (const Interrupted&) {
    if (interrupted()) throw;
    throw HarnessError(text("{}: --time ran out before the case had failed once; give more, or name its --method",
                            source_name(options.path)));
  }
  listener.note(text("Keeping {} in {}: {}. --method and --check choose another failure.", failure.cause.check,
                     display(failure.cause.method), failure.cause.symptom));
  const FailingCase original = {failure.reproducer != nullptr ? failure.reproducer : input.opened, failure};
  save(*original.shown_by);
  MinimizeOptions how = {.seconds = deadline - now_seconds(),
                         .on_gain = [&](const FailingCase& gain) { save(*gain.shown_by); }};

  // It is minimized first within the shapes that the compiler emits, and then without that limit. The second result is
  // less useful, so it must be smaller by at least two nodes.
  FailingCase realistic = original;
  const Cause any_conditions = {failure.cause.method, failure.cause.check, failure.cause.symptom, {}};
  Minimized shaped;
  if (original.shown_by->realistic()) {
    how.realistic_for = &any_conditions;
    shaped = minimize_failure(*input.suite, *judge, realistic, how);
    how.realistic_for = nullptr;
    how.seconds = deadline - now_seconds();
  }
  FailingCase smallest = realistic;
  Minimized result = minimize_failure(*input.suite, *judge, smallest, how);
  result.attempts += shaped.attempts;
  if (shaped.complete && shaped.smallest->nodes() <= result.smallest->nodes() + 1) result.smallest = shaped.smallest;
  save(*result.smallest);
  return result;
}

}  // namespace

MinimizedFile minimize_file(const MinimizeFileOptions& options, Listener& listener) {
  TestOptions test = options.test;
  if (!options.command.empty()) {
    constexpr std::string_view kWhy = "--test decides what to keep, and no target runs";
    refuse_flag(!options.check.empty(), "--check", kWhy);
    refuse_flag(!options.test.fail_on.empty(), "--fail-on", kWhy);
    refuse_flag(options.test.trust, "--trust", kWhy);
    test.target.timeout_seconds.reset();  // It limits the command here.
    test.refuse_target_flags(kWhy);
  }
  const OpenedCase input = (options.command.empty() ? open_case : open_case_as_data)(test, options.path);
  require_writable_file(options.output);
  catch_interrupts();
  const Saver save = [&](const Case& gain) {
    write_file(options.output, input.suite->standalone(gain)->text());
    listener.progress("Down to " + counted(gain.nodes(), "node"));
  };
  return {
      options.command.empty() ? against_target(options, input, save, listener) : against_command(options, input, save),
      input.opened->nodes()};
}

}  // namespace peakfuzz
