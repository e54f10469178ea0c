#include "src/engine/shrinks.h"

#include <algorithm>

namespace peakfuzz {

CasePtr Shrink::apply(const Case& whole) const {
  CasePtr result = reduction->apply(whole, begin, end);
  if (result == nullptr || result->nodes() == 0 || result->complexity() >= whole.complexity()) return nullptr;
  return result;
}

std::vector<Shrink> shrinks_of(const Case& whole, std::span<const Reduction> reductions) {
  std::vector<Shrink> shrinks;
  for (const Reduction& reduction : reductions) {
    const std::size_t places = reduction.count(whole);
    for (std::size_t width = places; width > 0; width /= 2) {
      for (std::size_t begin = 0; begin < places; begin += width)
        shrinks.push_back({&reduction, begin, std::min(begin + width, places)});
    }
  }
  return shrinks;
}

}  // namespace peakfuzz
