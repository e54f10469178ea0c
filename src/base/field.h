#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"

namespace peakfuzz {

// A typed view of part of a JSON document. Each accessor throws an InputError that names the place, such as
// `f.json: nodes[2].size must be a whole number, not "x"`. The document and the label must outlive the view.
class Field {
 public:
  Field(const Json& root, std::string_view label) : root_(&root), value_(&root), label_(label) {}

  const Json& json() const { return *value_; }

  Field operator[](std::string_view key) const;
  // Returns nothing if the member is absent or null.
  std::optional<Field> find(std::string_view key) const;
  std::vector<Field> items() const;
  // The items of a list that may be absent.
  std::vector<Field> items(std::string_view key) const;
  std::vector<std::string> keys() const;
  // The member under one of keys(), even if it is null.
  Field member(std::string_view key) const;

  bool flag() const;
  std::int64_t integer() const;  // Accepts 1024.0.
  std::int64_t natural() const;  // An integer that is not negative.
  double number() const;
  const std::string& string() const;
  // The position of the string among `names`.
  template <class Enum>
  Enum choice(std::span<const std::string_view> names) const {
    return static_cast<Enum>(position_in(names));
  }

  bool flag(std::string_view key, bool absent) const;
  std::string string(std::string_view key, std::string_view absent) const;
  std::vector<std::string> strings(std::string_view key) const;

  // Requires the "format" member to be `format`, and returns a "version" of at most `newest`.
  std::int64_t require_format(std::string_view format, std::int64_t newest) const;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  std::size_t position_in(std::span<const std::string_view> names) const;
  Field child(const Json& value) const;
  void require_type(bool has_it, std::string_view type) const;
  template <class T>
  const T& expect(std::string_view type) const;

  const Json* root_;
  const Json* value_;
  std::string_view label_;
};

// The "format" member of a JSON file, or an empty string. It keeps no list in memory, so the file may be large. Throws
// InputError.
std::string stated_format(std::string_view json_text, std::string_view source);

}  // namespace peakfuzz
