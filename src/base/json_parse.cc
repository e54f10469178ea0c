#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

// Builds a Json from nlohmann's SAX events.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view source, const JsonItemSink& sink) : source_(source), sink_(sink) {}

  Json take() { return std::move(result_); }

  bool null() { return add(Json()); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    constexpr auto kMost = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
    return value > kMost ? add(static_cast<double>(value)) : add(value);
  }
  bool number_float(double value, const std::string& /*literal*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool key(const std::string& name) {
    innermost().key = name;
    return true;
  }
  bool end_object() {
    Open& closed = stack_[--depth_];
    closed.last_size = closed.members.size();
    refuse_repeated_keys(closed.members);
    return add(std::exchange(closed.members, {}));
  }
  bool end_array() {
    Open& closed = stack_[--depth_];
    closed.last_size = closed.items.size();
    return add(std::exchange(closed.items, {}));
  }
  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const nlohmann::json::exception& error) {
    std::string_view what = error.what();
    what.remove_prefix(what.find("] ") + 2);
    // The text quotes the offending token, which may be long or binary.
    const std::string printable = peakfuzz::quoted(what.substr(0, 240));
    throw InputError(text("{}: not valid JSON: {}", source_, printable.substr(1, printable.size() - 2)));
  }

 private:
  struct Open {
    bool is_object = false;
    Json::Array items;
    Json::Object members;
    std::string key;            // Of the member that is being read.
    std::size_t last_size = 0;  // Of the one before it at this depth, which is likely to be of the same make.
  };

  Open& innermost() { return stack_[depth_ - 1]; }

  bool open(bool is_object) {
    if (depth_ == kMaxJsonDepth) {
      throw InputError(text("{}: nested deeper than the limit of {} levels", source_, kMaxJsonDepth));
    }
    if (depth_++ == stack_.size()) stack_.emplace_back();
    Open& opened = innermost();
    opened.is_object = is_object;
    const std::size_t room = std::clamp<std::size_t>(opened.last_size, 2, 8);
    is_object ? opened.members.reserve(room) : opened.items.reserve(room);
    return true;
  }

  // A template, so that each value is made in its place.
  template <class Value>
  bool add(Value&& value) {
    if (depth_ == 0) {
      result_ = std::forward<Value>(value);
    } else if (Open& open = innermost(); open.is_object) {
      open.members.emplace_back(open.key, std::forward<Value>(value));
    } else {
      const Json& item = open.items.emplace_back(std::forward<Value>(value));
      if (sink_ && depth_ == 2 && stack_[0].is_object && sink_(stack_[0].key, item)) open.items.pop_back();
    }
    return true;
  }

  static bool few_and_different(const Json::Object& members) {
    constexpr std::size_t kFew = 12;
    if (members.size() > kFew) return false;
    for (std::size_t later = 1; later < members.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (members[earlier].key == members[later].key) return false;
      }
    }
    return true;
  }

  void refuse_repeated_keys(const Json::Object& members) {
    if (few_and_different(members)) return;
    keys_.clear();
    for (const Json::Member& member : members) keys_.emplace_back(member.key);
    std::ranges::sort(keys_);
    const auto repeat = std::ranges::adjacent_find(keys_);
    if (repeat == keys_.end()) return;
    std::string place;
    for (const Open& open : std::span(stack_).first(depth_)) {
      if (open.is_object) place += text(" in {}", peakfuzz::quoted(open.key));
    }
    for (const Json::Member& member : members) {
      if (member.key == "name") place += " at " + member.value.line();
    }
    throw InputError(text("{}: the key {} is repeated{}", source_, peakfuzz::quoted(*repeat), place));
  }

  std::string_view source_;
  const JsonItemSink& sink_;
  std::vector<Open> stack_;  // Those from `depth_` on are closed.
  std::size_t depth_ = 0;
  std::vector<std::string_view> keys_;
  Json result_;
};

}  // namespace

Json parse_json(std::string_view bytes, std::string_view source, const JsonItemSink& sink) {
  // The parser takes a NUL for the end of the text, and would ignore the rest.
  if (const std::size_t nul = bytes.find('\0'); nul != std::string_view::npos) {
    throw InputError(text("{}: not valid JSON: byte {} is NUL", source, nul));
  }
  TreeBuilder builder(source, sink);
  nlohmann::json::sax_parse(bytes, &builder);
  return builder.take();
}

}  // namespace peakfuzz
