#include "src/graph/draft.h"

#include <algorithm>

namespace peakfuzz {
namespace {

void shrink_to_fit(IdVector<BufferId, Buffer>& buffers, Bytes most_bytes) {
  const auto fits = [&] {
    Bytes room = most_bytes;
    return std::ranges::all_of(buffers, [&](const Buffer& buffer) { return (room -= buffer.extent()) >= 0; });
  };
  while (!fits()) {
    for (Buffer& buffer : buffers) {
      buffer.size /= 2;
      if (buffer.size_alloc) *buffer.size_alloc /= 2;
      if (buffer.size_free) *buffer.size_free /= 2;
    }
  }
}

class Builder {
 public:
  explicit Builder(const Draft& draft) : draft_(draft), renumbered_(draft.buffers.size(), kNoBuffer) {
    parts_.nodes.reserve(draft.nodes.size());
    parts_.buffers.reserve(draft.buffers.size());
    parts_.reads.reserve(draft.nodes.size(), 3 * draft.nodes.size());
    parts_.after.reserve(draft.nodes.size(), 0);
    storage_.reserve(draft.buffers.size());
    listed_in_.reserve(draft.buffers.size());
  }

  Graph build(Bytes most_bytes) && {
    for (const BufferId input : draft_.inputs) add_buffer(input, kNoNode);
    for (const Draft::Node& node : draft_.nodes) add_node(node);
    shrink_to_fit(parts_.buffers, most_bytes);
    add_labels();
    return Graph(std::move(parts_));
  }

 private:
  BufferId existing(BufferId old) const { return old == kNoBuffer ? kNoBuffer : renumbered_[old]; }

  void add_buffer(BufferId old, NodeId producer) {
    if (renumbered_[old] != kNoBuffer) return;
    Buffer buffer = static_cast<const Buffer&>(draft_.buffers[old]);
    if (producer == kNoNode) buffer = {.size = buffer.size, .freeable = buffer.freeable, .returned = buffer.returned};
    buffer.producer = producer;
    buffer.freeable = buffer.freeable && producer == kNoNode;
    buffer.mutates = existing(buffer.mutates);
    buffer.member_of = existing(buffer.member_of);
    if (buffer.member_of != kNoBuffer && !parts_.buffers[buffer.member_of].tuple) buffer.member_of = kNoBuffer;
    if (buffer.mutates != kNoBuffer) buffer.tuple = false;
    if (buffer.mutates != kNoBuffer || buffer.tuple) buffer.size = 0;
    renumbered_[old] = parts_.buffers.add(buffer);
    storage_.push_back(buffer.mutates == kNoBuffer ? renumbered_[old] : storage_[buffer.mutates]);
    listed_in_.push_back(0);
  }

  void add_row(const std::vector<BufferId>& old_ids, Rows<NodeId, BufferId>& rows) {
    ++row_;
    for (const BufferId old : old_ids) {
      const BufferId id = existing(old);
      if (id == kNoBuffer || listed_in_[id] == row_) continue;
      listed_in_[id] = row_;
      rows.add(id);
    }
  }

  void add_node(const Draft::Node& node) {
    const NodeId id = parts_.nodes.add(static_cast<const Node&>(node));
    add_row(node.after, parts_.after);
    const std::size_t first_read = parts_.reads.item_count();
    add_row(node.reads, parts_.reads);
    for (const BufferId output : node.outputs) {
      add_buffer(output, id);
      const Buffer& made = parts_.buffers[renumbered_[output]];
      if (made.producer != id) continue;
      const bool mutates_input = made.mutates != kNoBuffer && parts_.buffers[made.mutates].is_input();
      for (const BufferId needed : {mutates_input ? kNoBuffer : made.mutates, made.member_of}) {
        if (needed == kNoBuffer || parts_.buffers[needed].producer == id) continue;
        const auto shares_storage = [&](BufferId read) { return storage_[read] == storage_[needed]; };
        if (std::ranges::none_of(parts_.reads.all().subspan(first_read), shares_storage)) parts_.reads.add(needed);
      }
    }
    parts_.reads.end_row();
    parts_.after.end_row();
  }

