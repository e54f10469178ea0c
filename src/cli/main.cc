#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <new>
#include <span>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/scratch.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/watchdog.h"
#include "src/workflows/trust.h"

namespace peakfuzz {
namespace {

// In the order of --help.
constexpr std::array kCommands = {&kDiagnoseCommand, &kFuzzCommand,    &kFixCommand,      &kCheckCommand,
                                  &kReplayCommand,   &kConfirmCommand, &kMinimizeCommand, &kDiffCommand,
                                  &kMergeCommand,    &kCaptureCommand, &kImportCommand,   &kExportCommand,
                                  &kEstimateCommand, &kReorderCommand, &kInspectCommand,  &kReportCommand,
                                  &kGenerateCommand, &kCorpusCommand,  &kListCommand};

// A finding's worker starts in the folder of the run that found it, where a relative entry would name another torch.
void anchor_python_path() {
  const char* given = std::getenv("PYTHONPATH");
  if (given == nullptr || *given == 0) return;
  std::vector<std::string> entries = split(given, ':');
  for (std::string& entry : entries) {
    if (!entry.starts_with('/')) entry = absolute_path(entry.empty() ? "." : entry);
  }
  setenv("PYTHONPATH", join(entries, ":").c_str(), 1);
}

ExitCode fail(CommandLine& line, ExitCode code, const char* message) {
  say(text("peakfuzz: {}\n", message));
  try {
    line.record_failure(message);
  } catch (const std::exception& error) {
    say(text("peakfuzz: {}\n", error.what()));
  }
  return code;
}

ExitCode run(int argc, char** argv) {
  // `bazel run` starts us elsewhere, and the user's paths are relative to where they typed it.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY"); folder != nullptr && chdir(folder) == 0) {
    unsetenv("BUILD_WORKING_DIRECTORY");
  }
  // A write past a file size limit then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  CommandLine line(kCommands, {argv + std::min(argc, 1), argv + argc});
  std::once_flag once;  // The command and the watchdog may both get there.
  const auto report_interrupt = [&] { std::call_once(once, [&] { fail(line, kInterrupted, "interrupted"); }); };
  const Watchdog watchdog(report_interrupt);
  const LongWorkDisplay display;
  try {
    clear_abandoned_temp_folders();
    anchor_python_path();
    // The user may be typing the input.
    if (std::ranges::contains(line.words(), "-") && isatty(STDIN_FILENO) != 0) hide_long_work();
    return line.run();
  } catch (const NothingToRun&) {
    return kClean;
  } catch (const NeedsTrust& error) {
    std::string message = text("{} peakfuzz {} --trust", error.what(), argv[1]);
    for (const char* word : std::span(argv, argc).subspan(2)) message += ' ' + shell_word(word);
    return fail(line, kBadInput, message.c_str());
  } catch (const InputError& error) {
    return fail(line, kBadInput, error.what());
  } catch (const Interrupted&) {
    report_interrupt();
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    return fail(line, kCouldNotRun, "out of memory");
  } catch (const std::exception& error) {
    return fail(line, kCouldNotRun, error.what());
  }
}

}  // namespace
}  // namespace peakfuzz

int main(int argc, char** argv) { return peakfuzz::run(argc, argv); }
