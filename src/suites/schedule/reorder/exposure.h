// How much of a collective's running time no compute hides, by PyTorch's reckoning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

struct Overlap {
  double communication_ns = 0;
  double compute_ns = 0;

  // With `lost_ns` less compute than now.
  double exposed_ns(double lost_ns = 0) const { return std::max(0.0, communication_ns - compute_ns + lost_ns); }
  // Whether the compute outlasts the communication by more than the share `extra` of it.
  bool hidden(double extra) const { return communication_ns - compute_ns < -extra * communication_ns; }
};

// Follows `order` as it changes. The graph and the order must outlive it.
class Exposure {
 public:
  Exposure(const Graph& graph, const Settings& settings, const Order& order);

  // Scaled by the settings.
  double runtime_ns(NodeId node) const;
  // From the collective in `step` to its first reader.
  Overlap of_collective(std::size_t step) const;
  // From the wait in `step` back to its collective.
  Overlap of_wait(std::size_t step) const;

 private:
  bool reads_from(NodeId reader, NodeId producer) const;

  const Graph& graph_;
  const Order& order_;
  double collective_scale_;
  double compute_scale_;
};

// Weighs taking `runtime_ns` of compute from each of `others` to hide more of `own`. If no more is exposed in total,
// books the loss to `others` and returns true.
bool trade_compute(const Overlap& own, std::vector<Overlap>& others, double runtime_ns);

}  // namespace peakfuzz::schedule
