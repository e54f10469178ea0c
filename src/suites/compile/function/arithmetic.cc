// Elementwise operations, reductions, products, and the bodies of the custom operations.
#include <algorithm>
#include <cmath>
#include <functional>

#include "src/suites/compile/function/computations.h"

namespace peakfuzz::compile::compute {
namespace {

using Results = std::vector<Array>;

// A scalar literal takes part as a last operand.
template <class Function>
Results elementwise(const Call& call, Function function, rules::Rule* rule = rules::arithmetic) {
  const Dtype common = typed(rules::arithmetic, call).dtype;
  for (const Array& operand : call.operands) {
    if (operand.type.dtype == common) continue;
    for (const double value : operand.values) require_exact(common, value);
  }
  const double scalar = call.literals.empty() ? 0 : call.scalar(0);
  require_exact(common, scalar);
  return {tabulate(typed(rule, call), [&](const Dims& at) {
    return function(call[0][at], call.operands.size() > 1 ? call[1][at] : scalar);
  })};
}

Call without_bool(const Call& call) {
  for (const Array& operand : call.operands) require(operand.type.dtype != Dtype::kBool, "it does not take bool");
  return call;
}

double converted(double value, Dtype dtype) { return dtype == Dtype::kBool && value != 0 ? 1 : value; }

bool broadcasts_to(const Dims& shape, const Dims& target) {
  const auto fits = [](std::int64_t size, std::int64_t wanted) { return size == 1 || size == wanted; };
  return shape.size() <= target.size() && std::equal(shape.begin(), shape.end(), target.end() - shape.size(), fits);
}

Array filled(const Tensor& like, double value) {
  return tabulate(fresh(like.shape, like.dtype), [&](const Dims&) { return value; });
}

Array changed(Array array, double factor, double offset) {
  require(array.type.dtype != Dtype::kBool, "it does not take bool");
  for (double& value : array.values) value = value * factor + offset;
  return array;
}

// Hands `fold` the values that go into each element of the result.
template <class Fold>
Array reduce(const Array& source, const Dims& dims, const Tensor& type, Fold fold) {
  Dims kept = source.shape();
  Dims gone = Dims::filled(kept.size(), 1);
  for (std::size_t dim = 0; dim < kept.size(); ++dim) {
    const auto names_it = [&](std::int64_t given) { return rules::wrapped(given, kept.size()) == dim; };
    if (dims.empty() || std::ranges::any_of(dims, names_it)) std::swap(kept[dim], gone[dim]);
  }
  std::vector<double> group;
  Array result = tabulate(fresh(kept, type.dtype), [&](const Dims& at) {
    group.clear();
    each_index(gone, [&](Dims within) {
      for (std::size_t dim = 0; dim < at.size(); ++dim) within[dim] += at[dim];
      group.push_back(source[within]);
    });
    return fold(group);
  });
  result.type = type;
  return result;
}

// Every partial sum must be exact, in whatever order the terms are added.
double exact_sum(const std::vector<double>& terms, Dtype dtype) {
  double total = 0;
  double magnitude = 0;
  for (const double term : terms) {
    total += term;
    magnitude += std::abs(term);
  }
  require_exact(dtype, magnitude);
  return total;
}

Results product(const Call& call, rules::Rule* rule) {
  const Tensor type = typed(rule, call);
  const std::span<const Array> factors = call.operands.last(2);
  const std::int64_t inner = factors[0].shape()[1];
  require(type.shape.product() * inner <= 32 * kMostElements, "a product is past the limit of 2^23 terms");
  std::vector<double> terms;
  return {tabulate(type, [&](const Dims& at) {
    terms.assign(1, call.operands.size() == 3 ? call[0][at] : 0);
    for (std::int64_t k = 0; k < inner; ++k) terms.push_back(factors[0][{at[0], k}] * factors[1][{k, at[1]}]);
    return exact_sum(terms, type.dtype);
  })};
}

}  // namespace

Results neg(const Call& call) {
  return elementwise(without_bool(call), [](double a, double) { return -a; });
}

Results abs(const Call& call) {
  return elementwise(without_bool(call), [](double a, double) { return std::abs(a); });
}

Results relu(const Call& call) { return maximum(without_bool(call)); }
Results add(const Call& call) { return elementwise(call, std::plus()); }
Results sub(const Call& call) { return elementwise(without_bool(call), std::minus()); }
Results mul(const Call& call) { return elementwise(call, std::multiplies()); }

// Inductor multiplies by the reciprocal, which is exact only for a power of two.
Results divide(const Call& call) {
  int exponent = 0;
  require(is_float(call[0].type.dtype) && std::frexp(call.scalar(0), &exponent) == 0.5,
          "it takes only floats, and a power of two");
  return elementwise(call, std::divides());
}

Results maximum(const Call& call) { return elementwise(without_bool(call), std::ranges::max); }
Results minimum(const Call& call) { return elementwise(without_bool(call), std::ranges::min); }
Results greater(const Call& call) { return elementwise(call, std::greater(), rules::comparison); }

Results where(const Call& call) {
  require(call[1].type.dtype == call[2].type.dtype, "the operands differ in dtype");
  return {tabulate(typed(rules::where, call), [&](const Dims& at) { return call[call[0][at] != 0 ? 1 : 2][at]; })};
}

Results addcmul(const Call& call) {
  const Tensor type = typed(rules::arithmetic, without_bool(call));
  for (const Array& operand : call.operands) require(operand.type.dtype == type.dtype, "the operands differ in dtype");
  return {
      tabulate(type, [&](const Dims& at) { return exact_sum({call[0][at], call[1][at] * call[2][at]}, type.dtype); })};
}

Results masked_fill(const Call& call) {
  require(call[1].type.dtype == Dtype::kBool, "the mask is not bool");
  require(broadcasts_to(call[1].shape(), call[0].shape()), "the mask does not broadcast to the tensor");
  const auto value = call.scalar(0);
  require_exact(call[0].type.dtype, value);
  return {tabulate(fresh(call[0].shape(), call[0].type.dtype),
                   [&](const Dims& at) { return call[1][at] != 0 ? value : call[0][at]; })};
}

Results tril(const Call& call) {
  require(call[0].type.rank() == 2, "it needs a matrix");
  return {tabulate(fresh(call[0].shape(), call[0].type.dtype),
                   [&](const Dims& at) { return at[1] <= at[0] ? call[0][at] : 0; })};
}

Results clone(const Call& call) {
  const std::vector<Literal> format = {Format::kPreserve};
  return {{typed(rules::clone, {call.operands, format}), call[0].values}};
}

Results same_numbers(const Call& call) {
  return {changed({fresh(call[0].shape(), call[0].type.dtype), call[0].values}, 1, 0)};
}

Results same_floats(const Call& call) {
  require(is_float(call[0].type.dtype), "it takes only floats");
  return same_numbers(call);
}

Results same_floats_of_32_bits(const Call& call) {
  require(call[0].type.dtype == Dtype::kFloat32, "it takes only float32");
  return same_numbers(call);
}

Results cast(const Call& call) {
  const Tensor type = typed(rules::cast, call);
  return {tabulate(type, [&](const Dims& at) { return converted(call[0][at], type.dtype); })};
}

Results copy(const Call& call) {
  require(broadcasts_to(call[1].shape(), call[0].shape()), "the source does not broadcast to the target");
  return {tabulate(call[0].type, [&](const Dims& at) { return converted(call[1][at], call[0].type.dtype); })};
}

Results fill(const Call& call) { return {filled(call[0].type, call.scalar(0))}; }
Results zero(const Call& call) { return {filled(call[0].type, 0)}; }

Results full(const Call& call) {
  return {filled({.shape = call.dims(0), .dtype = std::get<Dtype>(call.literals[2])}, call.scalar(1))};
}

Results indices(const Call& call) {
  const Dims& items = call.dims(0);
  return {{fresh({static_cast<std::int64_t>(items.size())}, Dtype::kInt64), {items.begin(), items.end()}}};
}

Results arange(const Call& call) {
  return {tabulate(fresh({call.integer(0)}, Dtype::kInt64), [](const Dims& at) { return static_cast<double>(at[0]); })};
}

Results sum(const Call& call) {
  const std::vector<Literal> literals = {call.literals[0], call.literals[1], {}};
  const Tensor type = typed(rules::sum, {call.operands, literals});
  return {reduce(call[0], call.dims(0), type, [&](const auto& group) { return exact_sum(group, type.dtype); })};
}

Results amax(const Call& call) { return {reduce(call[0], call.dims(0), typed(rules::amax, call), std::ranges::max)}; }

Results argmax(const Call& call) {
  return {reduce(call[0], {call.integer(0)}, typed(rules::argmax, call), [](const std::vector<double>& group) {
    const auto most = std::ranges::max_element(group);
    require(std::ranges::count(group, *most) == 1, "the largest value is there twice");
    return static_cast<double>(most - group.begin());
  })};
}

Results cumsum(const Call& call) {
  const std::size_t dim = dim_of(call);
  Array result = {fresh(call[0].shape(), std::max(call[0].type.dtype, Dtype::kInt64)), call[0].values};
  each_index(result.shape(), [&](const Dims& at) {
    Dims before = at;
    if (before[dim]-- > 0) result[at] += result[before];
  });
  return {result};
}

Results mm(const Call& call) { return product(call, rules::mm); }
Results addmm(const Call& call) { return product(call, rules::addmm); }

Results doubled(const Call& call) {
  return {changed({fresh(call[0].shape(), call[0].type.dtype), call[0].values}, 2, 0)};
}

Results accumulate(const Call& call) {
  require(call[0].type.dtype == call[1].type.dtype, "the operands differ in dtype");
  return {changed(call[0], 1, exact_sum(call[1].values, call[1].type.dtype))};
}

Results update_both(const Call& call) { return {changed(call[0], 1, 1), changed(call[1], 2, 0)}; }

Results take_and_clear(const Call& call) {
  return {filled(call[0].type, 0), {fresh(call[0].shape(), call[0].type.dtype), call[0].values}};
}

Results increment(const Call& call) { return {changed(call[0], 1, 1)}; }

}  // namespace peakfuzz::compile::compute
