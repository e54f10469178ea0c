// A JSON value. It is a nlohmann::ordered_json, wrapped because that header adds many seconds of compiling and linting
// to each file that includes it.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace peakfuzz {

class Json {
 public:
  struct Member;
  struct MemberView {
    const std::string& key;
    const Json& value;
  };
  using Array = std::vector<Json>;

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
  Json(Array items);
  // NOLINTEND(google-explicit-constructor)
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json object(std::initializer_list<Member> members = {});
  static Json array(std::initializer_list<Json> items = {});
  template <class Range>
  static Json list(const Range& items) {
    Json out = array();
    for (const auto& item : items) out.push(item);
    return out;
  }

  bool is_null() const;
  bool is_array() const;
  bool is_object() const;
  // Points to the value if it is a T, and is null otherwise. T is bool, std::int64_t, double or std::string.
  template <class T>
  const T* as() const;

  // A value that is no array has no items, and one that is no object has no members.
  std::span<const Json> items() const;
  std::vector<MemberView> members() const;  // In the order in which they were added.
  const Json* find(std::string_view key) const;

  // Null becomes an object or an array on first use.
  Json& set(std::string_view key, Json value);
  Json& push(Json value);
  Json& erase(std::string_view key);

  // Case files and the hashes in the ids of findings are made of these two texts, so their layout must not change.
  std::string line() const;
  // Indented, with anything short on one line, and a final newline.
  std::string pretty() const;

  // Numbers are compared by value, so 1 equals 1.0.
  bool operator==(const Json& other) const;

 private:
  // Holds the library's value and nothing else. A value inside a tree is cast to a Json on purpose, to avoid a copy,
  // and is only ever accessed as the library's type.
  alignas(std::int64_t) std::array<std::byte, 16> storage_;
};

struct Json::Member {
  std::string key;
  Json value;
};

inline constexpr std::size_t kMaxJsonDepth = 64;

// The parser offers this function each item of each list that is a member of the top-level object. An item for which it
// returns true is left out of the result, so a large file never exists as one tree.
using JsonItemSink = std::function<bool(std::string_view list, const Json& item)>;

// Throws InputError, starting with `source`, on bad syntax, a repeated key or nesting past the limit.
Json parse_json(std::string_view bytes, std::string_view source, const JsonItemSink& sink = {});

}  // namespace peakfuzz
