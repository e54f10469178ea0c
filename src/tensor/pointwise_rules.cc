// Elementwise operations, with broadcasting and type promotion, and copies.
#include <algorithm>
#include <array>

#include "src/tensor/rules.h"

namespace peakfuzz::rules {
namespace {

int category(Dtype dtype) { return is_float(dtype) ? 2 : dtype == Dtype::kBool ? 0 : 1; }
bool is_half(Dtype dtype) { return dtype == Dtype::kFloat16 || dtype == Dtype::kBfloat16; }

Dtype wider(Dtype a, Dtype b) { return a != b && is_half(a) && is_half(b) ? Dtype::kFloat32 : std::max(a, b); }

// Arithmetic on 16 bits is done in 32.
Dtype working(Dtype dtype) { return is_half(dtype) ? Dtype::kFloat32 : dtype; }

// Tensors with dimensions settle the type. Those without, and then literals, count only if their category is higher.
Dtype promoted(const Arguments& arguments, std::size_t first = 0) {
  std::array<std::optional<Dtype>, 3> tiers;
  for (std::size_t i = first; i < arguments.reads.size(); ++i) {
    const Tensor& tensor = arguments.tensor(i);
    std::optional<Dtype>& tier = tiers[tensor.rank() == 0 ? 1 : 0];
    tier = wider(tier.value_or(tensor.dtype), tensor.dtype);
  }
  for (const Literal& literal : arguments.literals) {
    if (std::holds_alternative<double>(literal)) tiers[2] = Dtype::kFloat32;
    if (std::holds_alternative<std::int64_t>(literal)) tiers[2] = Dtype::kInt64;
  }
  Dtype result = Dtype::kBool;
  for (const std::optional<Dtype>& tier : tiers) {
    if (tier && category(*tier) > category(result)) result = *tier;
  }
  return result;
}

// Widens `shape` so that `other` broadcasts to it too.
bool widen(Dims& shape, const Dims& other) {
  while (shape.size() < other.size()) shape.insert(0, 1);
  for (std::size_t i = 0; i < other.size(); ++i) {
    std::int64_t& size = shape[shape.size() - other.size() + i];
    if (size != 1 && other[i] != 1 && size != other[i]) return false;
    size = std::max(size, other[i]);
  }
  return true;
}

// The operands from `first` on are converted to `common` before they are broadcast, which closes their gaps and so
// bears on the result's strides.
Inferred elementwise(const Arguments& arguments, Dtype common, Dtype result_dtype, std::size_t first = 0) {
  Tensor result = {.dtype = result_dtype};
  std::vector<Tensor> operands;
  operands.reserve(arguments.reads.size());
  for (const Value* read : arguments.reads) {
    const Tensor& operand = operands.emplace_back(read->tensors.front());
    if (!widen(result.shape, operand.shape)) return "the shapes do not broadcast";
    result.device = std::max(result.device, operand.device);
    result.data_source = std::max(result.data_source, operand.data_source);
  }
  if (result.shape.product() > kMaxElements) return "the result has more than 2^30 elements";
  for (Tensor& operand : operands) {
    if (operand.device != result.device && operand.rank() != 0) return "the operands are on different devices";
    if (result.data_source != 0 && operand.rank() != 0 &&
        (operand.data_source != result.data_source || operand.shape != result.shape))
      return "whether the shapes broadcast depends on data";
    if (&operand >= &operands[first] && operand.dtype != common) operand.strides = preserved_strides(operand);
    operand = broadcast(operand, result.shape);
  }
  result.strides = elementwise_strides(operands);
  return result;
}

Tensor copy_of(const Tensor& tensor, const Dims& strides) {
  Tensor copy = fresh(tensor, tensor.shape);
  copy.strides = strides;
  return copy;
}

}  // namespace

Inferred arithmetic(const Arguments& arguments) {
  const Dtype dtype = promoted(arguments);
  return elementwise(arguments, working(dtype), dtype);
}

Inferred signed_arithmetic(const Arguments& arguments) {
  if (arguments.tensor().dtype == Dtype::kBool) return "it does not take bool";
  return arithmetic(arguments);
}

Inferred real_function(const Arguments& arguments) {
  const Dtype common = promoted(arguments);
  const Dtype dtype = is_float(common) ? common : Dtype::kFloat32;
  return elementwise(arguments, working(dtype), dtype);
}

Inferred float_function(const Arguments& arguments) {
  if (!is_float(arguments.tensor().dtype)) return "it takes only floating-point tensors";
  return arithmetic(arguments);
}

Inferred comparison(const Arguments& arguments) {
  return elementwise(arguments, working(promoted(arguments)), Dtype::kBool);
}

Inferred where(const Arguments& arguments) {
  if (arguments.tensor().dtype != Dtype::kBool) return "the condition is not bool";
  const Dtype dtype = promoted(arguments, 1);
  return elementwise(arguments, dtype, dtype, 1);
}

Inferred cast(const Arguments& arguments) {
  Tensor copy = copy_of(arguments.tensor(), preserved_strides(arguments.tensor()));
  copy.dtype = arguments.get<Dtype>(0);
  return copy;
}

Inferred to_device(const Arguments& arguments) {
  Tensor copy = copy_of(arguments.tensor(), arguments.tensor().strides);
  copy.device = arguments.get<Device>(0);
  return copy;
}

Inferred clone(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const Format format = arguments.get<Format>(0);
  if (format == Format::kContiguous) return fresh(tensor, tensor.shape);
  if (format == Format::kPreserve) return copy_of(tensor, tensor.rank() == 1 ? Dims{1} : preserved_strides(tensor));
  if (tensor.rank() != 4) return "channels_last needs 4 dimensions";
  return copy_of(tensor, channels_last_strides(tensor.shape));
}

}  // namespace peakfuzz::rules
