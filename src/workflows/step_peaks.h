// Puts the peak of a whole step together from what was measured of each graph.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "src/engine/evidence.h"

namespace peakfuzz {

// One call of a graph, without its inputs.
struct CallMemory {
  std::int64_t forward = 0;   // The peak until it returns.
  std::int64_t kept = 0;      // Its results, and what it saves for its backward.
  std::int64_t backward = 0;  // The peak from then on.
  EVIDENCE_FIELDS(forward, kept, backward)

  std::int64_t peak() const { return std::max(forward, backward); }
};

struct StepPart {
  CallMemory memory;
  bool trains = false;
  std::int64_t gradients = 0;  // Of its weights, which stay until the step ends.
};

// A graph runs on top of what the earlier ones keep, and its backward also on top of the later ones' gradients.
inline std::int64_t step_peak(std::span<const StepPart> parts) {
  std::int64_t gradients = 0;
  for (const StepPart& part : parts) gradients += part.trains ? part.gradients : 0;
  std::int64_t kept = 0;
  std::int64_t peak = 0;
  for (const StepPart& part : parts) {
    peak = std::max(peak, kept + part.memory.forward);
    if (!part.trains) continue;
    gradients -= part.gradients;
    peak = std::max(peak, kept + gradients + part.memory.backward);
    kept += part.memory.kept;
  }
  return peak;
}

}  // namespace peakfuzz
