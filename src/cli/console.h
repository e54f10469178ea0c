// Results go to standard output. Progress and messages go to standard error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <thread>

#include "src/base/json.h"
#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

enum ExitCode : std::uint8_t {
  kClean = 0,
  kFindings = 1,
  kBadInput = 2,
  kCouldNotRun = 3,
  kInterrupted = 130,  // Before any finding.
};

// Throws HarnessError if it can't.
void print(std::string_view result);
void say(std::string_view message);
// Passes what a workflow has to say on to standard error.
Listener& console();

// While it lives, a terminal shows the time and the activity of any work that reports no progress of its own.
class LongWorkDisplay {
 public:
  LongWorkDisplay();
  LongWorkDisplay(const LongWorkDisplay&) = delete;
  LongWorkDisplay& operator=(const LongWorkDisplay&) = delete;
  ~LongWorkDisplay();

 private:
  std::jthread ticker_;
};
// For a command that leaves the terminal to another program.
void hide_long_work();

// The forms in which the user asked for a command's result.
struct Output {
  bool json = false;
  bool verbose = false;
  std::string junit;
  std::string sarif;
  std::string markdown;
  bool ci_files_written = false;
  bool stdout_is_taken = false;  // By --json, or by a file named "-".

  // Prints the text, or says it if standard output is taken.
  void tell(std::string_view readable) const;
  void show(const Json& result, std::string_view readable) const;
  // Until the run ends, its files for CI say that it has not. A kill then leaves no earlier run's result in them.
  void mark_unfinished() const;
  void write_ci_files(const RunReport& run);
  // Writes the files for CI, and prints. Throws HarnessError if the run has an error.
  ExitCode finish(const RunReport& run, std::string_view readable);
  ExitCode finish(const RunReport& run) { return finish(run, run_text(run, verbose)); }
};

inline Json or_null(const std::string& value) { return value.empty() ? Json() : Json(value); }

}  // namespace peakfuzz