  void add_labels() {
    Labels& labels = parts_.labels;
    labels.graph = draft_.name;
    labels.groups = draft_.group_names;
    if (std::ranges::any_of(draft_.nodes, [](const Draft::Node& node) { return !node.origin.is_null(); })) {
      for (const Draft::Node& node : draft_.nodes) labels.origins.push_back(node.origin);
    }
    if (std::ranges::any_of(draft_.nodes, [](const Draft::Node& node) { return node.name.empty(); })) return;
    labels.buffers.resize(parts_.buffers.size());
    for (const BufferId old : draft_.buffers.ids()) {
      if (renumbered_[old] != kNoBuffer) labels.buffers[renumbered_[old]] = draft_.buffers[old].name;
    }
    if (std::ranges::any_of(labels.buffers, &std::string::empty)) return labels.buffers.clear();
    for (const Draft::Node& node : draft_.nodes) labels.nodes.push_back(node.name);
  }

  const Draft& draft_;
  GraphParts parts_;
  IdVector<BufferId, BufferId> renumbered_;  // By the draft's ids. The two below are by the new ones.
  IdVector<BufferId, BufferId> storage_;
  IdVector<BufferId, std::size_t> listed_in_;
  std::size_t row_ = 0;
};

}  // namespace

Draft::Draft(const Graph& graph) : name(graph.labels().graph), group_names(graph.labels().groups) {
  const Labels& labels = graph.labels();
  buffers.reserve(graph.buffer_count());
  nodes.reserve(graph.node_count());
  for (const BufferId id : graph.buffers())
    buffers.push_back({graph[id], labels.buffers.empty() ? "" : graph.name(id)});
  for (const BufferId id : graph.inputs()) inputs.push_back(id);
  for (const NodeId id : graph.nodes()) {
    Node& node = nodes.emplace_back(Node{graph[id]});
    node.reads.assign(graph.reads(id).begin(), graph.reads(id).end());
    node.after.assign(graph.after(id).begin(), graph.after(id).end());
    for (const BufferId output : graph.outputs(id)) node.outputs.push_back(output);
    if (!labels.nodes.empty()) node.name = labels.nodes[id];
    if (!labels.origins.empty()) node.origin = labels.origins[id];
  }
}

BufferId Draft::add_input(Bytes size, bool freeable) {
  inputs.push_back(buffers.add({{.size = size, .freeable = freeable}}));
  return inputs.back();
}

BufferId Draft::add_buffer(Bytes size) { return buffers.add({{.size = size}}); }

void Draft::redirect(const IdVector<BufferId, BufferId>& replacement) {
  const auto follow = [&](BufferId& id) {
    if (id != kNoBuffer) id = replacement[id];
  };
  for (Node& node : nodes) {
    std::ranges::for_each(node.reads, follow);
    std::ranges::for_each(node.after, follow);
  }
  for (Buffer& buffer : buffers) {
    follow(buffer.mutates);
    follow(buffer.member_of);
  }
}

void Draft::forget_names() {
  name.clear();
  group_names.clear();
  for (Node& node : nodes) node.name.clear();
  for (Buffer& buffer : buffers) buffer.name.clear();
}

Graph Draft::build(Bytes most_bytes) const { return Builder(*this).build(most_bytes); }

Graph reordered(const Graph& graph, const Order& order) {
  Draft draft(graph);
  // Default names follow the position, and these must follow the node.
  for (const BufferId id : graph.buffers()) draft.buffers[id].name = graph.name(id);
  std::vector<Draft::Node> nodes;
  nodes.reserve(order.size());
  for (const NodeId node : order) {
    nodes.push_back(std::move(draft.nodes[index_of(node)]));
    nodes.back().name = graph.name(node);
  }
  draft.nodes = std::move(nodes);
  return draft.build();
}

}  // namespace peakfuzz
