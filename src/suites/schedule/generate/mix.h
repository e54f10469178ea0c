// Swarm testing: each case switches a random subset of features off, and has the rest at a strength of its own. A fault
// that one feature hides then shows in the cases without it.
#pragma once

#include <array>
#include <cstdint>

#include "src/base/random.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// Draws the sizes of one case.
class Sizes {
 public:
  explicit Sizes(Random& random);
  Bytes draw(Random& random) const;

 private:
  enum class Style : std::uint8_t { kTies, kSmall, kNearEqual, kTensors, kWide };
  Style style_;
  std::array<Bytes, 3> palette_{};
  unsigned zeros_;  // In percent, as is the next.
  unsigned outliers_;
};

// Each number is a chance in percent.
struct Mix {
  explicit Mix(Random& random);

  Sizes sizes;
  unsigned gemm;
  unsigned collective;
  unsigned synchronous;  // Of collectives, as are the next three.
  unsigned in_place;
  unsigned other_group;
  unsigned chained_through_wait;
  unsigned prompt_wait;  // That a pending wait comes after any one operation.
  unsigned tuple;
  unsigned mutation;
  unsigned extra_output;
  unsigned side_input;   // That an operation, or a coalesced collective, reads one more input.
  unsigned fresh_input;  // That such an input is new. When few are, many nodes share them.
  unsigned freeable;
  unsigned returned;
  unsigned timed;
  bool origins;

  // Shapes that are valid, but that Inductor never emits. All are 0 in half of the cases.
  unsigned stray_kind = 0;
  unsigned bare_wait = 0;  // Does not read its collective's input.
  unsigned missing_edge = 0;
  unsigned edits = 0;  // A count of mutations of the finished graph.
};

double random_runtime(Random& random);
// At least one byte of `whole`, which has two or more, and not all.
Bytes random_part(Bytes whole, Random& random);
// A value that matters for this graph.
double random_value(Setting setting, const Graph& graph, Random& random);
Settings random_settings(const Graph& graph, Random& random);
// Sets the budgets to 0. A wrong prediction only does harm near the memory limit, and this puts the limit at the peak.
void leave_no_slack(Settings& settings);

}  // namespace peakfuzz::schedule
