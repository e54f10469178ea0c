#include <algorithm>
#include <functional>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"
#include "src/engine/minimizer.h"
#include "src/worker/process.h"

namespace peakfuzz {
namespace {

using Saver = std::function<void(const Case&)>;

// Runs the user's predicate on candidates.
class TestCommand {
 public:
  TestCommand(std::string command, bool verbose) : command_(std::move(command)), verbose_(verbose) {}

  // How the command ended, such as "exited with code 0". A hang ends it too.
  std::string run(const Case& candidate, double seconds) {
    const std::string path = folder_.path() + "/case.json";
    write_file(path, candidate.text());
    Process process({.command = {"/bin/sh", "-c", "exec </dev/null >&2; " + command_ + R"( "$@")", "sh", path},
                     .verbose = verbose_});
    std::string line;
    const bool ended = process.receive(line, seconds, true) == Process::Event::kEnded;
    said_ = process.stderr_tail();
    return ended ? process.ending() : "timed out";
  }
  const std::string& said() const { return said_; }

 private:
  std::string command_;
  bool verbose_;
  TempFolder folder_;
  std::string said_;
};

Minimized against_command(const Options& options, const OpenedCase& input, double seconds, const Saver& save) {
  constexpr std::string_view kInteresting = "exited with code 0";
  TestCommand test(options.test, options.verbose);
  const double start = now_seconds();
  if (const std::string ending = test.run(*input.opened, seconds); ending != kInteresting) {
    throw InputError(text("--test {} on the case as it is, so there is nothing to keep; exit 0 means interesting{}{}",
                          ending, test.said().empty() ? "" : "\n", test.said()));
  }
  save(*input.opened);
  const double patience = std::max(input.context.target.timeout_seconds, 10 * (now_seconds() - start));
  const auto accept = [&](const CasePtr& candidate) {
    if (test.run(*candidate, std::min(patience, start + seconds - now_seconds())) != kInteresting) return false;
    save(*candidate);
    return true;
  };
  return minimize(input.opened, input.suite->reductions(), accept, start + seconds - now_seconds());
}

// The first failure that fits the flags, or else the first such hazard. Method by method, and the costly checks last,
// since one run on a large case may take as long as all the minimizing.
Failure failure_to_keep(const Options& options, const OpenedCase& input, Judge& judge) {
  const auto fits = [&](const Failure& failure) {
    if (!options.topic.empty()) return failure.cause.check == options.topic;
    return !input.finding || input.finding->cause.covers_symptom(failure.cause);
  };
  const bool takes_hazards = input.finding || !options.topic.empty();
  std::vector<Failure> hazards;
  for (const char* check : {"", "metamorphic"}) {
    for (const std::string& method : judge.methods()) {
      const Cause focus = {.method = method, .check = check};
      for (Failure& failure : judge.judge(*input.opened, {.focus = &focus})) {
        if (!fits(failure)) continue;
        if (!failure.hazard || takes_hazards || std::ranges::contains(options.fail_on, failure.cause.check))
          return std::move(failure);
        hazards.push_back(std::move(failure));
      }
    }
  }
  if (!hazards.empty()) return hazards.front();
  throw InputError(
      text("{}: no such failure on {}, so there is nothing to keep; give the --target that it fails on, or --test",
           source_name(options.paths.front()), judge.target_name()));
}

Minimized against_target(const Options& options, const OpenedCase& input, double seconds, const Saver& save) {
  const auto judge = input.suite->new_judge();
  const Failure failure = failure_to_keep(options, input, *judge);
  say(text("Keeping {} in {}: {}. --method and --check choose another failure.\n", failure.cause.check,
           display(failure.cause.method), failure.cause.symptom));
  const FailingCase original = {failure.reproducer != nullptr ? failure.reproducer : input.opened, failure};
  save(*original.shown_by);
  const double deadline = now_seconds() + seconds;
  MinimizeOptions how = {.seconds = seconds, .on_gain = [&](const FailingCase& gain) { save(*gain.shown_by); }};

  // First within the shapes that the compiler emits, and then without that limit, which must save two nodes to count.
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

ExitCode minimize_command(const Options& options) {
  if (options.output.empty()) throw InputError("minimize needs -o FILE");
  const OpenedCase input = open_case(options, options.paths.front());
  const double seconds = options.time.empty() ? 300 : parse_seconds("--time", options.time);
  require_writable_file(options.output);
  catch_interrupts();
  const Saver save = [&](const Case& gain) {
    write_file(options.output, input.suite->standalone(gain)->text());
    show_progress(text("Down to {}", counted(gain.nodes(), "node")));
  };
  const Minimized result = (options.test.empty() ? against_target : against_command)(options, input, seconds, save);
  say(text("{} has {}, down from {}, after {}.{}\n", display(options.output), counted(result.smallest->nodes(), "node"),
           input.opened->nodes(), counted(result.attempts, "attempt"),
           result.complete ? "" : " Minimizing was cut short."));
  if (options.json) {
    print(Json::object({{"path", options.output},
                        {"nodes", result.smallest->nodes()},
                        {"original_nodes", input.opened->nodes()},
                        {"attempts", result.attempts},
                        {"complete", result.complete}})
              .pretty());
  }
  return interrupted() ? kInterrupted : kClean;
}

}  // namespace peakfuzz
