#include "src/suites/schedule/graph/draft.h"

#include <algorithm>
#include <utility>

#include "src/suites/schedule/graph/implied_edges.h"

namespace peakfuzz::schedule {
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

// Appends the row for the newest of `count` items. A row that only repeats rank 0's figure is left empty.
template <class Table, class Figure>
void add_other_ranks(Table& table, std::size_t count, const std::vector<Figure>& row, Figure own) {
  if (std::ranges::all_of(row, [&](Figure figure) { return figure == own; })) return;
  table.resize(count);
  table.back() = row;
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
    OtherRanks& others = parts_.other_ranks;
    if (!others.sizes.empty()) others.sizes.resize(parts_.buffers.size());
    if (!others.runtimes_ns.empty()) others.runtimes_ns.resize(parts_.nodes.size());
    parts_.repeat = draft_.repeat;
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
    leads_to_a_free_.push_back(frees_as_a_name(buffer) ||
                               (buffer.mutates != kNoBuffer && leads_to_a_free_[buffer.mutates]));
    if (buffer.mutates == kNoBuffer && !buffer.tuple)
      add_other_ranks(parts_.other_ranks.sizes, parts_.buffers.size(), draft_.buffers[old].other_sizes, buffer.size);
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
    add_other_ranks(parts_.other_ranks.runtimes_ns, parts_.nodes.size(), node.other_runtimes_ns, node.runtime_ns);
    const std::size_t first_after = parts_.after.item_count();
    const std::size_t first_output = parts_.buffers.size();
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
      if (made.mutates == kNoBuffer || !leads_to_a_free_[made.mutates]) continue;
      const NodeId maker = parts_.buffers[made.mutates].producer;
      const auto from_maker = [&](BufferId named) { return parts_.buffers[named].producer == maker; };
      if (maker != id && std::ranges::none_of(parts_.reads.all().subspan(first_read), from_maker) &&
          std::ranges::none_of(parts_.after.all().subspan(first_after), from_maker)) {
        parts_.reads.add(made.mutates);
      }
    }
    if (is_communication(node.kind) || parts_.buffers.size() == first_output) parts_.nodes[id].effect = Effect::kNone;
    if (node.kind != Kind::kCollective) parts_.nodes[id].collective = CollectiveOp::kUnstated;
    for (const ReadDetail& detail : node.read_details) add_detail(detail);
    parts_.reads.end_row();
    parts_.after.end_row();
  }

  // For the newest node, whose reads are the newest row.
  void add_detail(ReadDetail detail) {
    detail.buffer = existing(detail.buffer);
    if (detail.buffer == kNoBuffer || listed_in_[detail.buffer] != row_) return;
    const bool is_plain = detail.weak ? parts_.buffers[detail.buffer].is_input()
                                      : detail.size == parts_.buffers[storage_[detail.buffer]].size;
    if (is_plain) return;
    parts_.read_details.resize(parts_.nodes.size());
    parts_.read_details.back().push_back(detail);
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
  IdVector<BufferId, BufferId> renumbered_;  // By the draft's ids. The three below are by the new ones.
  IdVector<BufferId, BufferId> storage_;
  IdVector<BufferId, std::size_t> listed_in_;
  IdVector<BufferId, bool> leads_to_a_free_;
  std::size_t row_ = 0;
};

}  // namespace

Draft::Draft(const Graph& graph)
    : name(graph.labels().graph), group_names(graph.labels().groups), repeat(graph.repeat()) {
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
    node.read_details.assign(graph.read_details(id).begin(), graph.read_details(id).end());
    for (const BufferId output : graph.outputs(id)) node.outputs.push_back(output);
    if (!labels.nodes.empty()) node.name = labels.nodes[id];
    if (!labels.origins.empty()) node.origin = labels.origins[id];
  }
  const OtherRanks& others = graph.other_ranks();
  for (const BufferId id : others.sizes.ids()) buffers[id].other_sizes = others.sizes[id];
  for (const NodeId id : others.runtimes_ns.ids()) nodes[index_of(id)].other_runtimes_ns = others.runtimes_ns[id];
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
    std::ranges::for_each(node.read_details, follow, &ReadDetail::buffer);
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

Graph on_rank(const Graph& graph, std::size_t rank) {
  Draft draft(graph);
  const auto adopt = [&](auto& figure, auto& others) {
    if (rank > 0 && rank <= others.size()) figure = others[rank - 1];
    others.clear();
  };
  for (Draft::Buffer& buffer : draft.buffers) adopt(buffer.size, buffer.other_sizes);
  for (Draft::Node& node : draft.nodes) adopt(node.runtime_ns, node.other_runtimes_ns);
  return draft.build();
}

}  // namespace peakfuzz::schedule
