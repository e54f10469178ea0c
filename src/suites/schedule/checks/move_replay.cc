#include "src/suites/schedule/checks/move_replay.h"

#include <algorithm>
#include <utility>

#include "src/base/clock.h"

namespace peakfuzz::schedule {

MoveReplay::MoveReplay(Truth& truth, const Answer& answer)
    : truth_(truth), answer_(answer), before_(starting_order(truth.graph)), after_(before_), tracked_(truth.start) {}

bool MoveReplay::next() {
  stop_if_due();
  if (window_) {
    const auto settled = std::span(move_.taken ? after_ : before_).subspan(window_->first, window_->size());
    std::ranges::copy(settled, &(move_.taken ? before_ : after_)[window_->first]);
  }
  window_.reset();
  if (number_ == answer_.moves.size()) return false;
  // A move without a timeline says nothing of what it changed, so the next one can only be judged on its own steps.
  if (number_ > 0 && move_.taken && !move_.tracked) outdated_ = true;
  move_ = answer_.moves[number_++];
  if (move_.taken && move_.tracked && std::exchange(outdated_, false)) tracked_ = truth_.memory.timeline(before_);
  for (std::size_t step = move_.from; const NodeId node : move_.order) {
    if (node != before_[step]) window_ = Window{window_ ? window_->first : step, step};
    after_[step++] = node;
  }
  if (move_.taken) std::ranges::copy(move_.timeline, tracked_.begin() + static_cast<std::ptrdiff_t>(move_.from));
  return true;
}

NodeId MoveReplay::candidate() const {
  if (!window_) return kNoNode;
  const NodeId first = before_[window_->first];
  const NodeId last = before_[window_->last];
  if (move_.candidate == first || move_.candidate == last) return move_.candidate;
  const auto was = std::span(before_).subspan(window_->first, window_->size());
  const auto is = std::span(after_).subspan(window_->first, window_->size());
  const bool raised = std::ranges::equal(was.subspan(1), is.first(is.size() - 1));
  const bool sunk = std::ranges::equal(was.first(was.size() - 1), is.subspan(1));
  // A swap of two nodes is both a raise and a sink, so their kinds decide.
  if (raised && sunk)
    return truth_.graph[first].kind == Kind::kWait && !is_collective(truth_.graph[last].kind) ? last : first;
  return raised ? first : sunk ? last : kNoNode;
}

Order MoveReplay::group() const {
  if (!window_) return {};
  const auto nodes = std::span(before_).subspan(window_->first, window_->size());
  Order members(nodes.begin(), nodes.end());
  std::erase(members, candidate());
  return members;
}

bool MoveReplay::window_uses(BufferId buffer) const {
  const Graph& graph = truth_.graph;
  return window_ && std::ranges::any_of(std::span(before_).subspan(window_->first, window_->size()), [&](NodeId node) {
           return std::ranges::any_of(graph.reads(node),
                                      [&](BufferId read) { return graph.storage(read) == graph.storage(buffer); });
         });
}

std::vector<std::string> MoveReplay::conditions() const {
  std::vector<std::string> found;
  if (!window_) return found;
  if (window_->first == 0 && truth_.memory.live_inputs() > 0) found.emplace_back(kInputsAtFirstStep);
  if (window_->size() > 2) found.emplace_back(kLargeGroup);
  const auto users_before = truth_.memory.last_users(before_);
  if (users_before != truth_.memory.last_users(after_)) found.emplace_back(kLastUserChanges);

  const Order members = group();
  bool repeated = false;
  bool changed_earlier = false;
  auto users = truth_.memory.last_users(starting_order(truth_.graph));
  // Only the recent past, so that a long run on a large graph stays affordable.
  constexpr std::size_t kMovesRecalled = 200;
  for (MoveReplay past(truth_, answer_); past.next() && past.number() < number_;) {
    if (!past.move().taken || past.number() + kMovesRecalled < number_) continue;
    const Order moved = past.group();
    repeated =
        !moved.empty() && std::ranges::all_of(moved, [&](NodeId node) { return std::ranges::contains(members, node); });
    const auto previous = std::exchange(users, truth_.memory.last_users(past.after()));
    for (const BufferId id : users.ids())
      changed_earlier = changed_earlier || (users[id] != previous[id] && window_uses(id));
  }
  if (repeated) found.emplace_back(kMovedBefore);
  if (changed_earlier) found.emplace_back(kLastUserChangedEarlier);
  return found;
}

TimelineEvidence MoveReplay::timelines() const {
  TimelineEvidence evidence = {.true_timeline = figures_of(truth_.memory.timeline(after_)),
                               .window = window_.transform(range_of)};
  if (move_.taken && move_.tracked) evidence.timeline = figures_of(tracked_);
  return evidence;
}

MoveEvidence MoveReplay::move_evidence() const {
  const Graph& graph = truth_.graph;
  MoveEvidence evidence = {.taken = move_.taken,
                           .group = names_of(graph, group()),
                           .order_before = names_of(graph, before_),
                           .peak_before = truth_.memory.peak(before_),
                           .peak_after = truth_.memory.peak(after_)};
  if (candidate() != kNoNode) evidence.candidate = graph.name(candidate());
  const auto at_start = truth_.memory.last_users(starting_order(graph));
  const auto was = truth_.memory.last_users(before_);
  const auto is = truth_.memory.last_users(after_);
  for (const BufferId id : is.ids()) {
    if (is[id] == was[id] && was[id] == at_start[id]) continue;
    evidence.last_users.push_back({graph.name(id), graph.name(at_start[id]), graph.name(was[id]), graph.name(is[id])});
  }
  return evidence;
}

}  // namespace peakfuzz::schedule
