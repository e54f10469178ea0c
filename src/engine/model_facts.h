// What `diagnose` tells of a user's model beside its findings. A summary holds these under "graphs".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/evidence.h"

namespace peakfuzz {

struct NamedBytes {
  std::string name;
  std::int64_t bytes = 0;
  EVIDENCE_FIELDS(name, bytes)
};

struct CollectiveFacts {
  std::string op;
  std::string group;
  std::string origin;
  OrNull<std::int64_t> bytes;          // Null for a dynamic size.
  OrNull<std::int64_t> nodes_between;  // Its start and its wait.
  EVIDENCE_FIELDS(op, group, origin, bytes, nodes_between)
};

// One graph that the scheduler was given.
struct CompileFacts {
  std::string folder;
  std::int64_t rank = 0;
  std::int64_t frame = 0;
  std::int64_t recompile = 0;
  std::string phase;
  std::vector<NamedBytes> estimates;  // The peak after each stage, in their order.
  OrNull<NamedBytes> largest_rise;    // The stage that raised it most, and by how much.
  std::vector<NamedBytes> alive;      // At the peak of the final order, by module, the largest first.
  std::vector<CollectiveFacts> collectives;
  EVIDENCE_FIELDS(folder, rank, frame, recompile, phase, estimates, largest_rise, alive, collectives)
};

// The peaks leave out the inputs.
struct MeasuredPeaks {
  std::int64_t inputs = 0;
  std::int64_t eager = 0;
  std::int64_t compiled = 0;
  EVIDENCE_FIELDS(inputs, eager, compiled)
};

// One graph that Dynamo traced.
struct GraphFacts {
  std::string name;
  std::string source;
  std::int64_t operations = 0;
  bool trains = false;
  std::string verdict;
  OrNull<MeasuredPeaks> memory;
  std::vector<CompileFacts> compiles;
  EVIDENCE_FIELDS(name, source, operations, trains, verdict, memory, compiles)
};

// One rank's peak over a step that calls each of its graphs in turn, and then their backwards in reverse.
struct StepPeaks {
  std::int64_t rank = 0;
  std::int64_t eager = 0;
  std::int64_t compiled = 0;
  EVIDENCE_FIELDS(rank, eager, compiled)
};

struct ModelFacts {
  std::vector<GraphFacts> graphs;
  std::vector<StepPeaks> steps;
  EVIDENCE_FIELDS(graphs, steps)
};

}  // namespace peakfuzz
