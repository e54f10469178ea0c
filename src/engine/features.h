// A feature is a number for something that a case reached, such as a branch. Its top bits are the tag of the method in
// which that happened, so that a search can run the case's mutants on that method alone.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/engine/failure.h"

namespace peakfuzz {

// A short hash of a method's name. Two methods may share a tag, and 0 stands for all methods.
using MethodTag = std::uint32_t;

inline constexpr int kFeatureBits = 22;
inline constexpr std::uint32_t kWarning = 1U << (kFeatureBits - 1);

inline MethodTag method_tag(std::string_view method) {
  return 1 + stable_hash(method) % ((1U << (32 - kFeatureBits)) - 1);
}
inline MethodTag tag_of_feature(std::uint32_t feature) { return feature >> kFeatureBits; }

inline std::uint32_t make_feature(MethodTag tag, std::uint64_t hash) {
  return tag << kFeatureBits | static_cast<std::uint32_t>(hash % kWarning);
}

// For a suite that does not tell its methods apart.
inline std::uint32_t feature_of(std::initializer_list<std::uint64_t> parts) {
  std::uint64_t hash = 0;
  for (const std::uint64_t part : parts) hash = scramble(hash + part + 1);
  return make_feature(0, hash);
}

// A warning says that something is wrong or nearly so, where other features only say where a case went.
inline std::uint32_t make_warning(MethodTag tag, std::uint64_t hash) { return make_feature(tag, hash) | kWarning; }
inline bool is_warning(std::uint32_t feature) { return (feature & kWarning) != 0; }

// A failure counts as a feature, so that the search mutates a case with a rare failure, and pruning keeps that case.
inline std::uint32_t feature_of(const Cause& cause) {
  return make_warning(method_tag(cause.method), stable_hash(cause.method + cause.symptom));
}

// A case, and the method in which it did something worth following.
struct Parent {
  CasePtr start;
  MethodTag tag = 0;
};

}  // namespace peakfuzz
