#include "src/suites/metadata/graph/call.h"

#include <algorithm>
#include <array>

#include "src/tensor/rules.h"

namespace peakfuzz::metadata {
namespace {

const char* unfit(const Tensor& tensor) {
  if (tensor.rank() > kMaxRank) return "the result has more than 5 dimensions";
  if (std::ranges::any_of(tensor.shape, [](std::int64_t size) { return size < 1; })) return "the result is empty";
  if (tensor.shape.product() > kMaxElements) return "the result has more than 2^30 elements";
  const auto too_far = [](std::int64_t distance) { return distance > kMaxElements; };
  if (too_far(tensor.offset) || std::ranges::any_of(tensor.strides, too_far))
    return "a stride or the offset passes 2^30";
  return nullptr;
}

}  // namespace

Call make_call(std::string_view name, std::vector<NodeId> reads, std::vector<Literal> literals) {
  const Operation* op = find_operation(name);
  while (literals.size() < op->parameters.size()) literals.push_back(op->parameters[literals.size()].plain);
  return {op, std::move(reads), std::move(literals)};
}

Call input_call(const Tensor& tensor, bool symbolic) {
  return make_call("input", {}, {tensor.shape, tensor.strides, tensor.offset, tensor.dtype, tensor.device, symbolic});
}

bool is_symbolic_input(const Call& call) { return call.is_input() && std::get<bool>(call.literals.back()); }

Inferred infer(NodeId node, const Call& call, const Values& values) {
  const Operation& op = *call.op;
  if (call.reads.size() < op.least_reads || call.reads.size() > op.most_reads)
    return "it has the wrong number of operands";
  std::array<const Value*, kMostOperands> reads{};
  for (std::size_t i = 0; i < call.reads.size(); ++i) {
    const Value& read = *(reads[i] = &values[call.reads[i]]);
    if (!read.known()) return "an operand has no metadata";
    if (read.is_tuple != (op.rule == rules::getitem))
      return read.is_tuple ? "only getitem can read several results" : "its operand has only one result";
    if (read.tensors.front().data_source != 0 && !op.has(kTakesUnknownSizes))
      return "it does not take sizes that depend on data";
  }
  Inferred inferred = op.rule({std::span(reads).first(call.reads.size()), call.literals});
  std::uint32_t storage = static_cast<std::uint32_t>(node) * rules::kMaxResults;
  for (Tensor& tensor : inferred.value.tensors) {
    if (const char* problem = unfit(tensor)) return problem;
    ++storage;
    if (tensor.storage == 0) tensor.storage = storage;
    if (op.group == Group::kDataDependent) tensor.data_source = storage;
  }
  return inferred;
}

}  // namespace peakfuzz::metadata
