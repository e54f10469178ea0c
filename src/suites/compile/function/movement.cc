// Operations that put elements in other places: concatenation, gathers and scatters.
#include <algorithm>
#include <numeric>

#include "src/suites/compile/function/computations.h"
#include "src/suites/compile/function/storage.h"

namespace peakfuzz::compile::compute {
namespace {

using Results = std::vector<Array>;

constexpr const char* kMismatch = "the operands' shapes or dtypes do not fit together";

Dims with(Dims dims, std::size_t dim, std::int64_t item) {
  dims[dim] = item;
  return dims;
}

Array fresh_copy(const Array& array) { return {fresh(array.shape(), array.type.dtype), array.values}; }

// A result whose size along `dim` is `size`. `source` says where along it each element comes from, or is -1 for a 0.
template <class Source>
Results along(const Array& array, std::size_t dim, std::int64_t size, Source source) {
  return {tabulate(fresh(with(array.shape(), dim, size), array.type.dtype), [&](const Dims& at) {
    const std::int64_t from = source(at);
    return from < 0 ? 0 : array[with(at, dim, from)];
  })};
}

// The index is the second operand.
const Array& checked_index(const Call& call, std::size_t dim, std::size_t rank) {
  const Array& index = call[1];
  require(index.type.dtype == Dtype::kInt64 && index.type.rank() == rank, "the index has a wrong dtype or rank");
  const auto size = static_cast<double>(call[0].shape()[dim]);
  for (const double value : index.values) require(value >= 0 && value < size, "an index is out of range");
  return index;
}

const Array& index_of_elements(const Call& call, std::size_t dim) {
  const Array& index = checked_index(call, dim, call[0].type.rank());
  require(with(index.shape(), dim, 0) == with(call[0].shape(), dim, 0), kMismatch);
  return index;
}

// Sends each element of `source` to the place along `dim` that `destination` gives.
template <class Destination>
Results scattered(const Call& call, std::size_t dim, const Array& source, bool adds, Destination destination) {
  Array result = fresh_copy(call[0]);
  require(source.type.dtype == result.type.dtype, kMismatch);
  require(!adds || result.type.dtype != Dtype::kBool, "it does not take bool");
  Array magnitudes = tabulate(result.type, [&](const Dims& at) { return adds ? std::abs(result[at]) : 0; });
  each_index(source.shape(), [&](const Dims& at) {
    const Dims to = with(at, dim, static_cast<std::int64_t>(destination(at)));
    require(adds || magnitudes[to] == 0, "it writes one element twice");
    require_exact(result.type.dtype, magnitudes[to] += adds ? std::abs(source[at]) : 1);
    result[to] = source[at] + (adds ? result[to] : 0);
  });
  return {result};
}

Results scatter_slices(const Call& call, std::size_t dim, const Array& source, bool adds) {
  const Array& index = checked_index(call, dim, 1);
  require(source.shape() == with(call[0].shape(), dim, index.shape()[0]), kMismatch);
  return scattered(call, dim, source, adds, [&](const Dims& at) { return index.values[at[dim]]; });
}

Results scatter_elements(const Call& call, bool adds) {
  const std::size_t dim = dim_of(call);
  const Array& index = index_of_elements(call, dim);
  require(call[2].shape() == index.shape(), kMismatch);
  return scattered(call, dim, call[2], adds, [&](const Dims& at) { return index[at]; });
}

Results gather_slices(const Call& call, std::size_t dim) {
  const Array& index = checked_index(call, dim, 1);
  return along(call[0], dim, index.shape()[0], [&](const Dims& at) { return index.values[at[dim]]; });
}

std::size_t first_dim(const Call& call) {
  require(call[0].type.rank() > 0, rules::kNoSuchDim);
  return 0;
}

Results scatter_view(const Call& call, rules::Rule* view) {
  // Eager mode keeps the strides in its copy, unless one of them is 0.
  require(std::ranges::contains(call[0].type.strides, 0) || !overlaps_itself(call[0].type),
          "it scatters into a tensor whose elements overlap");
  Array result = fresh_copy(call[0]);
  const Tensor part = infer(view, {&result.type, 1}, call.literals);
  require(part.shape == call[1].shape() && part.dtype == call[1].type.dtype, kMismatch);
  each_index(part.shape, [&](const Dims& at) {
    result.values[std::inner_product(at.begin(), at.end(), part.strides.begin(), part.offset)] = call[1][at];
  });
  return {result};
}

}  // namespace

Results cat(const Call& call) {
  const Tensor type = typed(rules::cat, call);
  const std::size_t dim = dim_of(call);
  return {tabulate(type, [&](Dims at) {
    const Array* part = call.operands.data();
    for (; at[dim] >= part->shape()[dim]; ++part) at[dim] -= part->shape()[dim];
    return (*part)[at];
  })};
}

Results stack(const Call& call) {
  std::vector<Array> parts;
  for (const Array& operand : call.operands)
    parts.push_back({infer(rules::unsqueeze, {&operand.type, 1}, call.literals), operand.values});
  return cat({parts, call.literals});
}

Results flip(const Call& call) {
  const std::size_t dim = dim_of(call);
  const std::int64_t size = call[0].shape()[dim];
  return along(call[0], dim, size, [&](const Dims& at) { return size - 1 - at[dim]; });
}

Results split_and_cat(const Call& call) {
  const std::size_t dim = dim_of(call);
  require(call[0].shape()[dim] > 1, "it needs two parts");
  return along(call[0], dim, call[0].shape()[dim], [&](const Dims& at) { return at[dim]; });
}

Results roll(const Call& call) {
  const std::size_t dim = dim_of(call);
  const std::int64_t size = call[0].shape()[dim];
  return along(call[0], dim, size, [&](const Dims& at) { return (at[dim] + size - call.integer(1) % size) % size; });
}

Results repeat(const Call& call) {
  const Dims& times = call.dims(0);
  require(times.size() == call[0].type.rank() && !times.empty(), "it needs a count for each dimension");
  Results result = {call[0]};
  for (std::size_t dim = 0; dim < times.size(); ++dim) {
    const std::int64_t size = call[0].shape()[dim];
    result = along(result[0], dim, size * times[dim], [&](const Dims& at) { return at[dim] % size; });
  }
  return result;
}

Results pad(const Call& call) {
  const std::size_t dim = first_dim(call) + call[0].type.rank() - 1;
  const std::int64_t added = call.integer(0);
  return along(call[0], dim, call[0].shape()[dim] + added, [&](const Dims& at) { return at[dim] - added; });
}

Results argsort(const Call& call) {
  const std::size_t dim = dim_of(call);
  require(call[0].type.dtype != Dtype::kBool, "it does not take bool");
  Array result = {fresh(call[0].shape(), Dtype::kInt64), call[0].values};
  std::vector<std::int64_t> order(result.shape()[dim]);
  each_index(with(result.shape(), dim, 1), [&](const Dims& at) {
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return call[0][with(at, dim, i)]; });
    for (std::int64_t i = 0; const std::int64_t from : order) result[with(at, dim, i++)] = static_cast<double>(from);
  });
  return {result};
}

