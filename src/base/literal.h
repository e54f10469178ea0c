#pragma once

#include <string>

#include "src/base/json.h"

namespace peakfuzz {

// The value that a user typed for a setting. Python's spellings are accepted too, since the names are PyTorch's.
// Anything else stays text.
Json parse_literal(std::string literal);

}  // namespace peakfuzz
