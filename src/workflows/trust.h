// A finding is made to be sent to others, so it is data. Nothing that it names is run, unless this user's peakfuzz
// wrote it, the command line names the same thing, or the command line gives --trust.
#pragma once

#include <string>
#include <string_view>

#include "src/base/error.h"
#include "src/engine/finding.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// The command line ends its message with the command that goes on.
class NeedsTrust : public InputError {
 public:
  // `wish` is what the file wants, such as `run the command "x"`.
  NeedsTrust(const std::string& path, std::string_view wish, std::string_view alternative = "");
};

// Prepares `target`, which `test` made of the finding's own, to be started. Throws NeedsTrust, which names `path`.
void require_trust(const StoredFinding& finding, const std::string& path, const TestOptions& test, TargetSpec& target);

}  // namespace peakfuzz
