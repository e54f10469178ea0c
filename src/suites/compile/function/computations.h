// Internal: what the rows of operations.cc compute. Each may refuse a call that PyTorch takes, but never the reverse.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/suites/compile/function/operations.h"

namespace peakfuzz::compile::compute {

Tensor typed(rules::Rule* rule, const Call& call);
// The literal as a dimension of the first operand.
std::size_t dim_of(const Call& call, std::size_t literal = 0);

// In arithmetic.cc.
Compute neg, abs, relu, add, sub, mul, divide, maximum, minimum, greater, where, addcmul, masked_fill, tril;
Compute clone, same_numbers, same_floats, same_floats_of_32_bits, cast, copy, fill, zero, full, indices, arange;
Compute sum, amax, argmax, cumsum, mm, addmm;
Compute doubled, accumulate, update_both, take_and_clear, increment;

// In movement.cc.
Compute cat, stack, flip, split_and_cat, roll, repeat, pad, sort, argsort, index_select, gather;
Compute select_scatter, slice_scatter, diagonal_scatter;
Compute index_copy, index_add, index_fill, scatter, scatter_add, index, index_put, index_accumulate, mask_put;
Compute nonzero, masked_select;

// The form with `out=`, which is the first operand.
template <Compute* kCompute>
std::vector<Array> into(const Call& call) {
  std::vector<Array> results = kCompute({call.operands.subspan(1), call.literals});
  require(results[0].type.dtype == call[0].type.dtype, "`out` has another dtype than the result");
  require(is_contiguous(call[0].type), "`out` is not contiguous");
  return results;
}

// The form that takes `kLists` lists, and applies the operation to their first items, their second, and so on.
template <Compute* kCompute, std::size_t kLists>
std::vector<Array> each(const Call& call) {
  const std::size_t length = call.operands.size() / kLists;
  std::vector<Array> results;
  for (std::size_t i = 0; i < length; ++i) {
    std::vector<Array> operands;
    operands.reserve(kLists);
    for (std::size_t list = 0; list < kLists; ++list) operands.push_back(call[list * length + i]);
    results.push_back(kCompute({operands, call.literals})[0]);
  }
  return results;
}

// One result of an operation that has several. Its number is the last literal.
template <Compute* kCompute>
std::vector<Array> part(const Call& call) {
  const std::vector<Array> results = kCompute({call.operands, call.literals.first(call.literals.size() - 1)});
  const auto chosen = rules::wrapped(call.integer(call.literals.size() - 1), results.size());
  if (!chosen) throw Undefined("it has no such part");
  return {results[*chosen]};
}

}  // namespace peakfuzz::compile::compute
