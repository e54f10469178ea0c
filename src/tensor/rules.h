// The rules for the types of results. They give what PyTorch's fake tensors give under the Python
// dispatcher, down to the strides of dimensions of size 1. A rule may refuse a call that PyTorch takes, but never the
// reverse.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/tensor/operation.h"

namespace peakfuzz::rules {

inline constexpr const char* kNoSuchDim = "a dimension is out of range";
inline constexpr std::size_t kMaxResults = 64;

// A position among `count`, which may be counted from the end.
inline std::optional<std::size_t> wrapped(std::int64_t index, std::size_t count) {
  const auto size = static_cast<std::int64_t>(count);
  if (index < -size || index >= size) return std::nullopt;
  return index < 0 ? index + size : index;
}

// A contiguous tensor in new storage, otherwise like `like`.
inline Tensor fresh(Tensor like, const Dims& shape) {
  like.shape = shape;
  like.strides = contiguous_strides(shape);
  like.offset = 0;
  like.storage = 0;
  return like;
}

using Rule = Inferred(const Arguments& arguments);

Rule arithmetic, signed_arithmetic, real_function, float_function, comparison, where, cast, to_device, clone;
Rule input, alias, permute, transpose, unsqueeze, squeeze, expand, slice, select, view, reshape, split, getitem;
Rule contiguous, diagonal, unfold, as_strided, view_dtype, complex_pairs, split_part;
Rule sum, mean, amax, argmax, max_dim, var_mean, topk, nonzero, cat, mm, bmm, addmm, convolution;

}  // namespace peakfuzz::rules
