// An operation, and what it is applied to.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/tensor/operation.h"

namespace peakfuzz::metadata {

enum class NodeId : std::uint32_t {};

struct Call {
  const Operation* op = nullptr;
  std::vector<NodeId> reads;
  std::vector<Literal> literals;  // One for each parameter.

  bool is(std::string_view name) const { return op->name == name; }
  bool is_input() const { return op->style == Style::kPlaceholder; }
  bool is_output() const { return op->style == Style::kOutput; }
  bool operator==(const Call&) const = default;
};

// A call of an operation that exists. Parameters beyond `literals` get their plain values.
Call make_call(std::string_view name, std::vector<NodeId> reads, std::vector<Literal> literals = {});
// An input that is laid out like `tensor`. PyTorch gives a symbolic one a symbol for each size above 1.
Call input_call(const Tensor& tensor, bool symbolic = false);
bool is_symbolic_input(const Call& call);

using Values = IdVector<NodeId, Value>;

// The value of a node, from those of the nodes that it reads. New storage is named after the node, so computing it
// again gives an equal value.
Inferred infer(NodeId node, const Call& call, const Values& values);

}  // namespace peakfuzz::metadata
