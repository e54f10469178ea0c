// Raises each collective in turn, one candidate at a time. A candidate that the group reads from joins the group.
#include <optional>

#include "src/base/ids.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/exposure.h"
#include "src/suites/schedule/reorder/guards.h"
#include "src/suites/schedule/reorder/pass.h"

namespace peakfuzz::schedule {
namespace {

class Raiser {
 public:
  explicit Raiser(const PassInput& input)
      : graph_(input.plan.graph),
        settings_(input.settings),
        tracker_(input.tracker),
        order_(tracker_.order()),
        exposure_(graph_, settings_, order_),
        timed_(settings_.on(Setting::kRaiseUsesRuntimes)),
        peak_(peak_of(tracker_.timeline())),
        read_by_(graph_.node_count(), kNoNode),
        guarded_by_(graph_.node_count(), kNoNode) {}

  Stop raise(std::size_t step) {
    stop_ = {.node = order_[step]};
    group_ = {step, step};
    group_waits_.clear();
    group_runtime_ns_ = 0;
    note_edges(stop_.node);
    if (timed_) own_ = exposure_.of_collective(step);
    while (group_.first > 0) {
      const NodeId candidate = order_[group_.first - 1];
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
    if (timed_ && own_.hidden(settings_[Setting::kRaiseExtraOverlap])) return StopReason::kHidden;
    if (is_collective(kind) && !settings_.on(Setting::kRaiseUnsafe)) return StopReason::kCollectiveOrder;
    if (read_by_[candidate] == stop_.node) {
      if (kind == Kind::kCollective && !settings_.on(Setting::kRaiseGroupsCollectives)) return StopReason::kDependency;
      if (kind == Kind::kGemm && !timed_) return StopReason::kDependency;
      take_along(candidate);
      return std::nullopt;
    }
    if (guarded_by_[candidate] == stop_.node) return StopReason::kValueGuard;
    if (timed_ && !passing_pays(candidate)) return StopReason::kWouldExpose;

    const Preview& preview = tracker_.preview({{group_.first - 1, group_.last}, Direction::kRaise});
    if (exceeds_budget(preview.peak, peak_, settings_[Setting::kRaiseBudget])) return StopReason::kBudget;
    tracker_.commit(preview);
    --group_.first;
    --group_.last;
    ++stop_.moves;
    if (timed_) own_ = exposure_.of_collective(group_.last);
    return std::nullopt;
  }

  void take_along(NodeId candidate) {
    const Kind kind = graph_[candidate].kind;
    --group_.first;
    ++stop_.grouped;
    note_edges(candidate);
    if (timed_ && kind == Kind::kWait) group_waits_.push_back(exposure_.of_wait(group_.first));
    if (kind != Kind::kCollective) group_runtime_ns_ += exposure_.runtime_ns(candidate);
  }

  void note_edges(NodeId member) {
    for (const BufferId read : graph_.reads(member)) {
      if (!graph_[read].is_input()) read_by_[graph_[read].producer] = stop_.node;
    }
    for (const BufferId after : graph_.after(member)) {
      const NodeId earlier = graph_[after].producer;
      if (earlier != kNoNode && guards_value(graph_, earlier, member)) guarded_by_[earlier] = stop_.node;
    }
  }

  // Whether the move is worth the overlap that the group's waits, or a passed collective, would lose.
  bool passing_pays(NodeId candidate) {
    if (graph_[candidate].kind != Kind::kCollective) {
      return trade_compute(own_, group_waits_, exposure_.runtime_ns(candidate));
    }
    if (group_runtime_ns_ <= 0) return true;
    const Overlap passed = exposure_.of_collective(group_.first - 1);
    return passed.exposed_ns(group_runtime_ns_) <= passed.exposed_ns();
  }

  const Graph& graph_;
  const Settings& settings_;
  Tracker& tracker_;
  const Order& order_;
  Exposure exposure_;
  bool timed_;
  Bytes peak_;

  // For each node, these hold the latest collective whose group has that kind of edge from it.
  IdVector<NodeId, NodeId> read_by_;
  IdVector<NodeId, NodeId> guarded_by_;

  Stop stop_;
  Window group_;  // The collective is its last step.
  Overlap own_;
  std::vector<Overlap> group_waits_;
  double group_runtime_ns_ = 0;
};

}  // namespace

Schedule reorder_communication_preserving_peak_memory(const PassInput& input) {
  input.tracker.start(input.plan);
  if (!input.plan.has(Kind::kCollective)) return {input.tracker.order()};
  Raiser raiser(input);
  std::vector<Stop> stops;
  // Raising disturbs only earlier steps. As in PyTorch, a collective in the very last step stays there.
  for (std::size_t step = 0; step + 1 < input.plan.size(); ++step) {
    if (input.plan.kind(input.tracker.order()[step]) != Kind::kCollective) continue;
    if (static_cast<double>(stops.size()) == input.settings[Setting::kRaiseLimit]) break;
    stops.push_back(raiser.raise(step));
  }
  return {input.tracker.order(), std::move(stops)};
}

}  // namespace peakfuzz::schedule
