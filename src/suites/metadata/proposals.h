// Random tensors and literals that are likely to suit a call. The operation's rule still decides whether they do.
#pragma once

#include <cstddef>
#include <optional>

#include "src/base/random.h"
#include "src/suites/metadata/graph/call.h"

namespace peakfuzz::metadata {

// With any layout. Sizes repeat often, so that operands fit together by chance.
Tensor random_tensor(Random& random, std::optional<std::size_t> rank = {});

// For a parameter of a call whose first operand is `first`.
Literal random_literal(Random& random, const Parameter& parameter, const Value& first);
// One that is easily taken for the given one: the same number in another type, or one that is off by one.
Literal nearby_literal(Random& random, const Parameter& parameter, Literal literal);

// The rank that the operation wants of its first operand, if it cares.
std::optional<std::size_t> wanted_rank(const Operation& op);
// An input for the next operand of a call that has its literals and its first operands.
Tensor random_partner(Random& random, const Call& call, const Values& values);

}  // namespace peakfuzz::metadata
