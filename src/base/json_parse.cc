#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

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

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    constexpr auto kMost = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
    return value > kMost ? add(static_cast<double>(value)) : add(value);
  }
  bool number_float(double value, const std::string& /*literal*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool key(std::string& name) {
    stack_.back().members.push_back({name, {}});
    return true;
  }
  bool end_object() {
    Json::Object members = std::move(stack_.back().members);
    stack_.pop_back();
    refuse_repeated_keys(members);
    return add(std::move(members));
  }
  bool end_array() {
    Json::Array items = std::move(stack_.back().items);
    stack_.pop_back();
    return add(std::move(items));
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
    bool is_object;
    Json::Array items;
    Json::Object members;
  };

  bool open(bool is_object) {
    if (stack_.size() == kMaxJsonDepth) {
      throw InputError(text("{}: nested deeper than the limit of {} levels", source_, kMaxJsonDepth));
    }
    stack_.push_back({is_object, {}, {}});
    return true;
  }

  bool add(Json value) {
    if (stack_.empty()) {
      result_ = std::move(value);
    } else if (stack_.back().is_object) {
      stack_.back().members.back().value = std::move(value);
    } else if (!sink_ || stack_.size() != 2 || !stack_[0].is_object || !sink_(stack_[0].members.back().key, value)) {
      stack_.back().items.push_back(std::move(value));
    }
    return true;
  }

  void refuse_repeated_keys(const Json::Object& members) {
    keys_.clear();
    for (const Json::Member& member : members) keys_.emplace_back(member.key);
    std::ranges::sort(keys_);
    const auto repeat = std::ranges::adjacent_find(keys_);
    if (repeat == keys_.end()) return;
    std::string place;
    for (const Open& open : stack_) {
      if (open.is_object) place += text(" in {}", peakfuzz::quoted(open.members.back().key));
    }
    for (const Json::Member& member : members) {
      if (member.key == "name") place += " at " + member.value.line();
    }
    throw InputError(text("{}: the key {} is repeated{}", source_, peakfuzz::quoted(*repeat), place));
  }

  std::string_view source_;
  const JsonItemSink& sink_;
  std::vector<Open> stack_;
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
