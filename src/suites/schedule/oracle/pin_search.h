// Branch and bound over the few steps that matter, for graphs too large to search step by step.
//
// Fix the order of some nodes, the pins. Each pin then has a lowest possible step, which a cut finds, and because live
// memory is submodular those cuts nest: one order has them all. If a pin is still above the limit, so is every order
// with the pins that way round. If another node is, it becomes a pin, and the search tries each place for it among the
// others.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/oracle/cutter.h"
#include "src/suites/schedule/oracle/effort.h"
#include "src/suites/schedule/oracle/problem.h"

namespace peakfuzz::schedule::oracle {

class PinSearch {
 public:
  // The problem must outlive it.
  explicit PinSearch(const Problem& problem);

  // Raises the lower bound to the best that any single pin gives. Goes on where its last turn ended.
  void pin_each(Bounds& bounds, Effort& effort);
  // Moves one of the bounds past `limit`, unless the turn ends first.
  void decide(Bytes limit, Bounds& bounds, Effort& effort);

 private:
  // The places for one new pin. A place is the number of pins before it.
  struct Branch {
    Order order;  // With the older pins at their lowest.
    Order pins;
    NodeId node = kNoNode;
    std::size_t home = 0;  // Its place in `order`.
    // The places in [earliest, latest] are not ruled out, and those in [tried_from, tried_to) are done.
    std::size_t earliest = 0;
    std::size_t latest = 0;
    std::size_t tried_from = 0;
    std::size_t tried_to = 0;
  };

  Branch branch_above(Bytes limit) const;
  // Sets order_ and pins_. False if the edges forbid that place, or the turn has ended.
  bool place_pin(const Branch& branch, std::size_t place, Effort& effort);

  const Problem& problem_;
  Cutter cutter_;
  Order order_;
  Order pins_;
  IdVector<NodeId, Bytes> heights_;           // In order_.
  IdVector<NodeId, Bytes> lowest_seen_;       // In any order. A node alone can't give a bound above it.
  IdVector<NodeId, std::uint64_t> failures_;  // Nodes that found no place are pinned first in later turns.
};

}  // namespace peakfuzz::schedule::oracle
