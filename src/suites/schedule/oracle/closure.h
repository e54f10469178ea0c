// The lightest set of items that holds whatever its members require. Weights may be negative. It is a minimum cut:
// negative items supply flow, positive ones take it, and a requirement is an arc of any capacity.
#pragma once

#include <cstdint>
#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/oracle/effort.h"

namespace peakfuzz::schedule::oracle {

class Closure {
 public:
  using Item = std::uint32_t;

  void clear();
  Item add(Bytes weight);
  void add_weight(Item item, Bytes weight) { items_[item].weight += weight; }
  void require(Item item, Item required);

  // False if the turn ended first.
  bool solve(Effort& effort);
  // Of all the lightest sets, this is the one inside every other.
  bool chosen(Item item) const { return items_[item].level != kNone; }

 private:
  static constexpr auto kNone = static_cast<std::uint32_t>(-1);

  struct Vertex {
    Bytes weight;  // What the flow has left of it.
    std::uint32_t first_arc = kNone;
    std::uint32_t current_arc = kNone;
    std::uint32_t level = kNone;
  };
  // Arcs 2k and 2k + 1 are each other's reverse.
  struct Arc {
    Item to;
    std::uint32_t next;
    Bytes room;
  };

  // Returns whether any supply can still reach a taker.
  bool find_levels();
  bool drain(Item source, Effort& effort);

  std::vector<Vertex> items_;
  std::vector<Arc> arcs_;
  std::vector<Item> queue_;
  std::vector<std::uint32_t> path_;  // Of arcs.
};

}  // namespace peakfuzz::schedule::oracle
