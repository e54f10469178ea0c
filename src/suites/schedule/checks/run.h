// What the checks look at: one method's answer about one graph.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/engine/check.h"
#include "src/engine/failure.h"
#include "src/suites/schedule/checks/evidence.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/oracle/oracle.h"

namespace peakfuzz::schedule {

inline constexpr auto kChecks = std::to_array<CheckInfo>({
    {"permutation", Harm::kWrongValue, "a node is lost or repeated", true},
    {"dependency", Harm::kWrongValue, "a node runs before something that it reads", true},
    {"ordering", Harm::kWrongValue, "an `after` edge that guards a value is broken, at the end or after any move"},
    {"collective-order", Harm::kHang, "chained collectives change their order (a hazard, where a setting allows it)"},
    {"rank-divergence", Harm::kHang,
     "with --ranks: ranks issue a group's collectives in different orders, or deadlock across groups"},
    {"drift", Harm::kBookkeeping, "after a move, the tracked memory differs from a full re-estimation at some step"},
    {"prediction", Harm::kBookkeeping, "the peak predicted for a move's steps differs from their re-estimated peak"},
    {"budget", Harm::kMemory, "the peak ends above what the method promises"},
    {"pipeline-budget", Harm::kMemory, "each method keeps its budget, but together they pass the largest (a hazard)"},
    {"estimate", Harm::kBookkeeping, "an estimator's peak or timeline differs from the oracle's"},
    {"parity", Harm::kOther, "the order differs from the native one, and no other check says why (a hazard)"},
    {"metamorphic", Harm::kOther, "renaming, scaling all sizes or running again changes the order"},
    {"cost", Harm::kOther,
     "the method's counted steps grow much faster than its graph (a hazard, unless it promises otherwise)"},
    kCrashCheck,
    kTimeoutCheck,
});
using Check = CheckIn<kChecks>;
using CheckCounts = CheckCountsIn<kChecks>;

// The oracle's view of a graph, shared by all runs on it.
struct Truth {
  explicit Truth(const Graph& judged)
      : graph(judged), memory(judged), edges(oracle::edges(judged)), start(memory.timeline(starting_order(judged))) {}

  const Graph& graph;
  oracle::Memory memory;
  std::vector<oracle::Edge> edges;
  Timeline start;
};

struct Run {
  Truth& truth;
  const Request& request;
  const Answer& answer;
  Promises promises;
  CheckCounts& counts;
  std::vector<Failure> failures;
  bool misled = false;        // Wrong bookkeeping may have made it take or decline a move.
  std::optional<Bytes> peak;  // Of its order, once that has been held against a budget.

  const Graph& graph() const { return truth.graph; }
  void applied(Check check) { counts.count(check); }
  // Null unless that check has failed.
  const Failure* failed(Check check) const;
  Failure& fail(Check check, std::string symptom, std::string headline, Json evidence);
  // The name of a node, fit for a sentence.
  std::string name(NodeId node) const;
};

constexpr std::string_view high_or_low(Bytes got, Bytes expected) { return got > expected ? "high" : "low"; }

// Applies every check that one answer allows. The failures have only the conditions of the failing moment so far.
void check_run(Run& run);

// Its parts. A `move` counts from 1 among the answer's moves, and 0 means the final order.

// Returns whether `order` is a permutation that keeps every read, without which its memory means nothing.
bool check_order(Run& run, const Order& order, std::size_t move);
// The same for a final order, outside any campaign. Returns why it can't run, or nothing if it can.
std::optional<Failure> why_order_cannot_run(const Request& request, const Answer& answer);
// Checks the budget too, since a broken one is traced to the move that broke it.
void check_moves(Run& run);
void check_estimates(Run& run);
// Returns whether no node of a fused kernel needs another node of it.
bool check_fusion(Run& run);

}  // namespace peakfuzz::schedule
