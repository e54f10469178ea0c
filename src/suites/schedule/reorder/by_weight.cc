#include "src/suites/schedule/reorder/by_weight.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace peakfuzz::schedule {

// Tensors come in few sizes, so this counts the nodes of each weight in a hash table, and sorts only the weights.
IdVector<NodeId, std::uint32_t> places_by_weight(const IdVector<NodeId, std::uint64_t>& weights) {
  struct Group {
    std::uint64_t weight;
    std::uint32_t number;
  };
  std::vector<Group> groups;
  std::vector<std::uint32_t> counts;                                        // By the number of a group.
  std::vector<std::uint32_t> slots(std::bit_ceil(2 * weights.size() + 2));  // Such a number plus one, or 0.
  groups.reserve(weights.size());
  counts.reserve(weights.size());
  const int shift = 64 - std::countr_zero(slots.size());

  IdVector<NodeId, std::uint32_t> places(weights.size());  // First the number of each node's group.
  for (const NodeId node : weights.ids()) {
    std::size_t at = weights[node] * 0x9E3779B97F4A7C15 >> shift;
    while (slots[at] != 0 && groups[slots[at] - 1].weight != weights[node]) at = (at + 1) & (slots.size() - 1);
    if (slots[at] == 0) {
      groups.push_back({weights[node], static_cast<std::uint32_t>(groups.size())});
      counts.push_back(0);
      slots[at] = static_cast<std::uint32_t>(groups.size());
    }
    places[node] = slots[at] - 1;
    ++counts[places[node]];
  }
  std::ranges::sort(groups, {}, &Group::weight);
  std::vector<std::uint32_t>& next_place = counts;
  for (std::uint32_t first = 0; const Group& group : groups) {
    const std::uint32_t count = std::exchange(next_place[group.number], first);
    first += count;
  }
  for (std::uint32_t& place : places) place = next_place[place]++;
  return places;
}

}  // namespace peakfuzz::schedule
