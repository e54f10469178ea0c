// The evidence of the `program` suite's checks. A failure has one or more of these parts. Tensors go by their names,
// and operations by their positions in the program.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "src/base/bytes.h"
#include "src/engine/evidence.h"

namespace peakfuzz::program {

// wrong-value, unbound-name and permutation: the line of compiled code that went wrong.
struct LineEvidence {
  std::size_t function, line;
  std::optional<std::string> name, tensor;
  std::optional<std::size_t> writer, reader;
  EVIDENCE_FIELDS(function, line, name, tensor, writer, reader)
};

// ordering.
struct EdgeEvidence {
  std::size_t earlier, later;
  std::string tensor;
  EVIDENCE_FIELDS(earlier, later, tensor)
};

struct PartitionEvidence {
  std::size_t operation;
  bool inside;
  std::optional<std::string> constant;  // The one that its partition's signature lacks.
  EVIDENCE_FIELDS(operation, inside, constant)
};

struct BudgetEvidence {
  Bytes peak_before, peak_after;
  double budget;
  EVIDENCE_FIELDS(peak_before, peak_after, budget)
};

// drift and prediction: the tensor that reuses storage, and the steps in which that is freed and needed again.
struct ReuseEvidence {
  std::string tensor;
  std::size_t freed, needed;
  EVIDENCE_FIELDS(tensor, freed, needed)
};

struct DriftEvidence {
  std::vector<Bytes> tracked, expected;
  EVIDENCE_FIELDS(tracked, expected)
};

struct PredictionEvidence {
  Bytes predicted, expected;
  EVIDENCE_FIELDS(predicted, expected)
};

struct ReusePeakEvidence {
  Bytes peak, peak_without_reuse;
  EVIDENCE_FIELDS(peak, peak_without_reuse)
};

struct EstimateEvidence {
  Bytes estimated, held;
  EVIDENCE_FIELDS(estimated, held)
};

// reuse-peak and estimate.
struct HeldEvidence {
  std::vector<std::string> held_at_peak;
  EVIDENCE_FIELDS(held_at_peak)
};

struct LeakEvidence {
  std::string tensor;
  std::size_t last_user;
  EVIDENCE_FIELDS(tensor, last_user)
};

}  // namespace peakfuzz::program
