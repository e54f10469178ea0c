#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/ci_output.h"
#include "src/cli/console.h"
#include "src/cli/options.h"

namespace peakfuzz {
namespace {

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

ExitCode run(int argc, char** argv) {
  // `bazel run` starts us elsewhere, and the user's paths are relative to where they typed it.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY"); folder != nullptr && chdir(folder) == 0) {
    unsetenv("BUILD_WORKING_DIRECTORY");
  }
  // A write past a file size limit then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  Options options;
  const auto fail = [&](ExitCode code, const char* message) {
    say(text("peakfuzz: {}\n", message));
    write_ci_error(options, message);
    return code;
  };
  try {
    const std::optional<Options> parsed = parse_command_line(argc, argv);
    if (!parsed) return kClean;
    anchor_python_path();
    require_ci_output_writable(*parsed);
    options = *parsed;
    return options.command(options);
  } catch (const InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const Interrupted&) {
    return fail(kInterrupted, "interrupted");
  } catch (const std::bad_alloc&) {
    return fail(kCouldNotRun, "out of memory");
  } catch (const std::exception& error) {
    return fail(kCouldNotRun, error.what());
  }
}

}  // namespace
}  // namespace peakfuzz

int main(int argc, char** argv) { return peakfuzz::run(argc, argv); }
