// Which operation must wait for which, and how long each tensor is needed.
#pragma once

#include <vector>

#include "src/base/ids.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

// A tensor under the name that it has after a write.
struct Version {
  TensorId tensor;
  TensorId base;  // The tensor that owns its storage.
  OpId writer;    // The last operation to write that storage. None before the first.
};

struct Needs {
  std::vector<Version> reads;      // Its arguments, and for a wait what its all-gather reads.
  std::vector<OpId> readers;       // Those that read what it overwrites.
  std::vector<OpId> size_sources;  // Those whose data decides the size of a result.
};

struct Dependencies {
  IdVector<OpId, Needs> needs;
  IdVector<TensorId, OpId> producer;  // None for an input.
  std::vector<Version> kept;          // What the caller sees at the end: the outputs, and the inputs that are written.

  // The operations whose results or writes it takes.
  std::vector<OpId> suppliers(OpId operation) const;
};

Dependencies analyze(const Program& program);

// In source order, without those that change nothing the caller sees. Collectives and waits always stay.
std::vector<OpId> live_operations(const Program& program, const Dependencies& dependencies);

// For each step of `order`, the tensors that nothing needs afterwards. A view keeps its base alive.
std::vector<std::vector<TensorId>> last_uses(const Program& program, const Dependencies& dependencies,
                                             const std::vector<OpId>& order);

}  // namespace peakfuzz::program
