// Typed evidence. A failure carries its evidence as one JSON object, since that is stored, and passed between
// processes. Checks and text reports don't touch that object's keys. They use structs, whose fields are its members:
//
//   struct EdgeEvidence {
//     std::string earlier;
//     std::string later;
//     EVIDENCE_FIELDS(earlier, later)
//   };
//   failure.evidence = make_evidence(OrderEvidence{...}, EdgeEvidence{"a", "b"});
//   if (const auto edge = evidence_as<EdgeEvidence>(failure)) ...
//
// Findings store the fields' names, so a field is never renamed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/failure.h"

// A field is a number, a flag, a string, a Json or another such struct, or a vector, array or optional of those.
#define EVIDENCE_FIELDS(...)                                    \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }

namespace peakfuzz {

// An empty std::optional is left out of the object. This one is stored as null.
template <class T>
struct OrNull : std::optional<T> {
  using std::optional<T>::optional;
};

namespace evidence_detail {

template <class T>
concept Record = requires { T::kFieldNames; };
template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <Record T, class Visit>
void each_field(T& record, Visit visit) {
  std::string_view rest = T::kFieldNames;
  const auto next_name = [&] {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(name.size() == rest.size() ? name.size() : name.size() + std::string_view(", ").size());
    return name;
  };
  std::apply([&](auto&... field) { (visit(next_name(), field), ...); }, record.fields());
}

template <class T>
Json write(T& value);

template <Record T>
void add_fields(T& record, Json& json) {
  each_field(record, [&]<class F>(std::string_view name, F& field) {
    if constexpr (Optional<F>) {
      if (field) json.set(name, write(*field));
      if (!field && std::is_same_v<F, OrNull<typename F::value_type>>) json.set(name, {});
    } else {
      json.set(name, write(field));
    }
  });
}

// Moves from `value`.
template <class T>
Json write(T& value) {
  if constexpr (Record<T>) {
    Json json;
    add_fields(value, json);
    return json;
  } else if constexpr (std::is_constructible_v<Json, T>) {
    return std::move(value);
  } else {
    Json::Array items;
    items.reserve(value.size());
    for (auto& item : value) items.push_back(write(item));
    return items;
  }
}

template <class T>
void read(const Field& json, T& value) {
  if constexpr (Record<T>) {
    each_field(value, [&](std::string_view name, auto& field) {
      if (const auto member = json.find(name)) read(*member, field);
    });
  } else if constexpr (Optional<T>) {
    read(json, value.emplace());
  } else if constexpr (std::is_same_v<T, Json>) {
    value = json.json();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = json.string();
  } else if constexpr (std::is_same_v<T, bool>) {
    value = json.flag();
  } else if constexpr (std::is_same_v<T, double>) {
    value = json.number();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(json.integer());
  } else {
    const std::vector<Field> items = json.items();
    if constexpr (requires { value.resize(0); }) value.resize(items.size());
    for (std::size_t i = 0; i < value.size(); ++i) read(items.at(i), value[i]);
  }
}

}  // namespace evidence_detail

template <class... Parts>
void add_evidence(Json& evidence, Parts... parts) {
  (evidence_detail::add_fields(parts, evidence), ...);
}

template <class... Parts>
Json make_evidence(Parts... parts) {
  Json evidence = Json::object();
  add_evidence(evidence, std::move(parts)...);
  return evidence;
}

// Returns nothing unless the evidence has each field of Part that is not optional.
template <class Part>
std::optional<Part> evidence_as(const Failure& failure) {
  Part part{};
  bool is_complete = true;
  evidence_detail::each_field(part, [&]<class F>(std::string_view name, F& /*field*/) {
    is_complete = is_complete && (evidence_detail::Optional<F> || failure.evidence.find(name) != nullptr);
  });
  if (!is_complete) return std::nullopt;
  evidence_detail::read(Field(failure.evidence, "the evidence"), part);
  return part;
}

// Fields that the object lacks keep their defaults.
template <class Part>
Part record_in(const Field& object) {
  Part part{};
  evidence_detail::read(object, part);
  return part;
}

// The evidence of a crash or a timeout, in any suite.
struct ErrorEvidence {
  std::string error;
  std::optional<std::string> exception;  // Its type, if a worker named one.
  std::optional<std::string> frame;      // The FILE:FUNCTION that raised it.
  std::optional<double> seconds;         // How long a timeout waited.
  EVIDENCE_FIELDS(error, exception, frame, seconds)
};

}  // namespace peakfuzz
