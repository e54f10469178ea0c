#pragma once

#include <cstddef>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/schedule/checks/move_replay.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz::schedule {

// Spares most moves a check_order() of the whole graph. If a move only rearranges the nodes of its window, and reverses
// no read and no guard between two of them, that check would say what it said of the order before.
class OrderFilter {
 public:
  explicit OrderFilter(Run& run);

  // Must see each move in turn. Counts the checks for a taken move that it passes.
  bool passes(const MoveReplay& replay);

 private:
  bool keeps_nodes_and_edges(const Order& after, Window window);

  Run& run_;
  std::vector<std::size_t> first_edge_;  // Among the oracle's edges, by the later node.
  bool has_reads_ = false;
  bool has_guards_ = false;
  IdVector<NodeId, std::size_t> step_before_;
  IdVector<NodeId, std::size_t> step_after_;  // It differs only while a move is being looked at.
};

}  // namespace peakfuzz::schedule