Results sort(const Call& call) { return gather({std::vector{call[0], argsort(call)[0]}, call.literals}); }

Results gather(const Call& call) {
  const std::size_t dim = dim_of(call);
  const Array& index = index_of_elements(call, dim);
  return along(call[0], dim, index.shape()[dim], [&](const Dims& at) { return index[at]; });
}

Results index_select(const Call& call) { return gather_slices(call, dim_of(call)); }
Results index(const Call& call) { return gather_slices(call, first_dim(call)); }
Results select_scatter(const Call& call) { return scatter_view(call, rules::select); }
Results slice_scatter(const Call& call) { return scatter_view(call, rules::slice); }
Results diagonal_scatter(const Call& call) { return scatter_view(call, rules::diagonal); }
Results index_copy(const Call& call) { return scatter_slices(call, dim_of(call), call[2], false); }
Results index_add(const Call& call) { return scatter_slices(call, dim_of(call), call[2], true); }
Results index_put(const Call& call) { return scatter_slices(call, first_dim(call), call[2], false); }
Results index_accumulate(const Call& call) { return scatter_slices(call, first_dim(call), call[2], true); }
Results scatter(const Call& call) { return scatter_elements(call, false); }
Results scatter_add(const Call& call) { return scatter_elements(call, true); }

Results index_fill(const Call& call) {
  return scatter_slices(call, dim_of(call), fill({index_select(call), call.literals.subspan(1)})[0], false);
}

Results mask_put(const Call& call) {
  require(call[1].shape() == call[0].shape() && call[0].type.rank() > 0, kMismatch);
  return masked_fill(call);
}

Results nonzero(const Call& call) {
  std::vector<double> found;
  each_index(call[0].shape(), [&](const Dims& at) {
    if (call[0][at] != 0) found.insert(found.end(), at.begin(), at.end());
  });
  const auto rank = static_cast<std::int64_t>(call[0].type.rank());
  require(rank > 0, rules::kNoSuchDim);
  return {{fresh({std::ssize(found) / rank, rank}, Dtype::kInt64), found}};
}

Results masked_select(const Call& call) {
  require(call[1].type.dtype == Dtype::kBool && call[1].shape() == call[0].shape() && call[0].type.rank() > 0,
          kMismatch);
  std::vector<double> found;
  for (std::size_t i = 0; i < call[0].values.size(); ++i) {
    if (call[1].values[i] != 0) found.push_back(call[0].values[i]);
  }
  return {{fresh({std::ssize(found)}, call[0].type.dtype), found}};
}

}  // namespace peakfuzz::compile::compute
