// What PyTorch's own check logs, as PASS_ITERATIVE_RECOMPUTE_ERROR, when its tracked memory goes wrong after a move.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/intake/imported.h"
#include "src/suites/schedule/intake/scan.h"
#include "src/suites/schedule/intake/shapes.h"

namespace peakfuzz::schedule::intake {

inline constexpr std::string_view kDriftSuffix = "_ITERATIVE_RECOMPUTE_ERROR";

struct Drift {
  struct Row {
    std::string node;
    Step tracked;
    Step estimated;
  };

  std::string method;
  std::string source;
  std::string complaint;  // In PyTorch's words.
  std::string candidate;
  std::vector<std::string> group;  // The nodes that changed places with the candidate.
  Bytes tracked_peak = 0;
  Bytes estimated_peak = 0;
  std::vector<Row> rows;  // After the move: every step if `has_all_steps`, else the nodes that moved.
  bool has_all_steps = false;
  std::size_t later = 0;  // Further complaints about this graph, which may only repeat the error.

  std::optional<Imported> before_move;
  std::string why_no_graph;

  std::string headline() const;
  std::string report() const;
};

// Reads as much as there is of a report that is cut short. Throws InputError if it does not even name the move.
Drift parse_drift(const Passage& passage, std::string_view method, const Hints& hints, const std::string& name);

}  // namespace peakfuzz::schedule::intake
