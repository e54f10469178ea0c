#include "src/suites/metadata/passes/queries.h"

#include <algorithm>

namespace peakfuzz::metadata {

const Lowering& Lowering::standard() {
  static const Lowering kStandard = [] {
    Lowering lowering;
    for (const Operation& op : operations()) {
      if (op.has(kFallback)) lowering.fallbacks.emplace(op.target);
      if (op.has(kRealizesInputs)) lowering.realizes_inputs.emplace(op.target);
    }
    return lowering;
  }();
  return kStandard;
}

bool is_realized(const TypedGraph& graph, NodeId node, const Lowering& lowering) {
  const Call& maker = graph[graph[node].is("getitem") ? graph[node].reads.front() : node];
  if (maker.is_input() || maker.is_output() || lowering.fallbacks.contains(maker.op->target)) return true;
  return std::ranges::any_of(graph.users(node), [&](NodeId user) {
    return user == kOutputNode || lowering.realizes_inputs.contains(graph[user].op->target);
  });
}

bool matches(const TypedGraph& graph, NodeId node, Pattern pattern) {
  const Call& call = graph[node];
  const bool is_callable = call.op->style == Style::kFunction || call.op->style == Style::kMethod;
  if (!is_callable || call.op->target != pattern.function->target || call.op->has(kReadsList)) return false;
  return graph[call.reads.front()].op == pattern.module && graph.users(call.reads.front()).size() == 1;
}

std::int64_t count_flops(const TypedGraph& graph, NodeId node, const Values& values) {
  const Call& call = graph[node];
  if (call.op->group != Group::kProduct) return 0;
  const auto shape = [&](NodeId of) { return values[of].tensors.front().shape; };
  if (!call.is("convolution")) {
    const Dims right = shape(call.reads.back());
    return 2 * shape(node).product() * right[right.size() - 2];
  }
  // Each weight is applied once at each place of the result, or of the image if it is transposed.
  Dims places = shape(std::get<bool>(call.literals[3]) ? call.reads.front() : node);
  places.erase(1);
  return 2 * places.product() * shape(call.reads[1]).product();
}

}  // namespace peakfuzz::metadata
