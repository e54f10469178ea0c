#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/cli/options.h"

namespace peakfuzz {
namespace {

ExitCode fail(ExitCode code, const char* message) {
  say(text("peakfuzz: {}\n", message));
  return code;
}

ExitCode run(int argc, char** argv) {
  // `bazel run` starts us elsewhere, and the user's paths are relative to where they typed it.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY"); folder != nullptr && chdir(folder) == 0) {
    unsetenv("BUILD_WORKING_DIRECTORY");
  }
  // A write past a file size limit then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const std::optional<Options> options = parse_command_line(argc, argv);
    return options ? options->command(*options) : kClean;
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
