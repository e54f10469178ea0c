// Readers ignore fields that they don't know, so that a file may carry its owner's. A misspelt field must not pass for
// one of those, since its default would silently give another case.
#pragma once

#include <span>
#include <string_view>

#include "src/base/field.h"

namespace peakfuzz {

struct FieldName {
  std::string_view name;
  std::string_view synonyms;  // Other words that people write for it, separated by spaces.
  bool is_label = false;      // No result depends on it, so a near miss does no harm.
};

// Whether `written` differs from `real` only by case, separators, a plural, a slip of the finger, a module's name in
// front, or one word of a long name.
bool is_near_miss(std::string_view written, std::string_view real);

// Throws InputError if the object lacks one of `real`, and has an unknown field that is a near miss for it.
void refuse_near_misses(const Field& object, std::span<const FieldName> real);

}  // namespace peakfuzz
