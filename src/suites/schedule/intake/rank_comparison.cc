#include "src/suites/schedule/intake/rank_comparison.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/suites/schedule/oracle/collective_order.h"

namespace peakfuzz::schedule::intake {
namespace {

using Graphs = std::vector<const Compile*>;
using ByRank = std::map<std::int64_t, Graphs>;
using Type = oracle::Divergence::Type;

constexpr std::size_t kContext = 3;  // Collectives shown on each side of a difference.

// An event of one rank, with what it stands for.
struct Event {
  const Compile* graph = nullptr;
  const Compile::Collective* call = nullptr;  // Null for the end of the group's collectives.
  std::string group;
  std::int64_t number = 0;  // Counted on from the rank's earlier graphs.
  bool awaits = false;

  std::string name() const { return call == nullptr ? "no more" : text("{} #{}", display(call->op), number); }
};

bool is_point_to_point(const Compile::Collective& call) {
  return call.op.contains("send") || call.op.contains("recv") || call.op.contains("p2p");
}

std::vector<Event> events_of(const Graphs& graphs) {
  std::vector<Event> events;
  std::map<std::pair<std::string, std::string>, std::int64_t> earlier;
  for (const Compile* graph : graphs) {
    std::multimap<std::int64_t, Event> by_step;
    for (const Compile::Collective& call : graph->collectives) {
      if (is_point_to_point(call)) continue;
      Event event = {graph, &call, call.group, earlier[{call.group, call.op}] + call.number};
      by_step.emplace(call.step, event);
      event.awaits = true;
      if (call.awaited_at) by_step.emplace(*call.awaited_at, event);
    }
    for (const auto& [step, event] : by_step) events.push_back(event);
    for (const Compile::Collective& call : graph->collectives) ++earlier[{call.group, call.op}];
  }
  return events;
}

std::string origin_text(const Json& origin) {
  std::vector<std::string> words;
  for (const char* key : {"module", "source"}) {
    const Json* value = origin.find(key);
    if (value != nullptr && value->as<std::string>() != nullptr)
      words.push_back(display(file_name(*value->as<std::string>())));
  }
  return join(words, " at ");
}

// For each rank, the sequence of collectives that its graphs issue one after the other.
class RankSequences {
 public:
  explicit RankSequences(const ByRank& graphs) {
    for (const auto& [rank, own] : graphs) {
      ranks_.push_back(rank);
      events_.push_back(events_of(own));
      latest_.push_back(own.empty() ? nullptr : own.back());
    }
    std::set<std::string> used;
    for (const std::vector<Event>& own : events_) {
      for (const Event& event : own) {
        used.insert(event.group);
        // The ranks of an all-to-all may each send another amount.
        if (!event.call->bytes || event.call->op.contains("all_to_all") || event.call->op.contains("alltoall"))
          any_size_.insert(event.group + event.name());
      }
    }
    // Each member of a group gets an end marker, so that one that issues nothing on the group is still compared.
    for (std::size_t i = 0; i < ranks_.size(); ++i) {
      for (const std::string& group : used) {
        const bool issues = std::ranges::contains(events_[i], group, &Event::group);
        if (issues || (latest_[i] != nullptr && latest_[i]->groups.contains(group)))
          events_[i].push_back({.graph = latest_[i], .group = group});
      }
    }
    empty_ = used.empty();
  }

  bool empty() const { return empty_; }

  std::optional<RankDifference> difference() const {
    std::vector<oracle::RankEvents> plain(events_.size());
    for (std::size_t i = 0; i < events_.size(); ++i) {
      for (const Event& event : events_[i]) plain[i].push_back({event.group, identity(event), event.awaits});
    }
    const auto found = oracle::find_divergence(plain);
    if (!found) return std::nullopt;
    RankDifference result = {.hazard = found->type == Type::kCrossed};
    std::vector<std::string> deeds;
    Json places = Json::array();
    for (const auto& [i, index] : found->places) {
      const Event& event = events_[i][std::min(index, events_[i].size() - 1)];
      deeds.push_back(text("rank {} {} {}", ranks_[i], event.awaits ? "waits for" : "issues", phrase(event)));
      places.push(place_json(i, event));
      result.details += listing(i, event);
      result.graphs.push_back(event.graph->graph_path());
    }
    result.evidence = Json::object({{"places", places}});
    const auto& [i, index] = found->places.front();
    const Event& first = events_[i][std::min(index, events_[i].size() - 1)];
    if (found->type == Type::kOrder) {
      result.symptom = "captured ranks issue different collectives";
      result.headline =
          text("At collective {} of group {}, {}.", position(i, first), display(first.group), join(deeds, ", but "));
    } else if (found->type == Type::kDeadlock) {
      result.symptom = "captured ranks wait for each other";
      result.headline = text("The ranks deadlock: {}.", join(deeds, ", while "));
    } else {
      result.symptom = "captured ranks interleave two groups differently";
      result.headline = text("Two groups cross, which hangs unless both can run at once: {}.", join(deeds, ", but "));
    }
    return result;
  }

 private:
  std::string identity(const Event& event) const {
    const bool sized = event.call != nullptr && !any_size_.contains(event.group + event.name());
    return sized ? text("{} of {} B", event.name(), *event.call->bytes) : event.name();
  }

  std::string phrase(const Event& event) const {
    if (event.call == nullptr) return event.name();
    const std::string origin = origin_text(event.call->origin);
    return text("{} ({}{}{})", identity(event), display(event.call->node), origin.empty() ? "" : ", ", origin);
  }

