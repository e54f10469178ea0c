#include "src/base/json.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <nlohmann/json.hpp>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

using Tree = nlohmann::ordered_json;
static_assert(sizeof(Tree) == sizeof(Json) && alignof(Tree) == alignof(Json));

Tree& tree(Json& json) { return *std::launder(reinterpret_cast<Tree*>(&json)); }
const Tree& tree(const Json& json) { return *std::launder(reinterpret_cast<const Tree*>(&json)); }
const Json& view(const Tree& value) { return reinterpret_cast<const Json&>(value); }

// Appends the value on one line, or with one item to a line if `indent` is given and it does not fit. The library's own
// layouts have no spaces on one line, and always break every list.
void write(const Tree& value, const std::string* indent, std::string& out) {
  constexpr std::size_t kLineWidth = 120;
  if (const auto* string = value.get_ptr<const std::string*>()) {
    out += peakfuzz::quoted(*string);
  } else if (const auto* whole = value.get_ptr<const std::int64_t*>()) {
    out += std::to_string(*whole);
  } else if (const auto* real = value.get_ptr<const double*>(); real != nullptr && std::isfinite(*real)) {
    out += text("{}", *real);  // Case files have 900, where the library would write 900.0.
  } else if (!value.is_structured()) {
    out += !value.is_boolean() ? "null" : value.get<bool>() ? "true" : "false";
  } else {
    const bool broken = indent != nullptr && indent->size() + view(value).line().size() > kLineWidth;
    const std::string inner = broken ? *indent + "  " : "";
    out += value.is_object() ? '{' : '[';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) out += broken ? "," : ", ";
      if (broken) out.append("\n").append(inner);
      if (value.is_object()) out.append(peakfuzz::quoted(item.key())).append(": ");
      write(*item, broken ? &inner : nullptr, out);
    }
    if (broken) out.append("\n").append(*indent);
    out += value.is_object() ? '}' : ']';
  }
}

// Takes the events of the library's parser. Its own builder has no limit on depth, lets a repeated key replace the
// first, and takes quadratic time on a large object.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view source, const JsonItemSink& sink, Tree& result)
      : source_(source), sink_(sink), result_(result) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? add(static_cast<std::int64_t>(value)) : add(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*literal*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(Tree::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }
  bool key(const std::string& name) {
    levels_[depth_ - 1].keys.push_back(name);
    return true;
  }
  bool end_array() {
    std::vector<Tree>& values = levels_[--depth_].values;
    Tree array(Tree::array_t(std::move_iterator(values.begin()), std::move_iterator(values.end())));
    values.clear();
    return add(std::move(array));
  }
  bool end_object() {
    Level& closed = levels_[--depth_];
    refuse_repeated_keys(closed);
    Tree::object_t members;
    members.reserve(closed.keys.size());
    for (std::size_t i = 0; i < closed.keys.size(); ++i)
      members.emplace_back(std::move(closed.keys[i]), std::move(closed.values[i]));
    closed.keys.clear();
    closed.values.clear();
    return add(std::move(members));
  }
  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const Tree::exception& error) {
    std::string_view what = error.what();
    what.remove_prefix(what.find("] ") + 2);
    // The library's message quotes the offending token, which may be long or binary.
    const std::string printable = peakfuzz::quoted(what.substr(0, 240));
    throw InputError(text("{}: not valid JSON: {}", source_, printable.substr(1, printable.size() - 2)));
  }

 private:
  // What has been read so far of an open object, or of an open array, which has no keys.
  struct Level {
    std::vector<std::string> keys;
    std::vector<Tree> values;
  };

  bool open() {
    if (depth_ == kMaxJsonDepth)
      throw InputError(text("{}: nested deeper than the limit of {} levels", source_, kMaxJsonDepth));
    ++depth_;
    return true;
  }

  bool add(Tree value) {
    const bool in_top_list = depth_ == 2 && !levels_[0].keys.empty() && levels_[1].keys.empty();
    if (depth_ == 0) {
      result_ = std::move(value);
    } else if (!in_top_list || !sink_ || !sink_(levels_[0].keys.back(), view(value))) {
      levels_[depth_ - 1].values.push_back(std::move(value));
    }
    return true;
  }

  void refuse_repeated_keys(const Level& object) {
    sorted_keys_.assign(object.keys.begin(), object.keys.end());
    std::ranges::sort(sorted_keys_);
    const auto repeat = std::ranges::adjacent_find(sorted_keys_);
    if (repeat == sorted_keys_.end()) return;
    std::string place;
    for (const Level& outer : std::span(levels_).first(depth_)) {
      if (!outer.keys.empty()) place += text(" in {}", peakfuzz::quoted(outer.keys.back()));
    }
    for (std::size_t i = 0; i < object.keys.size(); ++i) {
      if (object.keys[i] == "name") place += " at " + view(object.values[i]).line();
    }
    throw InputError(text("{}: the key {} is repeated{}", source_, peakfuzz::quoted(*repeat), place));
  }

  std::string_view source_;
  const JsonItemSink& sink_;
  Tree& result_;
  std::array<Level, kMaxJsonDepth> levels_;
  std::size_t depth_ = 0;
  std::vector<std::string_view> sorted_keys_;
};

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): each makes the library's value in the storage.
Json::Json() { new (&storage_) Tree(); }
Json::Json(bool value) { new (&storage_) Tree(value); }
Json::Json(std::int64_t value) { new (&storage_) Tree(value); }
Json::Json(double value) { new (&storage_) Tree(value); }
Json::Json(std::string value) { new (&storage_) Tree(std::move(value)); }
Json::Json(const Json& other) { new (&storage_) Tree(tree(other)); }
Json::Json(Json&& other) noexcept { new (&storage_) Tree(std::move(tree(other))); }
// NOLINTEND(cppcoreguidelines-pro-type-member-init)
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(std::string(value)) {}
Json::Json(Array items) : Json(array()) {
  for (Json& item : items) push(std::move(item));
}
Json::~Json() { tree(*this).~Tree(); }

