// Builds an order one step at a time, depth first, from either end. A search fails soonest when it starts near the
// peak, and that is early in a backward pass but late in a forward one.
//
// A node that fits under the limit and does not grow memory is taken at once, with no alternative. That loses nothing:
// move it to the front of any order that goes on from here, and by submodularity no other step rises.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/oracle/dead_ends.h"
#include "src/suites/schedule/oracle/effort.h"
#include "src/suites/schedule/oracle/problem.h"

namespace peakfuzz::schedule::oracle {

class StepSearch {
 public:
  enum class From : std::uint8_t { kFirstStep, kLastStep };

  // The problem must outlive it.
  StepSearch(const Problem& problem, From from);

  // Moves one of the bounds past `limit`, unless the turn ends first. What it learns serves later turns, at any limit.
  void decide(Bytes limit, Bounds& bounds, Effort& effort);

 private:
  struct Effect {
    Bytes height;
    Bytes growth;
  };
  // The choice of one step.
  struct Choice {
    NodeId node = kNoNode;  // The one being tried.
    bool forced = false;
    Effect effect = {};
    Bytes need = kUnbounded;  // The least peak that the failed alternatives could have.
  };
  struct NodeState {
    std::uint32_t rank = 0;      // Alternatives are tried in the order of the best schedule so far.
    std::uint32_t blockers = 0;  // Nodes that must be taken first.
    std::uint32_t slot = 0;      // In ready_.
  };

  void restart(const Order& guide);
  // Sets the next alternative, or none.
  void advance(Choice& choice, Bytes limit, Effort& effort) const;
  Effect effect_of(NodeId node) const;
  void take(const Choice& choice);
  void take_back(const Choice& choice);
  void add_ready(NodeId node);
  void remove_ready(NodeId node);
  void offer_path(Bounds& bounds) const;

  const Problem& problem_;
  bool forward_;
  const Rows<NodeId, NodeId>& unblocks_;
  DeadEnds dead_ends_;
  std::vector<Choice> path_;
  NodeSet taken_;
  Bytes live_ = 0;
  Order ready_;
  IdVector<NodeId, NodeState> nodes_;
  IdVector<HoldId, std::uint32_t> users_taken_;
};

}  // namespace peakfuzz::schedule::oracle
