#include "src/cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "src/base/activity.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/cli/watchdog.h"
#include "src/engine/saved_summary.h"
#include "src/report/ci_formats.h"

namespace peakfuzz {
namespace {

constexpr std::string_view kClearLine = "\r\x1B[K";

std::mutex stderr_mutex;
bool progress_on_screen = false;
bool long_work_hidden = false;
double last_progress = 0;

void write_error(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); }

void clear_progress() {
  if (std::exchange(progress_on_screen, false)) write_error(kClearLine);
}

// A line that wrapped could not be rewritten.
void show_on_terminal(std::string line) {
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 && line.size() >= window.ws_col)
    line.resize(window.ws_col - 1);
  write_error(text("{}{}", kClearLine, line));
  progress_on_screen = true;
}

std::string with_activity(std::string_view line) {
  const std::string activity = latest_activity();
  return activity.empty() ? std::string(line) : text("{}; {}", line, activity);
}

class Console final : public Listener {
 public:
  void note(std::string_view message) override { say(text("{}\n", message)); }

  // A terminal gets one line that is rewritten. A log gets a line every few seconds, and then ever less often.
  void progress(std::string_view line) override {
    static const bool kTerminal = isatty(STDERR_FILENO) != 0;
    static double next_line = now_seconds() + 1;
    static double interval = 4;
    const std::scoped_lock lock(stderr_mutex);
    last_progress = now_seconds();
    if (kTerminal) {
      show_on_terminal(with_activity(line));
    } else if (now_seconds() >= next_line) {
      write_error(text("{}\n", with_activity(line)));
      next_line = now_seconds() + interval;
      if (interval < 60) interval *= 1.5;
    }
  }
};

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

Listener& console() {
  static Console listener;
  return listener;
}

LongWorkDisplay::LongWorkDisplay() {
  constexpr double kTickSeconds = 0.25;
  constexpr double kQuietSeconds = 1;
  if (isatty(STDERR_FILENO) == 0) return;
  const double start = last_progress = now_seconds();
  ticker_ = every(kTickSeconds, [start] {
    const std::scoped_lock lock(stderr_mutex);
    if (long_work_hidden || now_seconds() - last_progress < kQuietSeconds) return;
    show_on_terminal(with_activity(text("Working for {:.0f} s", now_seconds() - start)));
  });
}

LongWorkDisplay::~LongWorkDisplay() { hide_long_work(); }

void hide_long_work() {
  const std::scoped_lock lock(stderr_mutex);
  clear_progress();
  long_work_hidden = true;
}

void Output::tell(std::string_view readable) const { stdout_is_taken ? say(readable) : print(readable); }

void Output::show(const Json& result, std::string_view readable) const {
  if (json) print(result.pretty());
  tell(readable);
}

void Output::mark_unfinished() const {
  Output files = *this;
  for (std::string* path : {&files.junit, &files.sarif, &files.markdown}) {
    if (is_stream(*path)) path->clear();
  }
  files.write_ci_files({.error = kUnfinished});
}

void Output::write_ci_files(const RunReport& run) {
  ci_files_written = true;
  if (!junit.empty()) write_file(junit, junit_xml(run));
  if (!sarif.empty()) write_file(sarif, sarif_log(run, parent_folder(absolute_path("."))));
  if (!markdown.empty()) write_file(markdown, markdown_summary(run));
}

ExitCode Output::finish(const RunReport& run, std::string_view readable) {
  write_ci_files(run);
  show(printed_summary(run.summary), readable);
  if (!run.error.empty()) throw HarnessError(run.error);
  return run.failures() != 0 ? kFindings : run.interrupted ? kInterrupted : kClean;
}

}  // namespace peakfuzz
