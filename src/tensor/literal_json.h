// How case files spell the literals of an operation.
#pragma once

#include <optional>

#include "src/base/field.h"
#include "src/tensor/operation.h"

namespace peakfuzz {

// The parameter's plain value, if there is no field. Throws InputError.
Literal read_literal(const std::optional<Field>& field, const Parameter& parameter);
// A float that is a whole number becomes {"float": 2}, since JSON tools don't keep 2.0 apart from 2.
Json literal_json(const Literal& literal);

}  // namespace peakfuzz
