// Compares two sets of metadata for one graph, and puts them into words.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "src/suites/metadata/graph/typed_graph.h"

namespace peakfuzz::metadata {

// Each side numbers storage in its own way. Here a storage is known by the first result that holds it.
class Metadata {
 public:
  using Holder = std::pair<NodeId, std::size_t>;

  // Both must outlive it.
  Metadata(const TypedGraph& graph, const Values& values);

  const Value& operator[](NodeId node) const { return values_[node]; }
  Holder holder(const Tensor& tensor) const { return holders_.at(tensor.storage); }
  // Such as "float32[2, 3], strides [3, 1], in the storage of x0".
  std::string describe(NodeId node, const IdVector<NodeId, std::string>& names) const;

 private:
  const Values& values_;
  std::map<std::uint32_t, Holder> holders_;
};

// These words are part of symptoms.
inline constexpr std::string_view kMissing = "no value";
inline constexpr std::string_view kStorage = "storage";
inline constexpr std::string_view kStrides = "strides";
inline constexpr std::string_view kIdleStrides = "strides of dimensions of size 1";
inline constexpr std::string_view kOffset = "offset";

// The first aspect in which the node's two values differ. Empty if they don't.
std::string_view difference(const Metadata& a, const Metadata& b, NodeId node);

// "n1 = amax(x0, dims=[-1], keepdim=True)".
std::string call_text(NodeId node, const Call& call, const IdVector<NodeId, std::string>& names);

}  // namespace peakfuzz::metadata
