#include "src/suites/schedule/oracle/pin_search.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace peakfuzz::schedule::oracle {
namespace {

constexpr std::size_t kMostBranchBytes = std::size_t{64} << 20;

std::size_t step_of(const Order& order, NodeId node) { return std::ranges::find(order, node) - order.begin(); }

}  // namespace

PinSearch::PinSearch(const Problem& problem)
    : problem_(problem), cutter_(problem), lowest_seen_(problem.size(), kUnbounded), failures_(problem.size()) {}

void PinSearch::pin_each(Bounds& bounds, Effort& effort) {
  const auto note_heights = [&] {
    bounds.offer(order_, problem_.measure(order_, heights_));
    for (const NodeId node : heights_.ids()) lowest_seen_[node] = std::min(lowest_seen_[node], heights_[node]);
  };
  order_ = bounds.order;
  note_heights();
  while (!bounds.met() && effort.spend(problem_.extent())) {
    const auto node = static_cast<NodeId>(std::ranges::max_element(lowest_seen_) - lowest_seen_.begin());
    if (lowest_seen_[node] <= bounds.lower) return;
    order_ = bounds.order;
    if (!cutter_.lower(order_, {0, order_.size() - 1}, node, {}, effort)) return;
    note_heights();
    bounds.lower = std::max(bounds.lower, heights_[node]);
  }
}

void PinSearch::decide(Bytes limit, Bounds& bounds, Effort& effort) {
  order_ = bounds.order;
  pins_.clear();
  problem_.measure(order_, heights_);
  std::vector<Branch> branches = {branch_above(limit)};
  Bytes least_refused = kUnbounded;
  while (!branches.empty()) {
    Branch& branch = branches.back();
    const bool can_rise = branch.tried_from > branch.earliest;
    const bool can_sink = branch.tried_to <= branch.latest;
    if (!can_rise && !can_sink) {
      ++failures_[branch.node];
      branches.pop_back();
      continue;
    }
    // Places are tried outwards from the pin's own, because near places disturb the fewest other pins.
    const bool rises = !can_sink || (can_rise && branch.home - branch.tried_from < branch.tried_to - branch.home);
    const std::size_t place = rises ? --branch.tried_from : branch.tried_to++;
    const bool possible = place_pin(branch, place, effort);
    if (!effort.spend(problem_.extent())) return;

    Bytes highest_older = possible ? 0 : kUnbounded;
    if (possible) {
      bounds.offer(order_, problem_.measure(order_, heights_));
      if (bounds.upper <= limit) return;
      for (const NodeId pin : branch.pins) highest_older = std::max(highest_older, heights_[pin]);
    }
    if (highest_older > limit) {
      // Any place further out passes the same pins and leaves them at least as high, so it is ruled out too.
      (rises ? branch.earliest : branch.latest) = place;
      least_refused = std::min(least_refused, highest_older);
    } else if (heights_[branch.node] > limit) {
      least_refused = std::min(least_refused, heights_[branch.node]);
    } else {
      if (branches.size() * (order_.size() + pins_.size()) * sizeof(NodeId) > kMostBranchBytes) return;
      branches.push_back(branch_above(limit));
    }
  }
  bounds.lower = std::max(bounds.lower, least_refused);
}

PinSearch::Branch PinSearch::branch_above(Bytes limit) const {
  Branch branch = {.order = order_, .pins = pins_, .latest = pins_.size()};
  const auto urgency = [&](NodeId node) { return std::pair(failures_[node], heights_[node]); };
  std::size_t passed = 0;
  for (const NodeId node : order_) {
    if (passed < pins_.size() && node == pins_[passed]) ++passed;
    if (heights_[node] <= limit || (branch.node != kNoNode && urgency(node) <= urgency(branch.node))) continue;
    branch.node = node;
    branch.home = branch.tried_from = branch.tried_to = passed;
  }
  return branch;
}

bool PinSearch::place_pin(const Branch& branch, std::size_t place, Effort& effort) {
  order_ = branch.order;
  pins_ = branch.pins;
  // Only the steps between the pins around its old and new places need to be cut again.
  const auto [first, last] = std::minmax(place, branch.home);
  Window window = {first == 0 ? 0 : step_of(order_, pins_[first - 1]) + 1,
                   (last == pins_.size() ? order_.size() : step_of(order_, pins_[last])) - 1};
  pins_.insert(pins_.begin() + place, branch.node);
  for (std::size_t i = first; i <= last; ++i) {
    const auto later = std::span(pins_).subspan(i + 1, last - i);
    const std::optional<std::size_t> step = cutter_.lower(order_, window, pins_[i], later, effort);
    if (!step) return false;
    window.first = *step + 1;
  }
  return true;
}

}  // namespace peakfuzz::schedule::oracle
