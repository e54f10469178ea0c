#include "src/base/json.h"

#include <cmath>

#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kLineWidth = 120;

void write_line(const Json& json, std::string& out) {
  if (const auto* items = json.as<Json::Array>()) {
    out += '[';
    for (const Json& item : *items) {
      if (&item != items->data()) out += ", ";
      write_line(item, out);
    }
    out += ']';
  } else if (const auto* members = json.as<Json::Object>()) {
    out += '{';
    for (const Json::Member& member : *members) {
      if (&member != members->data()) out += ", ";
      out += quoted(member.key);
      out += ": ";
      write_line(member.value, out);
    }
    out += '}';
  } else if (const auto* string = json.as<std::string>()) {
    out += quoted(*string);
  } else if (const auto* integer = json.as<std::int64_t>()) {
    out += std::to_string(*integer);
  } else if (const auto* real = json.as<double>(); real != nullptr && std::isfinite(*real)) {
    out += text("{}", *real);
  } else if (const auto* flag = json.as<bool>()) {
    out += *flag ? "true" : "false";
  } else {
    out += "null";
  }
}

void write_pretty(const Json& json, const std::string& indent, std::string& out) {
  const std::string line = json.line();
  const auto* items = json.as<Json::Array>();
  const auto* members = json.as<Json::Object>();
  if (indent.size() + line.size() <= kLineWidth || (items == nullptr && members == nullptr)) {
    out += line;
    return;
  }
  const std::string inner = indent + "  ";
  const std::size_t count = items != nullptr ? items->size() : members->size();
  out += line.front();
  for (std::size_t i = 0; i < count; ++i) {
    out += (i == 0 ? "\n" : ",\n") + inner;
    if (members != nullptr) out += quoted((*members)[i].key) + ": ";
    write_pretty(items != nullptr ? (*items)[i] : (*members)[i].value, inner, out);
  }
  out += '\n' + indent + line.back();
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(std::int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(std::string_view value) : value_(std::string(value)) {}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(Array value) : value_(std::move(value)) {}
Json::Json(Object value) : value_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::object(std::initializer_list<Member> members) { return Object(members); }
Json Json::array(std::initializer_list<Json> items) { return Array(items); }

const Json* Json::find(std::string_view key) const {
  if (const auto* members = as<Object>()) {
    for (const Member& member : *members) {
      if (member.key == key) return &member.value;
    }
  }
  return nullptr;
}

Json& Json::set(std::string_view key, Json value) {
  if (is_null()) value_ = Object();
  auto& members = std::get<Object>(value_);
  for (Member& member : members) {
    if (member.key == key) {
      member.value = std::move(value);
      return *this;
    }
  }
  members.push_back({std::string(key), std::move(value)});
  return *this;
}

Json& Json::push(Json value) {
  if (is_null()) value_ = Array();
  std::get<Array>(value_).push_back(std::move(value));
  return *this;
}

std::string Json::line() const {
  std::string out;
  write_line(*this, out);
  return out;
}

std::string Json::pretty() const {
  std::string out;
  write_pretty(*this, "", out);
  return out + '\n';
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace peakfuzz
