// The evidence of the `schedule` suite's checks. A failure has one or more of these parts. Nodes go by their names.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/engine/evidence.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule {

using NodeNames = std::vector<std::string>;
using StepFigures = std::vector<std::array<Bytes, 2>>;  // After allocating, and after freeing.
using StepRange = std::array<std::size_t, 2>;           // The first step and the last.

inline StepFigures figures_of(std::span<const Step> timeline) {
  StepFigures figures;
  figures.reserve(timeline.size());
  for (const Step& step : timeline) figures.push_back({step.after_alloc, step.after_free});
  return figures;
}
inline StepRange range_of(Window window) { return {window.first, window.last}; }

// The order in which a check failed, and the number of the move that gave it, unless it is the final one.
struct OrderEvidence {
  NodeNames order;
  std::optional<std::size_t> move;
  EVIDENCE_FIELDS(order, move)
};

// dependency, ordering and collective-order.
struct EdgeEvidence {
  std::string earlier, later;
  std::optional<std::string> buffer;
  std::optional<bool> may_change_a_value;  // False if only the order of communication is at stake.
  EVIDENCE_FIELDS(earlier, later, buffer, may_change_a_value)
};

// The oracle's timeline of the order, with what the target claimed about it.
struct TimelineEvidence {
  StepFigures true_timeline;
  std::optional<StepFigures> timeline;
  std::optional<std::vector<Bytes>> steps;
  std::optional<StepRange> window;
  EVIDENCE_FIELDS(true_timeline, timeline, steps, window)
};

// drift and estimate: the first figure that is wrong.
struct FigureEvidence {
  Bytes got, expected;
  std::optional<std::size_t> step;
  std::optional<std::string> estimator;
  EVIDENCE_FIELDS(got, expected, step, estimator)
};

// drift and prediction: the move in which `group` passes `candidate`.
struct MoveEvidence {
  struct LastUser {
    std::string buffer, at_start, before, after;
    EVIDENCE_FIELDS(buffer, at_start, before, after)
  };
  bool taken;
  OrNull<std::string> candidate;
  NodeNames group, order_before;
  Bytes peak_before, peak_after;
  std::vector<LastUser> last_users;  // Only those that have changed.
  EVIDENCE_FIELDS(taken, candidate, group, order_before, peak_before, peak_after, last_users)
};

struct PredictionEvidence {
  Bytes predicted, expected;
  EVIDENCE_FIELDS(predicted, expected)
};

struct UnreportedMovesEvidence {
  NodeNames order_after_moves;
  EVIDENCE_FIELDS(order_after_moves)
};

// budget and pipeline-budget.
struct BudgetEvidence {
  struct Stage {
    std::string method;
    Bytes peak;
    EVIDENCE_FIELDS(method, peak)
  };
  double budget;
  Bytes peak_before, allowed, peak_after;
  std::optional<std::vector<StepRange>> fused;
  std::optional<std::vector<Stage>> stages;
  EVIDENCE_FIELDS(budget, peak_before, allowed, peak_after, fused, stages)
};

// estimate: a validator accepts the broken graph that `given` describes.
struct ValidatorEvidence {
  std::string validator, given;
  EVIDENCE_FIELDS(validator, given)
};

struct ParityEvidence {
  NodeNames expected_order;
  Bytes peak, expected_peak;
  EVIDENCE_FIELDS(expected_order, peak, expected_peak)
};

// metamorphic.
struct VariantEvidence {
  std::string variant;
  NodeNames other_order;
  Json other_graph, other_settings;
  EVIDENCE_FIELDS(variant, other_order, other_graph, other_settings)
};

// rank-divergence. Each pair has the first rank's value, and then the other's.
struct RankEvidence {
  struct Difference {
    std::string name, figure;
    std::array<Json, 2> values;
    EVIDENCE_FIELDS(name, figure, values)
  };
  std::string type;
  std::array<std::size_t, 2> ranks;
  std::array<std::string, 2> at;
  NodeNames order, other_order;
  std::vector<Difference> differences;
  std::optional<bool> allowed_by_a_setting;
  EVIDENCE_FIELDS(type, ranks, at, order, other_order, differences, allowed_by_a_setting)
};

// cost, and a crash that takes a long chain: the method ran on this many copies of the case.
struct CopiesEvidence {
  struct Point {
    std::size_t copies, nodes, steps;
    EVIDENCE_FIELDS(copies, nodes, steps)
  };
  std::size_t copies;
  std::optional<std::vector<Point>> growth;
  std::optional<double> steep;
  EVIDENCE_FIELDS(copies, growth, steep)
};

// The target's own account of the moves around a failure, for a page to step through.
struct MoveHistory {
  struct Move {
    std::size_t move;
    bool taken;
    NodeNames order;
    std::optional<std::string> candidate;
    std::optional<StepRange> window;
    std::optional<StepFigures> timeline;
    std::optional<Bytes> predicted;
    EVIDENCE_FIELDS(move, taken, order, candidate, window, timeline, predicted)
  };
  std::size_t total;
  std::vector<Move> moves;
  std::optional<StepFigures> start;
  EVIDENCE_FIELDS(total, moves, start)
};

// These take more runs of the target, so they are only gathered for a finding's report.
struct ReportEvidence {
  std::optional<bool> debug_check_notices;
  std::optional<MoveHistory> history;
  std::optional<std::vector<Json>> prevented_by;  // Changes of settings, each of which keeps the ranks in step.
  EVIDENCE_FIELDS(debug_check_notices, history, prevented_by)
};

}  // namespace peakfuzz::schedule
