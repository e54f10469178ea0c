#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace peakfuzz {

// These are in the order of type promotion, except that the two 16-bit types promote to neither.
enum class Dtype : std::uint8_t { kBool, kUint8, kInt32, kInt64, kFloat16, kBfloat16, kFloat32, kFloat64 };
inline constexpr std::array<std::string_view, 8> kDtypeNames = {"bool",    "uint8",    "int32",   "int64",
                                                                "float16", "bfloat16", "float32", "float64"};

inline std::string_view name_of(Dtype dtype) { return kDtypeNames[static_cast<std::size_t>(dtype)]; }
inline bool is_float(Dtype dtype) { return dtype >= Dtype::kFloat16; }
inline int element_bytes(Dtype dtype) { return std::array{1, 1, 4, 8, 2, 2, 4, 8}[static_cast<std::size_t>(dtype)]; }

}  // namespace peakfuzz
