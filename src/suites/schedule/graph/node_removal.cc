#include "src/suites/schedule/graph/node_removal.h"

#include <algorithm>
#include <vector>

#include "src/base/ids.h"

namespace peakfuzz::schedule {
namespace {

using Marks = std::vector<bool>;

Marks range(const Draft& draft, std::size_t begin, std::size_t end) {
  Marks marked(draft.nodes.size());
  for (std::size_t i = begin; i < end; ++i) marked[i] = true;
  return marked;
}

Marks with_companions(const Draft& draft, Marks marked) {
  for (std::size_t i = 0; i < draft.nodes.size(); ++i) {
    for (const BufferId output : draft.nodes[i].outputs) {
      const Draft::Buffer& buffer = draft.buffers[output];
      const bool is_wait = draft.nodes[i].kind == Kind::kWait;
      for (const BufferId source : is_wait ? draft.nodes[i].reads : std::vector{buffer.member_of}) {
        if (source == kNoBuffer || draft.buffers[source].is_input()) continue;
        const std::size_t producer = index_of(draft.buffers[source].producer);
        if (marked[producer] && (!is_wait || draft.nodes[producer].kind == Kind::kCollective)) marked[i] = true;
      }
    }
  }
  return marked;
}

void erase(Draft& draft, const Marks& marked) {
  std::vector<Draft::Node> kept;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (!marked[i]) kept.push_back(std::move(draft.nodes[i]));
  }
  draft.nodes = std::move(kept);
}

// Replaces each edge from a marked node by that node's own edges.
void inherit(Draft& draft, const Marks& marked, std::vector<BufferId> Draft::Node::* edges) {
  // Without a limit on inherited edges, a dense graph would grow quadratically.
  constexpr std::size_t kMostEdges = 64;
  for (Draft::Node& node : draft.nodes) {
    for (const BufferId buffer : std::vector(node.*edges)) {
      const NodeId producer = draft.buffers[buffer].producer;
      if (producer == kNoNode || !marked[index_of(producer)]) continue;
      for (const BufferId inherited : draft.nodes[index_of(producer)].*edges) {
        if ((node.*edges).size() < kMostEdges && !std::ranges::contains(node.*edges, inherited))
          (node.*edges).push_back(inherited);
      }
    }
  }
}

// Names of a storage that lose their node fall back to the name before. Other outputs get `substitute(node, output)`.
template <class Substitute>
void replace_outputs(Draft& draft, const Marks& marked, Substitute substitute) {
  IdVector<BufferId, BufferId> replacement;
  for (const BufferId id : draft.buffers.ids()) replacement.push_back(id);
  IdVector<BufferId, BufferId> newest_name = replacement;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    for (const BufferId output : draft.nodes[i].outputs) {
      const BufferId storage = draft.buffers[output].mutates;
      if (!marked[i]) {
        if (storage != kNoBuffer) newest_name[storage] = output;
        continue;
      }
      const BufferId standing_in = storage != kNoBuffer ? newest_name[storage] : substitute(draft.nodes[i], output);
      replacement[output] = standing_in == kNoBuffer ? kNoBuffer : replacement[standing_in];
    }
  }
  // An ordering edge on a removed node means nothing on its substitute.
  for (Draft::Node& node : draft.nodes) {
    std::erase_if(node.after, [&](BufferId b) {
      return !draft.buffers[b].is_input() && marked[index_of(draft.buffers[b].producer)];
    });
  }
  draft.redirect(replacement);
  erase(draft, marked);
}

void to_inputs(Draft& draft, std::size_t begin, std::size_t end, bool freeable) {
  const Marks marked = with_companions(draft, range(draft, begin, end));
  inherit(draft, marked, &Draft::Node::after);
  replace_outputs(draft, marked, [&](const Draft::Node& /*node*/, BufferId output) {
    draft.buffers[output].freeable = freeable;
    draft.inputs.push_back(output);
    return output;
  });
}

}  // namespace

void drop_nodes(Draft& draft, std::size_t begin, std::size_t end) { erase(draft, range(draft, begin, end)); }

void bypass_nodes(Draft& draft, std::size_t begin, std::size_t end) {
  const Marks marked = range(draft, begin, end);
  inherit(draft, marked, &Draft::Node::reads);
  inherit(draft, marked, &Draft::Node::after);
  erase(draft, marked);
}

void splice_out_nodes(Draft& draft, std::size_t begin, std::size_t end) {
  const Marks marked = with_companions(draft, range(draft, begin, end));
  inherit(draft, marked, &Draft::Node::after);
  replace_outputs(draft, marked, [](const Draft::Node& node, BufferId /*output*/) {
    return node.reads.empty() ? kNoBuffer : node.reads.front();
  });
}

void nodes_to_inputs(Draft& draft, std::size_t begin, std::size_t end) { to_inputs(draft, begin, end, false); }

void nodes_to_freeable_inputs(Draft& draft, std::size_t begin, std::size_t end) { to_inputs(draft, begin, end, true); }

void merge_nodes(Draft& draft, std::size_t begin, std::size_t end) {
  const std::size_t first = std::max<std::size_t>(begin, 1);
  Draft::Node& into = draft.nodes[first - 1];
  for (std::size_t i = first; i < end; ++i) {
    const Draft::Node& node = draft.nodes[i];
    into.reads.insert(into.reads.end(), node.reads.begin(), node.reads.end());
    into.after.insert(into.after.end(), node.after.begin(), node.after.end());
    into.read_details.insert(into.read_details.end(), node.read_details.begin(), node.read_details.end());
    into.outputs.insert(into.outputs.end(), node.outputs.begin(), node.outputs.end());
    if (into.kind == Kind::kCompute) into.kind = node.kind;
    if (into.collective == CollectiveOp::kUnstated) into.collective = node.collective;
    if (into.effect == Effect::kNone) into.effect = node.effect;
    if (into.origin.is_null()) into.origin = node.origin;
  }
  drop_nodes(draft, first, end);
}

}  // namespace peakfuzz::schedule
