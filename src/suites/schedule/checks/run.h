// What the checks look at: one method's answer about one graph.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/engine/failure.h"
#include "src/graph/answer.h"
#include "src/graph/graph.h"
#include "src/graph/schedule.h"
#include "src/oracle/edges.h"
#include "src/oracle/oracle.h"

namespace peakfuzz {

enum class Check : std::uint8_t {
  kPermutation,
  kDependency,
  kOrdering,
  kCollectiveOrder,
  kRankDivergence,
  kDrift,
  kPrediction,
  kBudget,
  kPipelineBudget,
  kEstimate,
  kParity,
  kMetamorphic,
  kCost,
  kCrash,
  kTimeout,
};

struct CheckInfo {
  std::string_view name;
  std::string_view summary;
};

inline constexpr std::array<CheckInfo, 15> kChecks = {{
    {"permutation", "a node is lost or repeated"},
    {"dependency", "a node runs before something that it reads"},
    {"ordering", "an `after` edge that guards a value is broken, at the end or after any move"},
    {"collective-order", "chained collectives change their order (a hazard, where a setting allows it)"},
    {"rank-divergence",
     "with --ranks: ranks issue a group's collectives in different orders, or deadlock across groups"},
    {"drift", "after a move, the tracked memory differs from a full re-estimation at some step"},
    {"prediction", "the peak predicted for a move's steps differs from their re-estimated peak"},
    {"budget", "the peak ends above what the method promises"},
    {"pipeline-budget", "each method keeps its budget, but together they pass the largest (a hazard)"},
    {"estimate", "an estimator's peak or timeline differs from the oracle's"},
    {"parity", "the order differs from the native one, and no other check says why (a hazard)"},
    {"metamorphic", "renaming, scaling all sizes or running again changes the order"},
    {"cost", "the method's counted steps grow much faster than its graph (a hazard, unless it promises otherwise)"},
    {"crash", "the method raises, or its worker dies, on a valid case"},
    {"timeout", "the method hangs on a valid case"},
}};

constexpr std::string_view name_of(Check check) { return kChecks[index_of(check)].name; }

// How often each check was applied.
using CheckCounts = std::array<std::uint64_t, kChecks.size()>;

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
  void applied(Check check) { ++counts[index_of(check)]; }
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
// Checks the budget too, since a broken one is traced to the move that broke it.
void check_moves(Run& run);
void check_estimates(Run& run);
// Returns whether no node of a fused kernel needs another node of it.
bool check_fusion(Run& run);

}  // namespace peakfuzz
