#include "src/suites/metadata/proposals.h"

#include <algorithm>
#include <utility>

namespace peakfuzz::metadata {
namespace {

std::int64_t draw(Random& random, std::int64_t least, std::int64_t most) {
  return least + static_cast<std::int64_t>(random.below(std::max<std::int64_t>(most - least + 1, 1)));
}

std::int64_t random_size(Random& random) { return random.one_of<std::int64_t>({1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 8}); }

Dtype random_dtype(Random& random) { return static_cast<Dtype>(random.below(kDtypeNames.size())); }

Dims shuffled(Random& random, std::size_t count) {
  Dims order;
  for (std::size_t i = 0; i < count; ++i) order.insert(random.below(i + 1), static_cast<std::int64_t>(i));
  return order;
}

// Some of the dimensions get counted from the end.
Dims either_way(Random& random, Dims dims, std::size_t rank) {
  for (std::int64_t& dim : dims) dim -= random.percent(50) ? static_cast<std::int64_t>(rank) : 0;
  return dims;
}

Dims regrouped(Random& random, const Tensor& tensor) {
  Dims shape = Dims::filled(random.between(tensor.shape.product() == 1 ? 0 : 1, 4), 1);
  if (shape.empty()) return shape;
  // Factors keep their order, so that many of these shapes need no copy.
  std::size_t dim = 0;
  for (std::int64_t size : tensor.shape) {
    while (size > 1) {
      const std::int64_t factor = size % 2 == 0 && random.percent(50) ? 2 : size;
      while (dim + 1 < shape.size() && random.percent(shape[dim] == 1 ? 15 : 60)) ++dim;
      shape[dim] *= factor;
      size /= factor;
    }
  }
  if (random.percent(60)) random.pick(shape) = -1;
  return shape;
}

Dims expansion(Random& random, const Tensor& tensor) {
  Dims shape = tensor.shape;
  for (std::int64_t& size : shape)
    size = size == 1 && random.percent(70) ? random_size(random) : random.percent(70) ? -1 : size;
  if (shape.size() < kMaxRank && random.percent(50)) shape.insert(0, random_size(random));
  return shape;
}

Tensor laid_out(Random& random, Tensor tensor) {
  tensor.strides = contiguous_strides(tensor.shape);
  tensor.offset = 0;
  if (random.percent(55)) return tensor;
  Dims padded = tensor.shape;
  if (!padded.empty() && random.percent(25)) random.pick(padded) += draw(random, 1, 2);
  tensor.strides = tensor.rank() >= 4 && random.percent(50) ? channels_last_strides(padded)
                                                            : strides_in_order(padded, shuffled(random, tensor.rank()));
  if (!padded.empty() && random.percent(10)) random.pick(tensor.strides) = 0;
  if (random.percent(15)) tensor.offset = draw(random, 1, 4);
  return tensor;
}

Dims convolution_operand(Random& random, const Call& call, const Tensor& image, const Tensor& last) {
  const bool transposed = std::get<bool>(call.literals[3]);
  const std::int64_t groups = std::get<std::int64_t>(call.literals[5]);
  if (call.reads.size() == 2) return {transposed ? last.shape[1] * groups : last.shape[0]};
  Dims weight = {draw(random, 1, 3), draw(random, 1, 3), draw(random, 1, 3), draw(random, 1, 3)};
  weight[0] = transposed ? image.shape[1] : weight[0] * groups;
  weight[1] = transposed ? weight[1] : image.shape[1] / groups;
  return weight;
}

// The same number as a flag, an integer or a float.
Literal respelled(Random& random, const Literal& number) {
  const auto* integer = std::get_if<std::int64_t>(&number);
  const auto* real = std::get_if<double>(&number);
  const double value = integer != nullptr       ? static_cast<double>(*integer)
                       : real != nullptr        ? *real
                       : std::get<bool>(number) ? 1
                                                : 0;
  if ((value == 0 || value == 1) && random.percent(33)) return value == 1;
  return random.percent(50) && value > -1e9 && value < 1e9 ? Literal(static_cast<std::int64_t>(value)) : Literal(value);
}

}  // namespace

Tensor random_tensor(Random& random, std::optional<std::size_t> rank) {
  Tensor tensor = {.dtype = random.percent(50) ? Dtype::kFloat32 : random_dtype(random),
                   .device = random.percent(5) ? Device::kMeta : Device::kCpu};
  const std::size_t dims = rank ? *rank : random.one_of<std::size_t>({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5});
  for (std::size_t dim = 0; dim < dims; ++dim) tensor.shape.push_back(random_size(random));
  return laid_out(random, tensor);
}

Literal nearby_literal(Random& random, const Parameter& parameter, Literal literal) {
  if (parameter.role == Role::kScalar && random.percent(70)) return respelled(random, literal);
  auto* number = std::get_if<std::int64_t>(&literal);
  if (auto* dims = std::get_if<Dims>(&literal); dims != nullptr && !dims->empty()) number = &random.pick(*dims);
  if (number != nullptr) *number += random.percent(50) ? 1 : -1;
  return literal;
}

Literal random_literal(Random& random, const Parameter& parameter, const Value& first) {
  const Tensor& tensor = first.tensors.front();
  const auto rank = static_cast<std::int64_t>(tensor.rank());
  if (first.is_tuple) return draw(random, -1, static_cast<std::int64_t>(first.tensors.size()) - 1);
  switch (parameter.role) {
    case Role::kScalar:
      return respelled(random, random.one_of({-2.0, -1.0, 0.0, 0.5, 1.0, 1.0, 2.0, 3.0}));
    case Role::kFlag:
      return random.percent(50);
    case Role::kDim:
      return draw(random, -rank - (random.percent(10) ? 1 : 0), rank - (random.percent(85) ? 1 : 0));
    case Role::kIndex:
      return parameter.name == "end" && random.percent(50) ? draw(random, 2, 9) : draw(random, -3, 3);
    case Role::kCount:
      return static_cast<std::int64_t>(random.skewed(1, 4));
    case Role::kDims: {
      Dims dims = shuffled(random, tensor.rank());
      for (std::size_t keep = random.percent(10) ? 0 : random.skewed(1, 3); dims.size() > keep;) dims.erase(0);
      return either_way(random, dims, tensor.rank());
    }
    case Role::kPermutation: {
      const Dims order = shuffled(random, tensor.rank());
      return random.percent(80) ? order : either_way(random, order, tensor.rank());
    }
    case Role::kShape:
      return regrouped(random, tensor);
    case Role::kExpansion:
      return expansion(random, tensor);
    case Role::kSteps:
      return random.percent(50) ? Dims{1, 1} : Dims{draw(random, 1, 2), draw(random, 1, 3)};
    case Role::kPadding:
      return random.percent(60) ? Dims{0, 0} : Dims{draw(random, 0, 1), draw(random, 0, 2)};
    case Role::kOptionalDtype:
      return random.percent(50) ? Literal() : random_dtype(random);
    case Role::kDtype:
      return random_dtype(random);
    case Role::kDevice:
      return static_cast<Device>(random.below(kDeviceNames.size()));
    case Role::kFormat:
      return static_cast<Format>(random.below(kFormatNames.size()));
  }
  std::unreachable();
}

std::optional<std::size_t> wanted_rank(const Operation& op) {
  if (op.group != Group::kProduct || op.name == "addmm") return std::nullopt;
  return op.name == "mm" ? 2 : op.name == "bmm" ? 3 : 4;
}

Tensor random_partner(Random& random, const Call& call, const Values& values) {
  const Tensor& first = values[call.reads.front()].tensors.front();
  const Tensor& last = values[call.reads.back()].tensors.front();
  Tensor partner = {.shape = first.shape, .dtype = first.dtype, .device = first.device};
  Dims& shape = partner.shape;
  if (call.is("convolution")) {
    if (first.rank() == 4 && last.rank() == 4) shape = convolution_operand(random, call, first, last);
  } else if (call.is("addmm")) {
    // The first operand is the bias, which must broadcast to the product.
    while (shape.size() < 2) shape.insert(0, random_size(random));
    const bool is_left = call.reads.size() == 1;
    shape[is_left ? 1 : 0] = is_left || last.rank() != 2 ? random_size(random) : last.shape[1];
  } else if (call.op->group == Group::kProduct && shape.size() >= 2) {
    shape.erase(shape.size() - 2);
    shape.push_back(random_size(random));
  } else if (call.is("cat")) {
    const std::int64_t dim = std::get<std::int64_t>(call.literals[0]);
    const std::size_t at = dim < 0 ? dim + shape.size() : dim;
    if (at < shape.size()) shape[at] = random_size(random);
  } else {
    while (!shape.empty() && (first.data_source != 0 || random.percent(20))) shape.erase(0);
    for (std::int64_t& size : shape) size = !random.percent(20) ? size : size == 1 ? random_size(random) : 1;
    if (shape.size() < kMaxRank && random.percent(10)) shape.insert(0, random_size(random));
    if (call.is("where") || random.percent(50)) partner.dtype = random_dtype(random);
  }
  return laid_out(random, partner);
}

}  // namespace peakfuzz::metadata
