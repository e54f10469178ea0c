// Sinks each wait in turn, from the last, one candidate at a time. A candidate that reads from the group joins it.
#include <algorithm>
#include <optional>

#include "src/base/ids.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/exposure.h"
#include "src/suites/schedule/reorder/guards.h"
#include "src/suites/schedule/reorder/pass.h"

namespace peakfuzz::schedule {
namespace {

class Sinker {
 public:
  explicit Sinker(const PassInput& input)
      : graph_(input.plan.graph),
        settings_(input.settings),
        tracker_(input.tracker),
        order_(tracker_.order()),
        exposure_(graph_, settings_, order_),
        timed_(settings_.on(Setting::kSinkUsesRuntimes)),
        peak_(peak_of(tracker_.timeline())),
        grouped_with_(graph_.node_count(), kNoNode) {}

  Stop sink(std::size_t step) {
    stop_ = {.node = order_[step]};
    group_ = {step, step};
    group_collectives_.clear();
    group_runtime_ns_ = 0;
    grouped_with_[stop_.node] = stop_.node;
    if (timed_) own_ = exposure_.of_wait(step);
    while (group_.last + 1 < order_.size()) {
      const NodeId candidate = order_[group_.last + 1];
      if (const std::optional<StopReason> reason = advance(candidate)) {
        stop_.reason = *reason;
        stop_.blocker = candidate;
        break;
      }
    }
    return stop_;
  }

 private:
  // Takes the candidate along or passes it, unless there is a reason to stop.
  std::optional<StopReason> advance(NodeId candidate) {
    const Kind kind = graph_[candidate].kind;
    if (timed_ && own_.hidden(settings_[Setting::kSinkExtraOverlap])) return StopReason::kHidden;
    if (kind == Kind::kCollective && !settings_.on(Setting::kSinkPassesCollectives)) {
      return StopReason::kOtherCommunication;
    }
    const bool reads_group = std::ranges::any_of(graph_.reads(candidate), [&](BufferId b) { return from_group(b); });
    const bool both_collective = is_collective(kind) && !group_collectives_.empty();
    if (reads_group || both_collective) {
      if (kind == Kind::kCompute || (timed_ && (kind == Kind::kGemm || kind == Kind::kSyncCollective))) {
        take_along(candidate);
        return std::nullopt;
      }
      if (reads_group) return StopReason::kDependency;
      if (!settings_.on(Setting::kSinkUnsafe)) return StopReason::kCollectiveOrder;
    }
    for (const BufferId after : graph_.after(candidate)) {
      if (from_group(after) && guards_value(graph_, graph_[after].producer, candidate)) return StopReason::kValueGuard;
    }
    if (timed_ && !passing_pays(candidate)) return StopReason::kWouldExpose;

    const Preview& preview = tracker_.preview({{group_.first, group_.last + 1}, Direction::kSink});
    if (exceeds_budget(preview.peak, peak_, settings_[Setting::kSinkBudget])) return StopReason::kBudget;
    tracker_.commit(preview);
    ++group_.first;
    ++group_.last;
    ++stop_.moves;
    if (timed_) own_ = exposure_.of_wait(group_.first);
    return std::nullopt;
  }

  bool from_group(BufferId buffer) const {
    return !graph_[buffer].is_input() && grouped_with_[graph_[buffer].producer] == stop_.node;
  }

  void take_along(NodeId candidate) {
    ++group_.last;
    ++stop_.grouped;
    grouped_with_[candidate] = stop_.node;
    if (graph_[candidate].kind != Kind::kSyncCollective) return;
    group_collectives_.push_back(exposure_.of_collective(group_.last));
    group_runtime_ns_ += exposure_.runtime_ns(candidate);
  }

  // Whether the move is worth the overlap that a passed wait, or the group's collectives, would lose.
  bool passing_pays(NodeId candidate) {
    const Kind kind = graph_[candidate].kind;
    if (kind == Kind::kWait && group_runtime_ns_ > 0) {
      const Overlap passed = exposure_.of_wait(group_.last + 1);
      if (passed.exposed_ns(group_runtime_ns_) > passed.exposed_ns()) return false;
    }
    return kind == Kind::kCollective || trade_compute(own_, group_collectives_, exposure_.runtime_ns(candidate));
  }

  const Graph& graph_;
  const Settings& settings_;
  Tracker& tracker_;
  const Order& order_;
  Exposure exposure_;
  bool timed_;
  Bytes peak_;
  IdVector<NodeId, NodeId> grouped_with_;  // The wait whose group the node last joined.

  Stop stop_;
  Window group_;  // The wait is its first step.
  Overlap own_;
  std::vector<Overlap> group_collectives_;  // All are synchronous.
  double group_runtime_ns_ = 0;
};

}  // namespace

Schedule sink_waits_iterative(const PassInput& input) {
  input.tracker.start(input.plan);
  if (!input.plan.has(Kind::kWait)) return {input.tracker.order()};
  Sinker sinker(input);
  std::vector<Stop> stops;
  // Sinking disturbs only later steps. As in PyTorch, a wait in the very first step stays there.
  for (std::size_t step = input.plan.size(); step-- > 1;) {
    if (input.plan.kind(input.tracker.order()[step]) != Kind::kWait) continue;
    if (static_cast<double>(stops.size()) == input.settings[Setting::kSinkLimit]) break;
    stops.push_back(sinker.sink(step));
  }
  return {input.tracker.order(), std::move(stops)};
}

}  // namespace peakfuzz::schedule
