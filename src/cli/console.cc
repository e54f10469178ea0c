#include "src/cli/console.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::string_view kClearLine = "\r\x1B[K";

std::mutex stderr_mutex;
bool progress_on_screen = false;

void write_error(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); }

void clear_progress() {
  if (std::exchange(progress_on_screen, false)) write_error(kClearLine);
}

}  // namespace

void print(std::string_view result) {
  const std::scoped_lock lock(stderr_mutex);
  clear_progress();
  if (std::fwrite(result.data(), 1, result.size(), stdout) != result.size() || std::fflush(stdout) != 0) {
    throw HarnessError(text("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void say(std::string_view message) {
  const std::scoped_lock lock(stderr_mutex);
  clear_progress();
  write_error(message);
}

void show_progress(std::string_view line) {
  static const bool kTerminal = isatty(STDERR_FILENO) != 0;
  static double next_line = now_seconds() + 1;
  static double interval = 4;
  const std::scoped_lock lock(stderr_mutex);
  if (kTerminal) {
    write_error(text("{}{}", kClearLine, line));
    progress_on_screen = true;
  } else if (now_seconds() >= next_line) {
    write_error(text("{}\n", line));
    next_line = now_seconds() + interval;
    if (interval < 60) interval *= 1.5;
  }
}

}  // namespace peakfuzz
