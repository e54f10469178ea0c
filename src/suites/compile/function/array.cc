#include "src/suites/compile/function/array.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace peakfuzz::compile {

void require_exact(Dtype dtype, double value) {
  // In the order of Dtype. The wide floats keep some bits spare, since a compiler may regroup their sums.
  constexpr std::array<double, kDtypeNames.size()> kMost = {1, 255, INT32_MAX, INT32_MAX, 2048, 256, 0x1p20, 0x1p20};
  const double most = kMost[static_cast<std::size_t>(dtype)];
  const bool fits = value <= most && value >= (dtype <= Dtype::kUint8 ? 0 : -most);
  if (!fits || std::trunc(value) != value) throw Inexact("a value is not a whole number that its dtype holds exactly");
}

bool Array::has_unknowns() const {
  return std::ranges::any_of(values, [](double value) { return std::isnan(value); });
}

std::size_t Array::position(const Dims& index) const {
  std::int64_t position = 0;
  const std::size_t skipped = index.size() - type.rank();
  for (std::size_t dim = 0; dim < type.rank(); ++dim)
    position = position * type.shape[dim] + (type.shape[dim] == 1 ? 0 : index[skipped + dim]);
  return position;
}

Tensor fresh(const Dims& shape, Dtype dtype) {
  require(shape.size() <= kMaxRank, "a tensor has more than 5 dimensions");
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size > 0; }), "a tensor is empty");
  require(shape.product() <= kMostElements, "a tensor is past the limit of 2^18 elements");
  return {.shape = shape, .strides = contiguous_strides(shape), .dtype = dtype};
}

}  // namespace peakfuzz::compile
