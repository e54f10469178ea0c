#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct Confirmation {
  std::optional<bool> confirmed;  // None if the case can't be expressed.
  std::string why;
  std::string target;  // The PyTorch that compiled, with its version.
  std::string digest;  // Of its code.
  std::string script;  // confirm.py, if there is one.
  Json written_from;   // The case of that script, or null.

  bool shows_fault() const { return confirmed.value_or(false); }
  Json json() const;
  std::string sentence() const;
};

// One saved compile of a capture, or one finding of a run.
struct ConfirmedCompile {
  std::string folder;
  std::string finding;  // The folder of the finding that the confirmation is about, if there is one.
  Confirmation confirmation;
};

struct ConfirmOptions {
  std::string path;    // A finding, an archive of one, a run's folder, or a capture with saved compiles.
  std::string output;  // Gets the program too.
  TestOptions test;
  double seconds = 600;  // For each compile.
  // A capture takes minutes, so each of its results is also given as soon as it is known.
  std::function<void(const ConfirmedCompile&)> on_compile = [](const ConfirmedCompile&) {};
};

struct ConfirmResult {
  Confirmation confirmation;               // For a capture, the gravest of its compiles'.
  std::string program;                     // The path of the script that shows the fault, if one was written.
  bool stored = false;                     // Whether the finding's folder now holds the confirmation.
  std::vector<ConfirmedCompile> compiles;  // Empty unless the path is a capture or a run.
};

// Looks for a finding's fault in a real compile. For a capture, it first checks the passes that each saved compile ran,
// and then looks for what fails in that very compile.
ConfirmResult confirm(const ConfirmOptions& options, Listener& listener);

}  // namespace peakfuzz
