#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "src/base/random.h"
#include "src/engine/failure.h"
#include "src/engine/features.h"

namespace peakfuzz {

// For each feature, how often it was reached and the smallest case that reached it. libFuzzer spreads its effort over
// the whole corpus, and a slow target gives it too few runs for that. The frontier points at what is rarest.
class Frontier {
 public:
  void note(const CasePtr& tested, std::span<const std::uint32_t> features);
  // A case with a rare feature. Empty before the first note().
  Parent pick(Random& random);

 private:
  struct Entry {
    std::uint64_t visits = 0;  // The cases that reached it, and the times that it was picked.
    std::uint64_t last_case = 0;
    Parent holder;
  };

  std::unordered_map<std::uint32_t, std::size_t> index_;
  std::vector<Entry> ordinary_;
  // Warnings have their own list, because ordinary features far outnumber them and would nearly always be picked.
  std::vector<Entry> warnings_;
  std::uint64_t cases_ = 0;
};

}  // namespace peakfuzz
