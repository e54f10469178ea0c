#include "src/base/flag_values.h"

#include <cctype>
#include <charconv>
#include <initializer_list>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

[[noreturn]] void refuse(std::string_view flag, std::string_view value, std::string_view wanted) {
  throw InputError(text("{} takes {}, not {}", flag, wanted, quoted(value)));
}

// A positive number times its unit, or 0.
double with_unit(std::string_view value, std::initializer_list<std::pair<std::string_view, double>> units) {
  double number = 0;
  const char* end = std::from_chars(value.begin(), value.end(), number).ptr;
  for (const auto& [suffix, factor] : units) {
    if (std::string_view(end, value.end()) == suffix && number > 0 && number * factor < 1e18) return number * factor;
  }
  return 0;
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
  const double seconds = with_unit(value, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (seconds <= 0) refuse(flag, value, "a time such as 30s, 5m or 1h");
  return seconds;
}

std::int64_t parse_bytes(std::string_view flag, std::string_view value) {
  const double bytes =
      with_unit(value, {{"", 1}, {"K", 0x1p10}, {"M", 0x1p20}, {"G", 0x1p30}, {"MiB", 0x1p20}, {"GiB", 0x1p30}});
  if (bytes < 1) refuse(flag, value, "a size such as 512M or 4G");
  return static_cast<std::int64_t>(bytes);
}

std::pair<std::uint64_t, std::uint64_t> parse_range(std::string_view flag, std::string_view value, std::uint64_t most) {
  const std::size_t dots = value.find("..");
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
