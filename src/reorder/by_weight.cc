#include "src/reorder/by_weight.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace peakfuzz {

// A radix sort that passes over the bits in which all weights agree. Tensor sizes leave many of those.
void sort_by_weight(std::vector<Weighed>& items) {
  constexpr std::size_t kFewestWorthCounting = 48;
  if (items.size() < kFewestWorthCounting) {
    for (std::size_t next = 1; next < items.size(); ++next) {
      const Weighed item = items[next];
      std::size_t place = next;
      for (; place > 0 && items[place - 1].weight > item.weight; --place) items[place] = items[place - 1];
      items[place] = item;
    }
    return;
  }
  std::uint64_t differing = 0;
  for (const Weighed& item : items) differing |= item.weight ^ items.front().weight;
  std::vector<Weighed> sorted(items.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(std::uint64_t{0xFF} << shift);
    const auto digit = [&](const Weighed& item) { return (item.weight >> shift) & 0xFF; };
    std::array<std::uint32_t, 0x100> place{};
    for (const Weighed& item : items) ++place[digit(item)];
    std::exclusive_scan(place.begin(), place.end(), place.begin(), 0U);
    for (const Weighed& item : items) sorted[place[digit(item)]++] = item;
    items.swap(sorted);
  }
}

}  // namespace peakfuzz
