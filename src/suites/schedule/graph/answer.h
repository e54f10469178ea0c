// What is asked of a target about a graph, and what it claims in return. Nothing in an answer is trusted.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/target_error.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// Stands for the estimators wherever a method is named.
inline constexpr std::string_view kEstimateMethod = "estimate";

struct Request {
  const Graph* graph = nullptr;
  const Settings* settings = nullptr;
  std::string_view method;
  const Order* order = nullptr;     // Estimates only. Null means the starting order.
  std::span<const Window> windows;  // Estimates only.
  bool explain = false;             // Asks for notes, whatever they cost.
  bool cover = false;               // Asks for the branches taken.
  bool count = false;               // Asks for the order and `work` alone.
  bool order_only = false;          // Nobody will look at the moves, so a target need not keep them.
};

// An iterative pass's own account of its moves, each as the steps that it changed.
class MoveLog {
 public:
  struct Move {
    std::size_t from = 0;  // The step at which `order` and `timeline` start.
    std::span<const NodeId> order;
    std::span<const Step> timeline;
    bool taken = true;    // False for a preview that was declined.
    bool tracked = true;  // False if the target keeps no timeline.
    std::optional<Bytes> predicted;
    NodeId candidate = kNoNode;  // The node that the group passed, if the target says so.
  };

  void add(const Move& move) {
    nodes_.insert(nodes_.end(), move.order.begin(), move.order.end());
    steps_.insert(steps_.end(), move.timeline.begin(), move.timeline.end());
    entries_.push_back({nodes_.size(), steps_.size(), move.predicted.value_or(0), static_cast<std::uint32_t>(move.from),
                        move.candidate, move.taken, move.tracked, move.predicted.has_value()});
  }
  Move operator[](std::size_t i) const {
    const Entry& entry = entries_[i];
    const Entry before = i == 0 ? Entry{} : entries_[i - 1];
    return {.from = entry.from,
            .order = std::span(nodes_).first(entry.nodes_end).subspan(before.nodes_end),
            .timeline = std::span(steps_).first(entry.steps_end).subspan(before.steps_end),
            .taken = entry.taken,
            .tracked = entry.tracked,
            .predicted = entry.predicts ? std::optional(entry.predicted) : std::nullopt,
            .candidate = entry.candidate};
  }
  std::size_t size() const { return entries_.size(); }
  void clear() {
    entries_.clear();
    nodes_.clear();
    steps_.clear();
  }

 private:
  // Smaller than a Move, since a large graph has millions.
  struct Entry {
    std::size_t nodes_end;
    std::size_t steps_end;
    Bytes predicted;
    std::uint32_t from;
    NodeId candidate;
    bool taken;
    bool tracked;
    bool predicts;
  };
  std::vector<Entry> entries_;
  Order nodes_;
  Timeline steps_;
};

// One estimator's figures, as far as it has them.
struct Estimate {
  std::string name;
  std::optional<Bytes> peak;
  std::optional<Timeline> timeline;
  std::optional<std::vector<Bytes>> steps;    // After allocating.
  std::optional<std::vector<Bytes>> windows;  // The peak of each of the request's windows.
};

// The target showed a broken copy of the graph to one of its own validators.
struct Validation {
  std::string validator;
  std::string given;
  bool rejected = false;
};

struct Answer {
  std::optional<TargetError> error;
  Order order;                // A name that the graph lacks is kNoNode.
  std::optional<Bytes> peak;  // Of `order`.
  Timeline start;             // The tracked timeline before the first move. Empty if unknown.
  MoveLog moves;
  // The next two are from a method that builds its order step by step, and not by moves.
  Timeline timeline;                  // What it tracked along `order`. Empty if unknown.
  std::optional<Bytes> baseline;      // What it took for the starting peak.
  std::vector<Window> fused;          // Each is steps of `order` that run as one kernel.
  std::optional<std::uint64_t> work;  // The steps that it took, in a unit of the target's own.
  std::vector<Estimate> estimates;
  std::vector<Validation> validations;
  std::vector<std::string> notes;
  std::optional<bool> debug_check_notices;  // Whether the target's own recompute check fires on this case.
  std::vector<std::uint32_t> covered;

  // Keeps the capacity, for the next case.
  void clear() {
    error.reset();
    order.clear();
    peak.reset();
    start.clear();
    moves.clear();
    timeline.clear();
    baseline.reset();
    fused.clear();
    work.reset();
    estimates.clear();
    validations.clear();
    notes.clear();
    debug_check_notices.reset();
    covered.clear();
  }
};

}  // namespace peakfuzz::schedule
