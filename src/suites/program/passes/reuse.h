// Gives the storage of dead buffers to later ones, where that leaves the peak as it is.
#pragma once

#include <cstddef>
#include <vector>

#include "src/suites/program/ir/compiled.h"
#include "src/suites/program/ir/program.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::program {

// A line of one function before planning. Each tensor's Name has the tensor's number.
struct PlannedLine {
  Line line;
  std::size_t step = 0;
  bool owns_storage = false;  // For a free: neither a view nor an input of the program.
};

// The planner's running estimate, and its rule for what fits where.
class ReusePolicy {
 public:
  virtual ~ReusePolicy() = default;

  virtual bool fits(const Type& dead, const Type& wanted) const { return dead == wanted; }
  virtual Bytes peak_between(const std::vector<Bytes>& steps, schedule::Window gap) const;
  virtual bool affordable(Bytes peak_in_gap, Bytes held, Bytes peak) const { return peak_in_gap + held <= peak; }
  virtual void hold(std::vector<Bytes>& steps, schedule::Window gap, Bytes held) const;
};

// Drops the allocations and frees at the end, back to the last one for a name that the function returns.
void drop_trailing_lines(std::vector<PlannedLine>& lines, const std::vector<Name>& returns);

// An allocation takes the latest dead buffer that fits. `estimate` is the memory of each step of the whole schedule,
// and gains what each reuse holds. All functions must share it, since a buffer may be held across a partition's call.
std::vector<Line> memory_plan_reuse(const Program& program, std::vector<PlannedLine> lines,
                                    std::vector<Bytes>& estimate, const ReusePolicy& policy);

}  // namespace peakfuzz::program
