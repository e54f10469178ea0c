// A feature is a number for something that a case reached. Its top bits say in which method, so that a search can aim
// the case's offspring at that method alone.
#pragma once

#include <cstdint>
#include <string_view>

#include "src/base/text.h"
#include "src/engine/failure.h"

namespace peakfuzz {

// Stands for a method. Two may share one, and 0 stands for all.
using Aim = std::uint32_t;

inline constexpr int kFeatureBits = 22;
inline constexpr std::uint32_t kWarning = 1U << (kFeatureBits - 1);

inline Aim aim_at(std::string_view method) { return 1 + stable_hash(method) % ((1U << (32 - kFeatureBits)) - 1); }
inline Aim aim_of(std::uint32_t feature) { return feature >> kFeatureBits; }

inline std::uint32_t make_feature(Aim aim, std::uint64_t hash) {
  return aim << kFeatureBits | static_cast<std::uint32_t>(hash % kWarning);
}

// A warning says that something is wrong or nearly so, where other features only say where a case went.
inline std::uint32_t make_warning(Aim aim, std::uint64_t hash) { return make_feature(aim, hash) | kWarning; }
inline bool is_warning(std::uint32_t feature) { return (feature & kWarning) != 0; }

// A failure counts as a feature, so that the cases near a rare one get attention, and pruning keeps it.
inline std::uint32_t feature_of(const Cause& cause) {
  return make_warning(aim_at(cause.method), stable_hash(cause.method + cause.symptom));
}

// A case, and the method in which it did something worth following.
struct Parent {
  CasePtr start;
  Aim aim = 0;
};

}  // namespace peakfuzz
