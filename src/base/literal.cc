#include "src/base/literal.h"

#include <cctype>

#include "src/base/error.h"

namespace peakfuzz {

Json parse_literal(std::string literal) {
  Json as_typed = literal;
  for (char& c : literal) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  try {
    return literal == "none" ? Json() : parse_json(literal.starts_with('.') ? "0" + literal : literal, "");
  } catch (const InputError&) {
    return as_typed;
  }
}

}  // namespace peakfuzz
