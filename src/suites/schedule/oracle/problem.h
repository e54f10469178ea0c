// A graph, cut down to what decides its peak. Once a set S of nodes has run, in whatever order,
//
//   live(S) = start + what the nodes of S allocate - the size of each hold whose users are all in S
//
// and the height of a step that runs v next is live(S) + allocates[v]. No figure is negative, so a larger S can only
// make a node free more: live() is submodular, even where stated sizes don't balance. The searches rest on that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule::oracle {

// Bytes that are freed in the step of their last user.
enum class HoldId : std::uint32_t {};

inline constexpr Bytes kUnbounded = std::numeric_limits<Bytes>::max();

struct Problem {
  // None if it would be far larger than the graph, which takes thousands of mutations in a chain that each free bytes.
  static std::optional<Problem> of(const Graph& graph);

  std::size_t size() const { return allocates.size(); }
  // The work of one pass over everything.
  std::size_t extent() const { return size() + needs.item_count() + uses.item_count(); }

  // Sets the height of each node's step, and returns the largest. `order` must not be empty.
  Bytes measure(const Order& order, IdVector<NodeId, Bytes>& heights) const;

  Bytes start = 0;
  Bytes end = 0;  // Live after the last step.
  IdVector<NodeId, Bytes> allocates;
  IdVector<HoldId, Bytes> holds;
  Rows<NodeId, HoldId> uses;  // Without repeats, as are the other rows.
  Rows<HoldId, NodeId> users;
  Rows<NodeId, NodeId> needs;
  Rows<NodeId, NodeId> needed_by;
};

// What is known so far. The searches narrow it from both sides.
struct Bounds {
  Order order;
  Bytes upper = kUnbounded;  // The peak of `order`.
  Bytes lower = 0;

  bool met() const { return lower >= upper; }
  void offer(const Order& other, Bytes peak) {
    if (peak >= upper) return;
    order = other;
    upper = peak;
  }
};

// Whether `order` is a permutation that honours every `reads` and `after` edge.
bool honours_every_edge(const Graph& graph, const Order& order);

}  // namespace peakfuzz::schedule::oracle
