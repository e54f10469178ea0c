// Splits a schedule into partitions that a CUDA graph can hold, and the operations between them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::program {

// Why the operation must stay out of every partition. Empty if it need not.
std::string_view should_partition(const Program& program, OpId operation, const Config& config);

// Whether each node stays out.
using Marks = IdVector<schedule::NodeId, char>;

// Takes every ready marked node, then every ready unmarked one, and so on. It falls back on the starting order unless
// the peak stays below `budget` times the starting one.
schedule::Order reorder_for_minimizing_partition(const schedule::Plan& plan, const Marks& marks, double budget);
// Marked nodes that need no other go first, and those that no other needs go last.
schedule::Order reorder_for_partition_with_simple_dependency(const schedule::Plan& plan, const Marks& marks);

// A schedule, with the tensors that die in each step.
struct Steps {
  std::vector<OpId> order;
  std::vector<std::vector<TensorId>> last_uses;
};

struct Signature {
  std::vector<TensorId> inputs;
  std::vector<TensorId> freed;  // The inputs that the partition takes over.
  std::vector<TensorId> outputs;
  std::vector<TensorId> constants;
  std::vector<std::string> symbols;
};

Signature partition_signature(const Program& program, const Steps& steps, schedule::Window partition);

}  // namespace peakfuzz::program
