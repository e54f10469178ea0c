#include "src/suites/schedule/oracle/collective_order.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string_view>
#include <utility>

namespace peakfuzz::schedule::oracle {
namespace {

using Type = Divergence::Type;

// For each group, and each of its members, the events that issue its collectives.
using Issues = std::map<std::string_view, std::map<std::size_t, std::vector<std::size_t>>>;

Issues issues_of(std::span<const RankEvents> ranks) {
  Issues issues;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (std::size_t event = 0; event < ranks[rank].size(); ++event) {
      if (!ranks[rank][event].awaits) issues[ranks[rank][event].group][rank].push_back(event);
    }
  }
  return issues;
}

// `ours` and `theirs` are events of the ranks `a` and `b`.
std::optional<Divergence> first_difference(std::span<const RankEvents> ranks, Type type, std::size_t a,
                                           const std::vector<std::size_t>& ours, std::size_t b,
                                           const std::vector<std::size_t>& theirs) {
  const auto [left, right] = std::ranges::mismatch(ours, theirs, [&](std::size_t x, std::size_t y) {
    return ranks[a][x].group == ranks[b][y].group && ranks[a][x].collective == ranks[b][y].collective;
  });
  if (left == ours.end() && right == theirs.end()) return std::nullopt;
  return Divergence{
      type, {{a, left == ours.end() ? ranks[a].size() : *left}, {b, right == theirs.end() ? ranks[b].size() : *right}}};
}

std::optional<Divergence> earliest_disorder(std::span<const RankEvents> ranks, const Issues& issues) {
  const auto onset = [](const Divergence& found) { return std::min(found.places[0].event, found.places[1].event); };
  std::optional<Divergence> earliest;
  for (const auto& [group, members] : issues) {
    const auto& [first, expected] = *members.begin();
    for (const auto& [rank, issued] : members) {
      std::optional<Divergence> found = first_difference(ranks, Type::kOrder, first, expected, rank, issued);
      if (found && (!earliest || onset(*found) < onset(*earliest))) earliest = std::move(found);
    }
  }
  return earliest;
}

// Runs each rank until it blocks, and again for as long as any of them gets further. Each group's members must agree.
class Simulation {
 public:
  Simulation(std::span<const RankEvents> ranks, const Issues& issues)
      : ranks_(ranks), issues_(issues), states_(ranks.size()) {}

  std::optional<Divergence> deadlock() {
    for (bool moved = true; moved;) {
      moved = false;
      for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
        while (step(rank)) moved = true;
      }
    }
    const auto stuck = std::ranges::find_if(states_, [](const State& state) { return state.waits_for.has_value(); });
    if (stuck == states_.end()) return std::nullopt;
    // Whoever a stuck rank waits for is stuck too, so following them ends in a cycle.
    std::vector<Divergence::Place> path;
    std::size_t rank = stuck - states_.begin();
    for (; !std::ranges::contains(path, rank, &Divergence::Place::rank); rank = states_[rank].waits_for.value_or(rank))
      path.push_back({rank, states_[rank].next});
    path.erase(path.begin(), std::ranges::find(path, rank, &Divergence::Place::rank));
    return Divergence{Type::kDeadlock, std::move(path)};
  }

 private:
  struct State {
    std::size_t next = 0;
    std::optional<std::size_t> waits_for;
    std::map<std::string_view, std::size_t> issued;  // By group.
    // By group and name, the positions in the group of the collectives that are not awaited yet.
    std::map<std::pair<std::string_view, std::string_view>, std::deque<std::size_t>> pending;
  };

  bool step(std::size_t rank) {
    State& state = states_[rank];
    if (state.next == ranks_[rank].size()) return false;
    const CollectiveEvent& event = ranks_[rank][state.next];
    std::deque<std::size_t>& pending = state.pending[{event.group, event.collective}];
    if (!event.awaits) {
      pending.push_back(state.issued[event.group]++);
    } else if (!pending.empty()) {
      state.waits_for = latecomer(event.group, pending.front());
      if (state.waits_for) return false;
      pending.pop_front();
    }
    ++state.next;
    return true;
  }

  std::optional<std::size_t> latecomer(std::string_view group, std::size_t position) const {
    for (const auto& [member, issued] : issues_.at(group)) {
      if (states_[member].next <= issued[position]) return member;
    }
    return std::nullopt;
  }

  std::span<const RankEvents> ranks_;
  const Issues& issues_;
  std::vector<State> states_;
};

std::optional<Divergence> first_crossing(std::span<const RankEvents> ranks, const Issues& issues) {
  const auto shared_with = [&](std::size_t rank, std::size_t other) {
    std::vector<std::size_t> events;
    for (const auto& [group, members] : issues) {
      if (members.contains(rank) && members.contains(other))
        events.insert(events.end(), members.at(rank).begin(), members.at(rank).end());
    }
    std::ranges::sort(events);
    return events;
  };
  for (std::size_t a = 0; issues.size() > 1 && a < ranks.size(); ++a) {
    for (std::size_t b = a + 1; b < ranks.size(); ++b) {
      if (auto found = first_difference(ranks, Type::kCrossed, a, shared_with(a, b), b, shared_with(b, a)))
        return found;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Divergence> find_divergence(std::span<const RankEvents> ranks) {
  const Issues issues = issues_of(ranks);
  if (auto found = earliest_disorder(ranks, issues)) return found;
  if (auto found = Simulation(ranks, issues).deadlock()) return found;
  return first_crossing(ranks, issues);
}

}  // namespace peakfuzz::schedule::oracle
