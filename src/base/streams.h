// Outputs that can be written only once, and never replaced: "-", a pipe, a device, or a file that a shell has opened
// for us, as in `--markdown /dev/stdout >> ci.log`.
#pragma once

#include <optional>
#include <string>

namespace peakfuzz {

// The descriptor that we inherited for this path. Writing to it keeps its position, and so what it already holds.
std::optional<int> inherited_descriptor(const std::string& path);

bool is_stream(const std::string& path);

}  // namespace peakfuzz
