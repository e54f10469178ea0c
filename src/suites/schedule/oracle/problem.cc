#include "src/suites/schedule/oracle/problem.h"

#include <algorithm>

namespace peakfuzz::schedule::oracle {
namespace {

constexpr auto kNoHold = static_cast<HoldId>(-1);
constexpr std::size_t kMostExtraUses = 1 << 23;

struct Role {
  BufferId outermost = kNoBuffer;  // The tuple that allocates its size, or else itself.
  HoldId own = kNoHold;
  HoldId kept = kNoHold;  // The first of the holds that reading it keeps alive.
  bool read = false;
};

struct Link {
  HoldId next = kNoHold;  // That of the nearest buffer which this one mutates.
  NodeId last_user = kNoNode;
};

void add_sizes(const Graph& graph, Problem& problem, IdVector<BufferId, Role>& roles, IdVector<HoldId, Link>& links) {
  for (const BufferId id : graph.buffers()) {
    const Buffer& buffer = graph[id];
    Role& role = roles[id];
    role.outermost = buffer.member_of == kNoBuffer ? id : roles[buffer.member_of].outermost;
    const Bytes size = !buffer.is_input() || (buffer.freeable && role.read) ? buffer.size : 0;
    if (buffer.is_input()) {
      problem.start += size;
    } else {
      problem.allocates[buffer.producer] += buffer.size_alloc.value_or(0);
      const Buffer& payer = graph[role.outermost];
      if (!payer.size_alloc) problem.allocates[payer.producer] += size;
    }
    if (buffer.mutates != kNoBuffer && !graph[buffer.mutates].is_input()) role.kept = roles[buffer.mutates].kept;
    if (const Bytes freed = buffer.returned ? 0 : buffer.size_free.value_or(size); freed != 0) {
      links.add({.next = role.kept});
      role.kept = role.own = problem.holds.add(freed);
    }
  }
}

void add_needs(const Graph& graph, Problem& problem) {
  IdVector<NodeId, NodeId> last_needed_by(graph.node_count(), kNoNode);
  problem.needs.reserve(graph.node_count(), graph.edge_count());
  for (const NodeId node : graph.nodes()) {
    for (const auto edges : {graph.reads(node), graph.after(node)}) {
      for (const BufferId buffer : edges) {
        const NodeId producer = graph[buffer].producer;
        if (producer == kNoNode || last_needed_by[producer] == node) continue;
        last_needed_by[producer] = node;
        problem.needs.add(producer);
      }
    }
    problem.needs.end_row();
  }
  problem.needed_by = problem.needs.inverted(graph.node_count());
}

}  // namespace

std::optional<Problem> Problem::of(const Graph& graph) {
  Problem problem;
  problem.allocates.resize(graph.node_count());
  problem.holds.reserve(graph.buffer_count());
  IdVector<BufferId, Role> roles(graph.buffer_count());
  IdVector<HoldId, Link> links;
  links.reserve(graph.buffer_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) roles[read].read = true;
  }
  add_sizes(graph, problem, roles, links);

  const std::size_t usual_uses = graph.edge_count() + graph.buffer_count();
  problem.uses.reserve(graph.node_count(), usual_uses);
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      for (HoldId hold = roles[read].kept; hold != kNoHold && links[hold].last_user != node; hold = links[hold].next) {
        links[hold].last_user = node;
        problem.uses.add(hold);
      }
    }
    // A buffer lives at least until its own step. That needs no entry if some node reads it under this very name.
    for (const BufferId output : graph.outputs(node)) {
      if (!roles[output].read && roles[output].own != kNoHold) problem.uses.add(roles[output].own);
    }
    problem.uses.end_row();
    if (problem.uses.item_count() > usual_uses + kMostExtraUses) return std::nullopt;
  }
  problem.users = problem.uses.inverted(problem.holds.size());
  add_needs(graph, problem);

  problem.end = problem.start;
  for (const Bytes freed : problem.holds) problem.end -= freed;
  for (const Bytes allocated : problem.allocates) problem.end += allocated;
  return problem;
}

Bytes Problem::measure(const Order& order, IdVector<NodeId, Bytes>& heights) const {
  // Backwards, where the first user met is the last.
  IdVector<HoldId, std::uint8_t> alive(holds.size());
  heights.resize(size());
  Bytes live = end;
  for (std::size_t step = order.size(); step-- > 0;) {
    const NodeId node = order[step];
    for (const HoldId hold : uses[node]) {
      if (alive[hold] == 0) live += holds[hold];
      alive[hold] = 1;
    }
    heights[node] = live;
    live -= allocates[node];
  }
  return std::ranges::max(heights);
}

bool honours_every_edge(const Graph& graph, const Order& order) {
  IdVector<NodeId, std::uint8_t> ran(graph.node_count());
  const auto exists = [&](BufferId buffer) { return graph[buffer].is_input() || ran[graph[buffer].producer] != 0; };
  for (const NodeId node : order) {
    if (index_of(node) >= ran.size() || ran[node] != 0) return false;
    if (!std::ranges::all_of(graph.reads(node), exists) || !std::ranges::all_of(graph.after(node), exists))
      return false;
    ran[node] = 1;
  }
  return order.size() == ran.size();
}

}  // namespace peakfuzz::schedule::oracle
