#include "src/base/field.h"

#include <algorithm>
#include <cmath>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

// A Field does not carry its path, which would slow all reading down. An error searches the document for it.
std::optional<std::string> path_to(const Json& from, const Json* wanted) {
  if (&from == wanted) return "";
  const std::span<const Json> items = from.items();
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (const auto rest = path_to(items[i], wanted)) return text("[{}]{}", i, *rest);
  }
  for (const auto& [key, value] : from.members()) {
    if (const auto rest = path_to(value, wanted)) return text(".{}{}", display(key), *rest);
  }
  return std::nullopt;
}

std::string excerpt(const Json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "an object";
  if (const auto* string = value.as<std::string>()) return quoted(string->substr(0, 60));
  return value.line();
}

}  // namespace

void Field::require_type(bool has_it, std::string_view type) const {
  if (!has_it) fail(text("must be {}, not {}", type, excerpt(*value_)));
}

template <class T>
const T& Field::expect(std::string_view type) const {
  const T* value = value_->as<T>();
  require_type(value != nullptr, type);
  return *value;
}

Field Field::child(const Json& value) const {
  Field field = *this;
  field.value_ = &value;
  return field;
}

Field Field::operator[](std::string_view key) const {
  const std::optional<Field> found = find(key);
  if (!found) fail(text("has no {}", quoted(key)));
  return *found;
}

std::optional<Field> Field::find(std::string_view key) const {
  require_type(value_->is_object(), "an object");
  const Json* found = value_->find(key);
  if (found == nullptr || found->is_null()) return std::nullopt;
  return child(*found);
}

std::vector<Field> Field::items() const {
  require_type(value_->is_array(), "a list");
  const std::span<const Json> items = value_->items();
  std::vector<Field> fields;
  fields.reserve(items.size());
  for (const Json& item : items) fields.push_back(child(item));
  return fields;
}

std::vector<Field> Field::items(std::string_view key) const {
  const std::optional<Field> list = find(key);
  return list ? list->items() : std::vector<Field>();
}

std::vector<std::string> Field::keys() const {
  require_type(value_->is_object(), "an object");
  std::vector<std::string> keys;
  for (const auto& [key, value] : value_->members()) keys.push_back(key);
  return keys;
}

Field Field::member(std::string_view key) const { return child(*value_->find(key)); }

bool Field::flag() const { return expect<bool>("true or false"); }

std::int64_t Field::integer() const {
  if (const auto* real = value_->as<double>(); real != nullptr && std::trunc(*real) == *real) {
    if (std::abs(*real) > 0x1p62) fail(text("is {}, past the limit of 2^62", *real));
    return static_cast<std::int64_t>(*real);
  }
  return expect<std::int64_t>("a whole number");
}

std::int64_t Field::natural() const {
  if (number() < 0) fail(text("is negative ({})", value_->line()));
  return integer();
}

double Field::number() const {
  if (const auto* whole = value_->as<std::int64_t>()) return static_cast<double>(*whole);
  return expect<double>("a number");
}

const std::string& Field::string() const { return expect<std::string>("a string"); }

bool Field::flag(std::string_view key, bool absent) const {
  const std::optional<Field> found = find(key);
  return found ? found->flag() : absent;
}

std::string Field::string(std::string_view key, std::string_view absent) const {
  const std::optional<Field> found = find(key);
  return found ? found->string() : std::string(absent);
}

std::vector<std::string> Field::strings(std::string_view key) const {
  std::vector<std::string> strings;
  for (const Field& item : items(key)) strings.push_back(item.string());
  return strings;
}

std::int64_t Field::require_format(std::string_view format, std::int64_t newest) const {
  if (!find("format")) fail(text("has no \"format\"; expected {}", quoted(format)));
  const Field stated = (*this)["format"];
  if (stated.string() != format) stated.fail(text("is {}, not {}", excerpt(stated.json()), quoted(format)));
  const Field version = (*this)["version"];
  if (version.integer() < 1) version.fail("must be 1 or more");
  if (version.integer() > newest) {
    version.fail(text("{} of {} is newer than this peakfuzz, which reads up to version {}; upgrade peakfuzz",
                      version.integer(), format, newest));
  }
  return version.integer();
}

std::size_t Field::position_in(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, string());
  if (found != names.end()) return found - names.begin();
  fail(text("is {}, not {} or {}", quoted(string()), join({names.begin(), names.end() - 1}, ", "), names.back()));
}

void Field::fail(std::string_view problem) const {
  std::string path = path_to(*root_, value_).value_or("");
  if (path.starts_with('.')) path.erase(0, 1);
  throw InputError(path.empty() ? text("{} {}", label_, problem) : text("{}: {} {}", label_, path, problem));
}

std::string stated_format(std::string_view json_text, std::string_view source) {
  const Json file = parse_json(json_text, source, [](std::string_view, const Json&) { return true; });
  const Json* format = file.find("format");
  return format != nullptr && format->as<std::string>() != nullptr ? *format->as<std::string>() : "";
}

}  // namespace peakfuzz
