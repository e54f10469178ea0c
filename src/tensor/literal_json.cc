#include "src/tensor/literal_json.h"

#include <cmath>
#include <vector>

#include "src/base/text.h"

namespace peakfuzz {
namespace {

Literal read_untested(const Field& field, const Parameter& parameter) {
  const Json& json = field.json();
  switch (parameter.role) {
    case Role::kScalar:
      if (json.as<bool>() != nullptr) return field.flag();
      if (json.is_object()) return field["float"].number();
      return json.as<double>() != nullptr ? Literal(field.number()) : Literal(field.integer());
    case Role::kFlag:
      return field.flag();
    case Role::kDim:
    case Role::kIndex:
    case Role::kCount:
      return field.integer();
    case Role::kDtype:
    case Role::kOptionalDtype:
      return field.choice<Dtype>(kDtypeNames);
    case Role::kDevice:
      return field.choice<Device>(kDeviceNames);
    case Role::kFormat:
      return field.choice<Format>(kFormatNames);
    default:
      break;
  }
  const std::vector<Field> items = field.items();
  if (items.size() > kMaxRank) field.fail("is past the limit of 5 dimensions");
  Dims dims;
  for (const Field& item : items) dims.push_back(item.integer());
  return dims;
}

}  // namespace

Literal read_literal(const std::optional<Field>& field, const Parameter& parameter) {
  if (!field) return parameter.plain;
  const Literal literal = read_untested(*field, parameter);
  if (!parameter.accepts(literal)) field->fail(text("is out of range ({})", literal_text(literal)));
  return literal;
}

Json literal_json(const Literal& literal) {
  if (const auto* flag = std::get_if<bool>(&literal)) return *flag;
  if (const auto* number = std::get_if<std::int64_t>(&literal)) return *number;
  if (const auto* dims = std::get_if<Dims>(&literal)) return Json::list(*dims);
  // Adding 0 turns -0.0 into 0.0, which it equals.
  if (const auto* real = std::get_if<double>(&literal))
    return std::trunc(*real) == *real ? Json::object({{"float", *real + 0.0}}) : Json(*real);
  return std::holds_alternative<std::monostate>(literal) ? Json() : Json(literal_text(literal));
}

}  // namespace peakfuzz