Json& Json::operator=(Json other) noexcept {
  tree(*this).swap(tree(other));
  return *this;
}

Json Json::object(std::initializer_list<Member> members) {
  Json out;
  tree(out) = Tree::value_t::object;
  tree(out).get_ref<Tree::object_t&>().reserve(members.size());
  for (const Member& member : members) out.set(member.key, member.value);
  return out;
}

Json Json::array(std::initializer_list<Json> items) {
  Json out;
  tree(out) = Tree::value_t::array;
  tree(out).get_ref<Tree::array_t&>().reserve(items.size());
  for (const Json& item : items) out.push(item);
  return out;
}

bool Json::is_null() const { return tree(*this).is_null(); }
bool Json::is_array() const { return tree(*this).is_array(); }
bool Json::is_object() const { return tree(*this).is_object(); }

template <class T>
const T* Json::as() const {
  return tree(*this).get_ptr<const T*>();
}
template const bool* Json::as() const;
template const std::int64_t* Json::as() const;
template const double* Json::as() const;
template const std::string* Json::as() const;

std::span<const Json> Json::items() const {
  if (!is_array() || tree(*this).empty()) return {};
  return {&view(tree(*this).front()), tree(*this).size()};
}

std::vector<Json::MemberView> Json::members() const {
  std::vector<MemberView> all;
  if (!is_object()) return all;
  for (const auto& [key, value] : tree(*this).get_ref<const Tree::object_t&>()) all.emplace_back(key, view(value));
  return all;
}

const Json* Json::find(std::string_view key) const {
  const auto found = tree(*this).find(key);
  return found == tree(*this).end() ? nullptr : &view(*found);
}

Json& Json::set(std::string_view key, Json value) {
  if (is_null()) *this = object();
  auto& members = tree(*this).get_ref<Tree::object_t&>();
  if (const auto found = members.find(key); found != members.end()) {
    found->second = std::move(tree(value));
    return *this;
  }
  std::string name(key);
  // The keys are const, so if the vector grew by itself, it would copy each member's whole tree.
  if (members.size() == members.capacity()) {
    Tree::object_t larger;
    larger.reserve(2 * members.size() + 4);
    for (auto& member : members) larger.emplace_back(member.first, std::move(member.second));
    members.swap(larger);
  }
  members.emplace_back(std::move(name), std::move(tree(value)));
  return *this;
}

Json& Json::push(Json value) {
  tree(*this).push_back(std::move(tree(value)));
  return *this;
}

Json& Json::erase(std::string_view key) {
  tree(*this).erase(key);
  return *this;
}

std::string Json::line() const {
  std::string out;
  write(tree(*this), nullptr, out);
  return out;
}

std::string Json::pretty() const {
  const std::string indent;
  std::string out;
  write(tree(*this), &indent, out);
  return out + '\n';
}

bool Json::operator==(const Json& other) const { return tree(*this) == tree(other); }

std::string quoted(std::string_view raw) {
  // Nearly every name needs no escape, and writing a graph would be several times slower through the library.
  if (std::ranges::all_of(raw, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }))
    return std::string("\"").append(raw) += '"';
  // Case files and stored symptoms spell these five characters by their codes, which the library would not.
  std::string out = "\"";
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = raw.find_first_of("\b\t\f\r\x7F", start);
    const std::string literal =
        Tree(raw.substr(start, end - start)).dump(-1, ' ', false, Tree::error_handler_t::replace);
    out.append(literal, 1, literal.size() - 2);
    out += end == std::string_view::npos ? "\"" : text("\\u{:04x}", static_cast<int>(raw[end]));
  }
  return out;
}

Json parse_json(std::string_view bytes, std::string_view source, const JsonItemSink& sink) {
  // The parser takes a NUL for the end of the text, and would ignore the rest.
  if (const std::size_t nul = bytes.find('\0'); nul != std::string_view::npos)
    throw InputError(text("{}: not valid JSON: byte {} is NUL", source, nul));
  Json result;
  TreeBuilder builder(source, sink, tree(result));
  Tree::sax_parse(bytes, &builder);
  return result;
}

}  // namespace peakfuzz
