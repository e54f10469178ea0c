// A JSON value. nlohmann/json does the parsing, in json_parse.cc alone: its header costs every file that includes it
// some 20 s of compiling and linting.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace peakfuzz {

class Json {
 public:
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;  // In the order of insertion.

  // NOLINTBEGIN(google-explicit-constructor): literals read as JSON.
  Json();
  Json(bool value);
  Json(std::int64_t value);
  template <std::integral T>
  Json(T value) : Json(static_cast<std::int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  Json(Array value);
  Json(Object value);
  // NOLINTEND(google-explicit-constructor)
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json object(std::initializer_list<Member> members = {});
  static Json array(std::initializer_list<Json> items = {});
  template <class Range>
  static Json list(const Range& items) {
    Json out = array();
    for (const auto& item : items) out.push(item);
    return out;
  }

  // The value if it has that type, else null.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&value_);
  }
  bool is_null() const { return as<std::monostate>() != nullptr; }
  const Json* find(std::string_view key) const;

  // Null becomes an object or an array on first use.
  Json& set(std::string_view key, Json value);
  Json& push(Json value);

  std::string line() const;
  // Indented, with anything short on one line, and a final newline.
  std::string pretty() const;

  bool operator==(const Json& other) const;

 private:
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> value_;
};

struct Json::Member {
  std::string key;
  Json value;
  bool operator==(const Member& other) const = default;
};

inline constexpr std::size_t kMaxJsonDepth = 64;

// Offered each item of each list that is a member of the top-level object. An item that it takes (returns true for) is
// left out of the result, so a large file never exists as one tree.
using JsonItemSink = std::function<bool(std::string_view list, const Json& item)>;

// Throws InputError, starting with `source`, on bad syntax, a repeated key or nesting past the limit.
Json parse_json(std::string_view bytes, std::string_view source, const JsonItemSink& sink = {});

}  // namespace peakfuzz
