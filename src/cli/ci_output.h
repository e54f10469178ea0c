// --junit, --sarif and --markdown.
#pragma once

#include <string>

#include "src/base/json.h"
#include "src/cli/options.h"

namespace peakfuzz {

// Before the work starts. Throws InputError.
void require_ci_output_writable(const Options& options);

// `summary` is what --json prints, perhaps with "remarks" and an "error".
void write_ci_output(const Options& options, const Json& summary);

// For a command that failed before it wrote them, so that no earlier run's files speak for it. Throws nothing.
void write_ci_error(const Options& options, const std::string& message);

}  // namespace peakfuzz
