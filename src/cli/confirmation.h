// Has the Python package look for a finding's fault in a real compile, and keeps its verdict.
#pragma once

#include <optional>
#include <string>

#include "src/base/json.h"
#include "src/cli/inputs.h"

namespace peakfuzz {

struct Confirmation {
  std::optional<bool> confirmed;  // None if the case can't be expressed.
  std::string why;
  std::string target;  // The PyTorch that compiled, with its version.
  std::string script;  // confirm.py, if there is one.
  Json written_from;   // The case of that script, or null.

  Json json() const;
  std::string sentence() const;
};

// `input` is a finding on the torch target, and `document` its finding.json. Each compile may take `seconds`.
// Throws InputError and HarnessError.
Confirmation confirm_by_compiling(const OpenedCase& input, const Json& document, double seconds);

// Replaces any earlier verdict. Each file is whole at all times, and finding.json changes last.
void store_confirmation(const std::string& folder, Json document, const Confirmation& confirmation);

}  // namespace peakfuzz
