// How much a failed check matters to someone who compiles a model.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

namespace peakfuzz {

struct Severity {
  std::string_view name;
  std::string_view meaning;
  std::array<std::string_view, 5> checks;
};

// The worst first. The last one takes every other check.
inline constexpr std::array<Severity, 5> kSeverities = {{
    {"Wrong values",
     "The compiled program can return wrong numbers.",
     {"wrong-value", "ordering", "dependency", "permutation"}},
    {"Hangs and crashes",
     "The compile or the program can fail, or never end.",
     {"rank-divergence", "collective-order", "unbound-name", "crash", "timeout"}},
    {"Too much memory",
     "More is held than was promised, or than is needed.",
     {"budget", "pipeline-budget", "reuse-peak", "leak"}},
    {"Wrong bookkeeping",
     "A pass decides on wrong figures or stale facts.",
     {"drift", "prediction", "estimate", "stale-metadata"}},
    {"Other differences", "A result is not the expected one.", {}},
}};

// An index into kSeverities.
constexpr std::size_t severity_of(std::string_view check) {
  std::size_t rank = 0;
  while (rank + 1 < kSeverities.size() && (check.empty() || !std::ranges::contains(kSeverities[rank].checks, check)))
    ++rank;
  return rank;
}

}  // namespace peakfuzz
