#pragma once

#include <cstdint>

namespace peakfuzz {

// Signed, since a wrong estimate can fall below zero.
using Bytes = std::int64_t;

// All the sizes in one case add up to at most this, so that no sum or difference of them overflows.
inline constexpr Bytes kMaxTotalBytes = Bytes{1} << 62;

}  // namespace peakfuzz
