#include "src/suites/metadata/comparison.h"

#include <algorithm>
#include <vector>

#include "src/base/text.h"

namespace peakfuzz::metadata {
namespace {

bool same_where_it_counts(const Tensor& a, const Tensor& b) {
  for (std::size_t dim = 0; dim < a.rank(); ++dim) {
    if (a.shape[dim] != 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return true;
}

}  // namespace

Metadata::Metadata(const TypedGraph& graph, const Values& values) : values_(values) {
  for (const NodeId node : graph.order()) {
    const std::vector<Tensor>& tensors = values[node].tensors;
    for (std::size_t i = 0; i < tensors.size(); ++i) holders_.try_emplace(tensors[i].storage, node, i);
  }
}

std::string Metadata::describe(NodeId node, const IdVector<NodeId, std::string>& names) const {
  std::vector<std::string> parts;
  for (const Tensor& tensor : values_[node].tensors) {
    std::string part = text("{}{}", name_of(tensor.dtype), dims_text(tensor.shape));
    if (tensor.device != Device::kCpu) part += text(" on {}", name_of(tensor.device));
    if (tensor.strides != contiguous_strides(tensor.shape)) part += text(" with strides {}", dims_text(tensor.strides));
    if (tensor.offset != 0) part += text(" at offset {}", tensor.offset);
    if (const auto [owner, result] = holder(tensor); owner != node || result != parts.size())
      part += text(" in {}{}", display(names[owner]), values_[owner].is_tuple ? text("[{}]", result) : "");
    parts.push_back(std::move(part));
  }
  return parts.empty()            ? std::string(kMissing)
         : values_[node].is_tuple ? text("({})", join(parts, ", "))
                                  : parts.front();
}

std::string_view difference(const Metadata& a, const Metadata& b, NodeId node) {
  if (a[node].known() != b[node].known()) return kMissing;
  if (a[node].is_tuple != b[node].is_tuple || a[node].tensors.size() != b[node].tensors.size())
    return "number of results";
  const auto differ = [&](auto same) { return !std::ranges::equal(a[node].tensors, b[node].tensors, same); };
  using T = const Tensor&;
  if (differ([](T x, T y) { return x.shape == y.shape; })) return "shape";
  if (differ([](T x, T y) { return x.dtype == y.dtype; })) return "dtype";
  if (differ([](T x, T y) { return x.device == y.device; })) return "device";
  if (differ(same_where_it_counts)) return kStrides;
  if (differ([](T x, T y) { return x.offset == y.offset; })) return kOffset;
  if (differ([&](T x, T y) { return a.holder(x) == b.holder(y); })) return kStorage;
  return differ([](T x, T y) { return x.strides == y.strides; }) ? kIdleStrides : "";
}

std::string call_text(NodeId node, const Call& call, const IdVector<NodeId, std::string>& names) {
  std::vector<std::string> arguments;
  arguments.reserve(call.reads.size());
  for (const NodeId read : call.reads) arguments.push_back(display(names[read]));
  if (call.is_output()) return text("return {}", arguments.empty() ? "nothing" : join(arguments, ", "));
  if (call.is_input()) return text("{} = {}input", display(names[node]), is_symbolic_input(call) ? "symbolic " : "");
  for (std::size_t i = 0; i < call.literals.size(); ++i) {
    const Parameter& parameter = call.op->parameters[i];
    if (!parameter.keyword || call.literals[i] != parameter.plain)
      arguments.push_back(text("{}={}", parameter.name, literal_text(call.literals[i])));
  }
  return text("{} = {}({})", display(names[node]), call.op->name, join(arguments, ", "));
}

}  // namespace peakfuzz::metadata
