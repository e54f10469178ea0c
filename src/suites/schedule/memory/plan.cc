#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::schedule {
namespace {

void add_sizes(const Graph& graph, Plan& plan) {
  // Members come after their tuple, so a backward sweep has each total ready in time.
  IdVector<BufferId, Bytes> total(graph.buffer_count());
  for (std::size_t i = graph.buffer_count(); i-- > 0;) {
    const auto id = static_cast<BufferId>(i);
    const Buffer& buffer = graph[id];
    total[id] += buffer.size;
    if (buffer.is_input()) {
      plan.releases[id] = buffer.freeable ? buffer.size : 0;
      continue;
    }
    const bool is_member = buffer.member_of != kNoBuffer;
    if (is_member) total[buffer.member_of] += total[id];
    plan.allocates[buffer.producer] += buffer.size_alloc.value_or(is_member ? 0 : total[id]);
    plan.releases[id] = buffer.size_free.value_or(buffer.size);
  }
}

void add_uses(const Graph& graph, Plan& plan) {
  struct Name {
    // The nearest mutated buffer that reading this one keeps alive. It skips those with nothing to free, so a long
    // chain takes linear time.
    BufferId keeps = kNoBuffer;
    NodeId listed_by = kNoNode;
    bool releases = false;
  };
  IdVector<BufferId, Name> names(graph.buffer_count());
  for (const BufferId id : graph.buffers()) {
    names[id].releases = plan.releases[id] != 0;
    const BufferId target = graph[id].mutates;
    if (target != kNoBuffer && !graph[target].is_input())
      names[id].keeps = names[target].releases ? target : names[target].keeps;
  }
  plan.uses.reserve(graph.node_count(), graph.edge_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId read : graph.reads(node)) {
      for (BufferId id = read; id != kNoBuffer && names[id].listed_by != node; id = names[id].keeps) {
        names[id].listed_by = node;
        if (names[id].releases) plan.uses.add(id);
      }
    }
    plan.uses.end_row();
  }
  plan.users = plan.uses.inverted(graph.buffer_count());

  for (const BufferId id : graph.buffers()) {
    const bool used = !plan.users[id].empty();
    if (used && !graph[id].returned) {
      plan.frees[id] = plan.releases[id];
      plan.last_users[id] = plan.users[id].back();
    }
    if (graph[id].is_input()) {
      if (!used) plan.releases[id] = 0;
      plan.input_bytes += plan.releases[id];
    } else if (!used && !graph[id].returned) {
      plan.discards[graph[id].producer] += plan.releases[id];
    }
    if (graph[id].returned) plan.returned_bytes += plan.releases[id];
  }
}

void add_start(const Graph& graph, Plan& plan) {
  Bytes live = plan.input_bytes;
  for (const NodeId node : graph.nodes()) {
    plan.kinds[index_of(graph[node].kind)] = true;
    const Bytes after_alloc = live + plan.allocates[node];
    live = after_alloc - plan.discards[node];
    for (const BufferId used : plan.uses[node]) live -= plan.last_users[used] == node ? plan.frees[used] : 0;
    plan.start[index_of(node)] = {after_alloc, live};
  }
}

void add_edges(const Graph& graph, Plan& plan) {
  Rows<NodeId, BufferId> names;
  names.reserve(graph.node_count(), graph.edge_count());
  plan.needs.reserve(graph.node_count(), graph.edge_count());
  IdVector<NodeId, NodeId> listed_by(graph.node_count(), kNoNode);
  // A compact copy of the producers misses the cache far less than the buffers do, when edges lead all over a large
  // graph.
  IdVector<BufferId, NodeId> producers(graph.buffer_count());
  for (const BufferId id : graph.buffers()) producers[id] = graph[id].producer;
  for (const NodeId node : graph.nodes()) {
    for (const auto edges : {graph.reads(node), graph.after(node)}) {
      for (const BufferId buffer : edges) {
        const NodeId producer = producers[buffer];
        if (producer == kNoNode) continue;
        names.add(buffer);
        if (listed_by[producer] != node) plan.needs.add(producer);
        listed_by[producer] = node;
      }
    }
    names.end_row();
    plan.needs.end_row();
  }
  const Rows<BufferId, NodeId> named_by = names.inverted(graph.buffer_count());

  // Links each storage to its mutations, latest first. lpmf breaks some ties by the resulting order of successors.
  IdVector<BufferId, BufferId> next_name(graph.buffer_count(), kNoBuffer);
  for (const BufferId id : graph.buffers()) {
    if (graph.storage(id) == id) continue;
    next_name[id] = next_name[graph.storage(id)];
    next_name[graph.storage(id)] = id;
  }
  listed_by.assign(graph.node_count(), kNoNode);
  plan.successors.reserve(graph.node_count(), graph.edge_count());
  for (const NodeId node : graph.nodes()) {
    for (const BufferId output : graph.outputs(node)) {
      const bool is_storage = graph.storage(output) == output;
      for (BufferId name = output; name != kNoBuffer; name = is_storage ? next_name[name] : kNoBuffer) {
        for (const NodeId successor : named_by[name]) {
          if (listed_by[successor] != node) plan.successors.add(successor);
          listed_by[successor] = node;
        }
      }
    }
    plan.successors.end_row();
  }
  plan.predecessors = plan.successors.inverted(graph.node_count());
}

}  // namespace

Plan::Plan(const Graph& planned)
    : graph(planned),
      allocates(planned.node_count()),
      discards(planned.node_count()),
      releases(planned.buffer_count()),
      frees(planned.buffer_count()),
      start(planned.node_count()),
      last_users(planned.buffer_count(), kNoNode) {
  add_sizes(graph, *this);
  add_uses(graph, *this);
  add_start(graph, *this);
  add_edges(graph, *this);
}

}  // namespace peakfuzz::schedule
