#include "src/suites/schedule/realism.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "src/base/ids.h"
#include "src/base/text.h"

namespace peakfuzz::schedule {
namespace {

bool orders_an_effect(const Node& earlier, const Node& later) {
  const auto talks = [](const Node& node) { return communicates(node.effect) || is_collective(node.kind); };
  return (talks(earlier) && talks(later)) || (earlier.effect == Effect::kRandom && later.effect == Effect::kRandom);
}

// Walks the nodes in order, and follows each storage's newest name and each collective's wait.
class RealismChecker {
 public:
  explicit RealismChecker(const Graph& graph)
      : graph_(graph),
        newest_name_(graph.buffer_count()),
        readers_(graph.buffer_count()),
        awaited_by_(graph.node_count(), kNoNode) {
    for (const BufferId id : graph.buffers()) newest_name_[id] = id;
  }

  std::string run() {
    for (const NodeId node : graph_.nodes()) {
      for (const auto rule : {&RealismChecker::outputs, &RealismChecker::reads, &RealismChecker::wait,
                              &RealismChecker::collective, &RealismChecker::after_edges, &RealismChecker::writes}) {
        const std::string_view problem = (this->*rule)(node);
        if (!problem.empty()) return text("{} {}", display(graph_.name(node)), problem);
      }
    }
    for (const NodeId node : graph_.nodes()) {
      if (graph_[node].kind == Kind::kCollective && awaited_by_[node] == kNoNode) {
        return text("{} is a collective without a wait", display(graph_.name(node)));
      }
    }
    return "";
  }

 private:
  NodeId producer(BufferId buffer) const { return graph_[buffer].producer; }

  bool writes_storage(NodeId node, BufferId buffer) const {
    for (const BufferId output : graph_.outputs(node)) {
      if (graph_.storage(output) == graph_.storage(buffer)) return true;
    }
    return false;
  }

  bool reads_storage(NodeId node, BufferId buffer) const {
    return std::ranges::any_of(graph_.reads(node),
                               [&](BufferId read) { return graph_.storage(read) == graph_.storage(buffer); });
  }

  bool overwrites_a_read_of(NodeId node, NodeId earlier) const {
    return std::ranges::any_of(graph_.reads(earlier), [&](BufferId read) {
      return writes_storage(node, read) && !graph_.is_weak(earlier, read);
    });
  }

  // Inductor prunes edges that others imply, so this looks for a path.
  bool follows(NodeId later, NodeId earlier) const {
    std::vector<bool> seen(index_of(later) - index_of(earlier));
    for (std::vector<NodeId> open = {later}; !open.empty();) {
      const NodeId node = open.back();
      open.pop_back();
      for (const auto edges : {graph_.reads(node), graph_.after(node)}) {
        for (const BufferId buffer : edges) {
          const NodeId before = producer(buffer);
          if (before == earlier) return true;
          if (before == kNoNode || before < earlier || seen[index_of(before) - index_of(earlier)]) continue;
          seen[index_of(before) - index_of(earlier)] = true;
          open.push_back(before);
        }
      }
    }
    return false;
  }

  std::string_view outputs(NodeId node) {
    if (graph_.outputs(node).empty()) return "has no output";
    for (const BufferId output : graph_.outputs(node)) {
      const Buffer& buffer = graph_[output];
      if (buffer.size_alloc || buffer.size_free) return "states its sizes outright";
      if (buffer.member_of == kNoBuffer) continue;
      if (graph_.outputs(node).size() > 1 || graph_[node].kind != Kind::kCompute) return "does more than name a member";
    }
    return "";
  }

  std::string_view reads(NodeId node) {
    for (const BufferId read : graph_.reads(node)) {
      if (graph_.is_weak(node, read)) continue;
      if (graph_.detail(node, read) != nullptr && !may_be_a_generated_kernel(graph_, node))
        return "reads a part of a buffer, but is no generated kernel";
      const NodeId source = producer(read);
      const bool in_flight =
          source != kNoNode && graph_[source].kind == Kind::kCollective && awaited_by_[source] == kNoNode;
      const bool unpacks = graph_[graph_.outputs(node)[0]].member_of == read;
      if (in_flight && graph_[node].kind != Kind::kWait && !unpacks)
        return "reads a collective's result before its wait";
      const BufferId newest = newest_name_[graph_.storage(read)];
      if (newest != read && !std::ranges::contains(graph_.reads(node), newest))
        return "reads a buffer by an outdated name";
    }
    return "";
  }

  std::string_view wait(NodeId node) {
    if (graph_[node].kind != Kind::kWait) return "";
    NodeId awaited = kNoNode;
    for (const BufferId read : graph_.reads(node)) {
      const BufferId made = graph_[read].member_of != kNoBuffer ? graph_[read].member_of : read;
      if (producer(made) != kNoNode && is_collective(graph_[producer(made)].kind) && writes_storage(node, read)) {
        awaited = producer(made);
      }
    }
    if (awaited == kNoNode) return "is a wait that does not mutate a collective's result";
    awaited_by_[awaited] = node;
    const auto shared = [&](BufferId input) { return reads_storage(node, input); };
    if (std::ranges::none_of(graph_.reads(awaited), shared))
      return "is a wait that does not read its collective's input";
    const auto own = [&](BufferId read) {
      return writes_storage(node, read) || reads_storage(awaited, read) || producer(read) == awaited ||
             graph_.is_weak(node, read);
    };
    return std::ranges::all_of(graph_.reads(node), own) ? "" : "is a wait that reads an unrelated buffer";
  }

  std::string_view collective(NodeId node) {
    if (!is_collective(graph_[node].kind)) return "";
    if (graph_.reads(node).empty()) return "is a collective that reads nothing";
    const NodeId previous = std::exchange(previous_collective_, node);
    return previous == kNoNode || follows(node, previous) ? "" : "is not chained to the collective before it";
  }

  std::string_view after_edges(NodeId node) {
    for (const BufferId after : graph_.after(node)) {
      const NodeId earlier = producer(after);
      if (earlier == kNoNode) return "has an `after` edge on an input";
      if (is_communication(graph_[earlier].kind) && is_collective(graph_[node].kind)) continue;
      if (orders_an_effect(graph_[earlier], graph_[node])) continue;
      if (!overwrites_a_read_of(node, earlier)) return "has an `after` edge that guards no write";
    }
    for (const ReadDetail& read : graph_.read_details(node)) {
      if (read.weak && !overwrites_a_read_of(node, producer(read.buffer)))
        return "has a weak read that guards no write";
    }
    return "";
  }

  std::string_view writes(NodeId node) {
    for (const BufferId read : graph_.reads(node)) {
      if (!graph_.is_weak(node, read)) readers_[graph_.storage(read)].push_back(node);
    }
    for (const BufferId output : graph_.outputs(node)) {
      if (graph_[output].mutates == kNoBuffer) continue;
      const BufferId storage = graph_.storage(output);
      newest_name_[storage] = output;
      for (const NodeId reader : std::exchange(readers_[storage], {})) {
        if (reader != node && !follows(node, reader)) return "overwrites a buffer with no edge from its reader";
      }
    }
    return "";
  }

  const Graph& graph_;
  IdVector<BufferId, BufferId> newest_name_;
  IdVector<BufferId, std::vector<NodeId>> readers_;  // Since the last write.
  IdVector<NodeId, NodeId> awaited_by_;
  NodeId previous_collective_ = kNoNode;
};

}  // namespace

std::string first_unrealistic_shape(const Graph& graph) { return RealismChecker(graph).run(); }

}  // namespace peakfuzz::schedule
