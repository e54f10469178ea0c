// Makes one node's step as low as it can be. Its ancestors must run before it and its descendants after it, and a
// minimum cut puts each other node on the better side:
//
//   a  x  b  y [v] z  d   ->   a  b  z [v] x  y  d      x and y only allocate, z frees what b made
//
// Over a whole order, the height that remains is a lower bound on the peak.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/oracle/closure.h"
#include "src/suites/schedule/oracle/effort.h"
#include "src/suites/schedule/oracle/problem.h"

namespace peakfuzz::schedule::oracle {

class Cutter {
 public:
  // The problem must outlive it.
  explicit Cutter(const Problem& problem) : problem_(problem) {}

  // Rearranges the steps of `window`, which must hold `node` and all of `later`: those stay behind it. As few nodes as
  // possible go before it, and each side keeps its order. Returns the node's new step, or none if it needs one of
  // `later` or the turn has ended.
  std::optional<std::size_t> lower(Order& order, Window window, NodeId node, std::span<const NodeId> later,
                                   Effort& effort);

 private:
  enum class Side : std::uint8_t { kBefore, kOpen, kAfter };

  bool find_sides(const Order& order, Window window, NodeId node, std::span<const NodeId> later);
  void pose(std::span<const NodeId> steps);
  void add_hold(HoldId hold, NodeId first_open_user);

  const Problem& problem_;
  IdVector<NodeId, Side> sides_;
  IdVector<NodeId, Closure::Item> items_;  // Of the open nodes.
  IdVector<HoldId, std::uint8_t> posed_;
  Closure closure_;
};

}  // namespace peakfuzz::schedule::oracle
