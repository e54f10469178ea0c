// Reads the values of flags. Each function throws an InputError that names the flag.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "src/base/json.h"

namespace peakfuzz {

std::uint64_t parse_count(std::string_view flag, std::string_view value, std::uint64_t least, std::uint64_t most);
// "30s", "1h30m", "1.5h", "200ms", or plain seconds.
double parse_seconds(std::string_view flag, std::string_view value);
// "512M", "4GB", "4GiB", or plain bytes. Each unit is a power of 1,024.
std::int64_t parse_bytes(std::string_view flag, std::string_view value);
// "2..40", or one number for both ends.
std::pair<std::uint64_t, std::uint64_t> parse_range(std::string_view flag, std::string_view value, std::uint64_t most);
// "I/N". I may count from 0 or from 1, as CI matrices do: shard N is shard 0.
std::pair<std::uint64_t, std::uint64_t> parse_shard(std::string_view value);

// The value that a user typed for a setting. Python's spellings are accepted too, since the names are PyTorch's.
// Anything else stays text.
Json parse_literal(std::string literal);

}  // namespace peakfuzz
