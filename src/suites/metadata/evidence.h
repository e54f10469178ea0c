// The evidence of the `metadata` suite's checks. `node` is a node's name in the case, and `fx_node` the worker's for
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/engine/evidence.h"

namespace peakfuzz::metadata {

// The round of edits whose update left stale metadata, or raised.
struct RoundEvidence {
  std::size_t round;
  EVIDENCE_FIELDS(round)
};

struct StaleEvidence {
  struct Row {
    std::string node, kept, full;
    OrNull<bool> recomputed;
    EVIDENCE_FIELDS(node, kept, full, recomputed)
  };
  std::string node, fx_node, aspect;
  std::vector<Row> stale;
  OrNull<std::size_t> recomputed;  // How many nodes the update computed, if the target says.
  std::size_t needed;
  EVIDENCE_FIELDS(node, fx_node, aspect, stale, recomputed, needed)
};

struct ParityEvidence {
  struct Layout {
    std::string dtype, device;
    std::vector<std::int64_t> shape, strides;
    std::int64_t offset;
    std::string fx_storage;  // The first node that holds its storage.
    EVIDENCE_FIELDS(dtype, device, shape, strides, offset, fx_storage)
  };
  std::string node, fx_node;
  std::vector<Layout> found, expected;
  EVIDENCE_FIELDS(node, fx_node, found, expected)
};

struct QueryEvidence {
  std::string node;
  Json question;  // As the worker was asked it.
  std::int64_t answer, expected;
  EVIDENCE_FIELDS(node, question, answer, expected)
};

}  // namespace peakfuzz::metadata
