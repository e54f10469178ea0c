#include "src/base/flag_values.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>
#include <optional>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

[[noreturn]] void refuse(std::string_view flag, std::string_view value, std::string_view wanted) {
  throw InputError(text("{} takes {}, not {}", flag, wanted, quoted(value)));
}

using Units = std::initializer_list<std::pair<std::string_view, double>>;

// Takes a number and its unit from the start of `rest`, and returns their product. Nothing if they are not there.
std::optional<double> take_quantity(std::string_view& rest, Units units) {
  double number = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  rest = {end, rest.end()};
  std::string unit;
  for (; !rest.empty() && std::isdigit(static_cast<unsigned char>(rest.front())) == 0; rest.remove_prefix(1)) {
    if (rest.front() != ' ') unit += static_cast<char>(std::tolower(static_cast<unsigned char>(rest.front())));
  }
  const auto* found = std::ranges::find(units, unit, &Units::value_type::first);
  const bool is_valid = error == std::errc() && found != units.end() && number >= 0 && number * found->second < 1e18;
  return is_valid ? std::optional(number * found->second) : std::nullopt;
}

}  // namespace

std::uint64_t parse_count(std::string_view flag, std::string_view value, std::uint64_t least, std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), count);
  if (error != std::errc() || end != value.end() || count < least || count > most) {
    refuse(flag, value, text("a whole number from {} to {}", least, most));
  }
  return count;
}

double parse_seconds(std::string_view flag, std::string_view value) {
  const Units units = {{"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  std::string_view rest = value;
  // Only a number that stands alone may lack its unit, since 1h30 could mean minutes or seconds.
  std::optional<double> seconds = take_quantity(rest, {{"", 1}});
  if (!seconds || !rest.empty()) {
    for (rest = value, seconds = 0; seconds && !rest.empty();)
      seconds = take_quantity(rest, units).transform([&](double part) { return *seconds + part; });
  }
  if (!seconds || *seconds <= 0) refuse(flag, value, "a time such as 30s, 5m or 1h30m");
  return *seconds;
}

std::int64_t parse_bytes(std::string_view flag, std::string_view value) {
  std::string_view rest = value;
  if (rest.ends_with('B') || rest.ends_with('b')) rest.remove_suffix(1);
  if (rest.ends_with('i')) rest.remove_suffix(1);
  const auto bytes = take_quantity(rest, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
  if (!bytes || !rest.empty() || *bytes < 1) refuse(flag, value, "a size such as 512M or 4GB");
  return static_cast<std::int64_t>(*bytes);
}

std::pair<std::uint64_t, std::uint64_t> parse_range(std::string_view flag, std::string_view value, std::uint64_t most) {
  const std::size_t dots = value.find("..");
  if (dots == std::string_view::npos && value.find_first_not_of("0123456789") != std::string_view::npos)
    refuse(flag, value, "a whole number, or a range A..B such as 2..10");
  const std::uint64_t low = parse_count(flag, value.substr(0, dots), 1, most);
  const std::uint64_t high = dots == std::string_view::npos ? low : parse_count(flag, value.substr(dots + 2), 1, most);
  if (high < low) refuse(flag, value, "a range with the smaller number first");
  return {low, high};
}

std::pair<std::uint64_t, std::uint64_t> parse_shard(std::string_view value) {
  const std::size_t slash = value.find('/');
  if (slash == std::string_view::npos) refuse("--shard", value, "I/N, such as 2/4");
  const std::uint64_t shards = parse_count("the N of --shard", value.substr(slash + 1), 1, 1'000'000);
  return {parse_count("the I of --shard", value.substr(0, slash), 0, shards) % shards, shards};
}

Json parse_literal(std::string literal) {
  Json as_typed = literal;
  for (char& c : literal) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  try {
    return literal == "none" ? Json() : parse_json(literal.starts_with('.') ? "0" + literal : literal, "");
  } catch (const InputError&) {
    return as_typed;
  }
}

}  // namespace peakfuzz