  // Among those that the rank issues on the event's group, from 1.
  std::size_t position(std::size_t i, const Event& event) const {
    return 1 + std::count_if(events_[i].data(), &event,
                             [&](const Event& other) { return !other.awaits && other.group == event.group; });
  }

  Json place_json(std::size_t i, const Event& event) const {
    Json place = Json::object({{"rank", ranks_[i]}, {"graph", event.graph->graph_path()}, {"group", event.group}});
    place.set("awaits", event.awaits).set("position", event.awaits ? Json() : Json(position(i, event)));
    if (event.call != nullptr) {
      place.set("node", event.call->node).set("op", event.call->op).set("number", event.number);
      place.set("origin", event.call->origin);
    }
    return place;
  }

  std::string listing(std::size_t i, const Event& marked) const {
    std::vector<std::vector<std::string>> rows;
    const std::size_t at = &marked - events_[i].data();
    const std::size_t end = std::min(events_[i].size(), at + 2 * kContext + 1);
    for (std::size_t index = at - std::min(at, 2 * kContext); index < end; ++index) {
      const Event& event = events_[i][index];
      if (event.call == nullptr && index != at) continue;
      rows.push_back({event.awaits ? "waits for" : "issues", "group " + display(event.group), phrase(event),
                      index == at ? "<--" : ""});
    }
    return text("Rank {}, in {}:\n{}\n", ranks_[i], display(marked.graph->folder), table(rows));
  }

  std::vector<std::int64_t> ranks_;
  std::vector<std::vector<Event>> events_;
  Graphs latest_;
  std::set<std::string> any_size_;
  bool empty_ = true;
};

template <class Key>
bool same_on_all_ranks(const ByRank& graphs, Key key) {
  const Graphs& first = graphs.begin()->second;
  return std::ranges::all_of(graphs,
                             [&](const auto& own) { return std::ranges::equal(own.second, first, {}, key, key); });
}

ByRank with_collectives(ByRank graphs) {
  for (auto& [rank, own] : graphs) std::erase_if(own, [](const Compile* graph) { return graph->collectives.empty(); });
  return graphs;
}

// The graphs that one training step runs, forward or backward. A recompile with the same collectives runs in place of
// the earlier compile, so only one of the two counts.
Graphs one_step(const Graphs& all, bool backward) {
  const auto call = [](const Compile::Collective& each) { return std::tie(each.group, each.op, each.number); };
  Graphs step;
  for (const Compile* graph : all) {
    const auto repeats = [&](const Compile* earlier) {
      return earlier->frame == graph->frame && earlier->recompile != graph->recompile &&
             std::ranges::equal(earlier->collectives, graph->collectives, {}, call, call);
    };
    if (!graph->is_subgraph && (graph->phase == "backward") == backward && std::ranges::none_of(step, repeats))
      step.push_back(graph);
  }
  if (backward) std::ranges::stable_sort(step, std::greater(), &Compile::frame);
  return step;
}

void compare(const ByRank& graphs, bool certain, RankComparison& result) {
  const RankSequences sequences(graphs);
  if (sequences.empty()) return;
  ++result.compared;
  std::optional<RankDifference> found = sequences.difference();
  if (!found) return;
  if (!certain) {
    found->hazard = true;
    found->details +=
        "The ranks compiled different sets of graphs. This assumes that each ran once, in the order of its compile, "
        "and that no collective ran outside them.\n";
  }
  result.differences.push_back(std::move(*found));
}

void compare_run(ByRank graphs, RankComparison& result) {
  const auto phase = [](const Compile* graph) { return std::tie(graph->phase, graph->is_subgraph); };
  const auto place = [](const Compile* graph) { return std::tie(graph->phase, graph->frame, graph->recompile); };
  // One rank often compiles an extra graph without collectives, such as for logging. Such graphs are then left out.
  if (!same_on_all_ranks(graphs, place) && same_on_all_ranks(with_collectives(graphs), phase)) {
    graphs = with_collectives(std::move(graphs));
  } else if (!same_on_all_ranks(graphs, place)) {
    for (const bool backward : {false, true}) {
      ByRank step;
      for (const auto& [rank, own] : graphs) step[rank] = one_step(own, backward);
      compare(step, false, result);
    }
    return;
  }
  for (std::size_t index = 0; index < graphs.begin()->second.size(); ++index) {
    ByRank alike;
    for (const auto& [rank, own] : graphs) alike[rank] = {own[index]};
    compare(alike, true, result);
  }
}

}  // namespace

RankComparison compare_ranks(const std::vector<Compile>& compiles) {
  RankComparison result;
  std::map<std::pair<std::string, std::int64_t>, ByRank> runs;
  for (const Compile& compile : compiles) {
    if (compile.finished) {
      runs[{parent_folder(parent_folder(compile.folder)), compile.world_size}][compile.rank].push_back(&compile);
    } else {
      result.gaps.push_back(text("{} has no final order", display(compile.folder)));
    }
    if (std::ranges::any_of(compile.collectives, is_point_to_point))
      result.gaps.push_back(text("the sends and receives of {} are not compared", display(compile.folder)));
  }
  for (const auto& [run, graphs] : runs) {
    result.most_ranks = std::max(result.most_ranks, graphs.size());
    if (std::cmp_less(graphs.size(), run.second))
      result.gaps.push_back(text("{} has {} of {}", display(run.first), graphs.size(), counted(run.second, "rank")));
    if (graphs.size() > 1) compare_run(graphs, result);
  }
  return result;
}

}  // namespace peakfuzz::schedule::intake
