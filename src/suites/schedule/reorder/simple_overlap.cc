// Raises each collective and then sinks each wait, alone, as far as every edge and the starting peak allow.
#include <algorithm>

#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/pass.h"

namespace peakfuzz::schedule {
namespace {

Stop slide(const PassInput& input, std::size_t step, Direction direction, Bytes peak) {
  const Plan& plan = input.plan;
  const Order& order = input.tracker.order();
  const bool raising = direction == Direction::kRaise;
  Stop stop = {.node = order[step]};
  for (; raising ? step > 0 : step + 1 < order.size(); raising ? --step : ++step) {
    const Move move = {raising ? Window{step - 1, step} : Window{step, step + 1}, direction};
    stop.blocker = order[move.candidate_step()];
    if (std::ranges::contains(plan.needs[order[move.window.last]], order[move.window.first])) {
      stop.reason = StopReason::kDependency;
      return stop;
    }
    if (plan.kind(stop.blocker) == plan.kind(stop.node)) {
      stop.reason = StopReason::kOtherCommunication;
      return stop;
    }
    const Preview& preview = input.tracker.preview(move);
    if (exceeds_budget(preview.peak, peak, 0)) {
      stop.reason = StopReason::kBudget;
      return stop;
    }
    input.tracker.commit(preview);
    ++stop.moves;
  }
  stop.blocker = kNoNode;
  return stop;
}

}  // namespace

Schedule simple_overlap(const PassInput& input) {
  input.tracker.start(input.plan);
  const Order& order = input.tracker.order();
  if (!input.plan.has(Kind::kCollective) && !input.plan.has(Kind::kWait)) return {order};
  const Bytes peak = peak_of(input.tracker.timeline());
  std::vector<Stop> stops;
  for (std::size_t step = 0; step < order.size(); ++step) {
    if (input.plan.kind(order[step]) == Kind::kCollective) stops.push_back(slide(input, step, Direction::kRaise, peak));
  }
  for (std::size_t step = order.size(); step-- > 0;) {
    if (input.plan.kind(order[step]) == Kind::kWait) stops.push_back(slide(input, step, Direction::kSink, peak));
  }
  return {order, std::move(stops)};
}

}  // namespace peakfuzz::schedule
