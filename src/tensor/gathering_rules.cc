// Operations that gather many elements into each of their own: reductions, concatenation, products and convolution.
#include <algorithm>

#include "src/tensor/rules.h"

namespace peakfuzz::rules {
namespace {

constexpr const char* kNeedsFloats = "it takes only floating-point tensors";
constexpr const char* kMismatch = "the operands' shapes do not fit together";

Inferred reduced(const Tensor& tensor, const Dims& dims, bool keep, Dtype dtype) {
  unsigned gone = dims.empty() ? ~0U : 0;
  for (const std::int64_t given : dims) {
    const auto dim = wrapped(given, tensor.rank());
    if (!dim) return kNoSuchDim;
    if ((gone >> *dim & 1) != 0) return "a dimension is named twice";
    gone |= 1U << *dim;
  }
  Dims shape;
  for (std::size_t dim = 0; dim < tensor.rank(); ++dim) {
    if ((gone >> dim & 1) == 0 || keep) shape.push_back((gone >> dim & 1) == 0 ? tensor.shape[dim] : 1);
  }
  Tensor result = fresh(tensor, shape);
  result.dtype = dtype;
  if (!std::ranges::contains(shape, kUnknownSize)) result.data_source = 0;
  return result;
}

Inferred paired(const Inferred& first, Dtype second_dtype) {
  if (first.problem != nullptr) return first;
  std::vector<Tensor> pair(2, first.value.tensors.front());
  pair.back().dtype = second_dtype;
  return pair;
}

const char* unlike(const Arguments& arguments) {
  for (std::size_t i = 1; i < arguments.reads.size(); ++i) {
    if (arguments.tensor(i).dtype != arguments.tensor().dtype) return "the operands differ in dtype";
    if (arguments.tensor(i).device != arguments.tensor().device) return "the operands are on different devices";
  }
  return nullptr;
}

// Of the last two operands, which may have a batch dimension.
Inferred matrix_product(const Arguments& arguments, std::size_t rank) {
  if (const char* problem = unlike(arguments)) return problem;
  const Tensor& left = arguments.tensor(arguments.reads.size() - 2);
  const Tensor& right = arguments.tensor(arguments.reads.size() - 1);
  if (left.dtype == Dtype::kBool) return "it does not take bool";
  if (left.rank() != rank || right.rank() != rank || left.shape[rank - 1] != right.shape[rank - 2] ||
      (rank == 3 && left.shape[0] != right.shape[0]))
    return kMismatch;
  Dims shape = left.shape;
  shape[rank - 1] = right.shape[rank - 1];
  return fresh(left, shape);
}

}  // namespace

Inferred sum(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto* stated = std::get_if<Dtype>(&arguments.literals[2]);
  const Dtype dtype = stated != nullptr ? *stated : std::max(tensor.dtype, Dtype::kInt64);
  return reduced(tensor, arguments.get<Dims>(0), arguments.get<bool>(1), dtype);
}

Inferred mean(const Arguments& arguments) {
  return is_float(arguments.tensor().dtype) ? amax(arguments) : kNeedsFloats;
}

Inferred amax(const Arguments& arguments) {
  return reduced(arguments.tensor(), arguments.get<Dims>(0), arguments.get<bool>(1), arguments.tensor().dtype);
}

Inferred argmax(const Arguments& arguments) {
  if (arguments.tensor().dtype == Dtype::kBool) return "it does not take bool";
  return reduced(arguments.tensor(), {arguments.integer(0)}, arguments.get<bool>(1), Dtype::kInt64);
}

Inferred max_dim(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  return paired(reduced(tensor, {arguments.integer(0)}, arguments.get<bool>(1), tensor.dtype), Dtype::kInt64);
}

Inferred var_mean(const Arguments& arguments) { return paired(mean(arguments), arguments.tensor().dtype); }

Inferred topk(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto dim = wrapped(arguments.integer(1), tensor.rank());
  if (!dim) return kNoSuchDim;
  if (tensor.dtype == Dtype::kBool) return "it does not take bool";
  Dims shape = tensor.shape;
  if (arguments.integer(0) > shape[*dim]) return "k is larger than the dimension";
  shape[*dim] = arguments.integer(0);
  return paired(fresh(tensor, shape), Dtype::kInt64);
}

Inferred nonzero(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  if (tensor.shape.product() < 2) return "it needs two elements or more";
  return Tensor{.shape = {kUnknownSize, static_cast<std::int64_t>(tensor.rank())},
                .strides = {1, kUnknownSize},
                .dtype = Dtype::kInt64,
                .device = tensor.device};
}

Inferred cat(const Arguments& arguments) {
  if (const char* problem = unlike(arguments)) return problem;
  Dims shape = arguments.tensor().shape;
  const auto dim = wrapped(arguments.integer(0), shape.size());
  if (!dim) return kNoSuchDim;
  shape[*dim] = 0;
  bool channels_last = true;
  for (const Value* read : arguments.reads) {
    const Tensor& part = read->tensors.front();
    if (part.rank() != shape.size()) return kMismatch;
    Dims others = part.shape;
    others[*dim] = shape[*dim];
    if (others != shape) return kMismatch;
    shape[*dim] += part.shape[*dim];
    channels_last = channels_last && resembles_channels_last(part);
  }
  Tensor result = fresh(arguments.tensor(), shape);
  if (channels_last) result.strides = channels_last_strides(shape);
  return result;
}

Inferred mm(const Arguments& arguments) { return matrix_product(arguments, 2); }

Inferred bmm(const Arguments& arguments) { return matrix_product(arguments, 3); }

Inferred addmm(const Arguments& arguments) {
  Inferred product = matrix_product(arguments, 2);
  if (product.problem != nullptr) return product;
  const Dims& shape = product.value.tensors.front().shape;
  const Dims& bias = arguments.tensor().shape;
  if (bias.size() > 2) return kMismatch;
  for (std::size_t i = 0; i < bias.size(); ++i) {
    if (bias[i] != 1 && bias[i] != shape[2 - bias.size() + i]) return kMismatch;
  }
  return product;
}

Inferred convolution(const Arguments& arguments) {
  if (const char* problem = unlike(arguments)) return problem;
  const Tensor& image = arguments.tensor(0);
  const Tensor& weight = arguments.tensor(1);
  const bool transposed = arguments.get<bool>(3);
  const std::int64_t groups = arguments.integer(5);
  if (!is_float(image.dtype)) return kNeedsFloats;
  if (image.device != Device::kCpu) return "its layout is known only on the CPU";
  if (image.rank() != 4 || weight.rank() != 4 || weight.shape[0] % groups != 0 ||
      image.shape[1] != (transposed ? weight.shape[0] : weight.shape[1] * groups))
    return kMismatch;
  Dims shape = {image.shape[0], transposed ? weight.shape[1] * groups : weight.shape[0]};
  if (arguments.reads.size() == 3 && arguments.tensor(2).shape != Dims{shape[1]}) return kMismatch;
  for (const std::size_t list : {0, 1, 2, 4}) {
    if (arguments.get<Dims>(list).size() != 2) return "it needs a figure for each of the two spatial dimensions";
  }
  for (std::size_t i = 0; i < 2; ++i) {
    const std::int64_t stride = arguments.get<Dims>(0)[i];
    const std::int64_t padding = 2 * arguments.get<Dims>(1)[i];
    const std::int64_t reach = arguments.get<Dims>(2)[i] * (weight.shape[2 + i] - 1) + 1;
    const std::int64_t extra = arguments.get<Dims>(4)[i];
    const std::int64_t size = image.shape[2 + i];
    if (extra >= (transposed ? stride : 1)) return "the output padding is too large";
    if (!transposed && size + padding < reach) return "the kernel is larger than the padded image";
    shape.push_back(transposed ? (size - 1) * stride - padding + reach + extra : (size + padding - reach) / stride + 1);
  }
  Tensor result = fresh(image, shape);
  if ((resembles_channels_last(image) || resembles_channels_last(weight)) && !resembles_channels_last(result))
    result.strides = channels_last_strides(shape);
  return result;
}

}  // namespace peakfuzz::rules
