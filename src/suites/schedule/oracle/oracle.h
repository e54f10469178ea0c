// The truth about a schedule, worked out the plain way. It shares nothing with what it judges but the graph's type.
//
// A step allocates its outputs, runs, and then frees each buffer whose last reader it is. Reading a name that mutates
// a buffer reads that buffer too, unless it is an input. A buffer with no reader dies in its own step, and a returned
// one never does. Freeable inputs that something reads are live from the start.
#pragma once

#include <span>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule::oracle {

// Not for use by two threads at once. The graph must outlive it.
class Memory {
 public:
  explicit Memory(const Graph& graph);

  // `order` must be a permutation. The result holds until the next call of this or of peak().
  const Timeline& timeline(const Order& order);
  // The same, in the time that the window's nodes take. `order` must keep every read, and differ only within `moved`
  // from the order of the last call, which was to this or to timeline().
  const Timeline& timeline_after_move(const Order& order, Window moved);
  Bytes peak(const Order& order);
  // For each buffer that has bytes to free, the node in whose step it dies. None for the others.
  IdVector<BufferId, NodeId> last_users(const Order& order);
  Bytes live_inputs() const { return live_inputs_; }

 private:
  void find_last_steps(const Order& order);
  void add_up(const Order& order, std::size_t first, std::size_t end);

  const Graph& graph_;
  IdVector<BufferId, Bytes> allocated_;
  IdVector<BufferId, Bytes> freed_;
  Bytes live_inputs_ = 0;
  IdVector<BufferId, std::size_t> last_step_;
  Timeline timeline_;
};

Bytes highest(std::span<const Step> steps);

// The highest peak that keeps a promise to rise by no more than `share` above `start`.
Bytes allowance(Bytes start, double share);

}  // namespace peakfuzz::schedule::oracle
