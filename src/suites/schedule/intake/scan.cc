#include "src/suites/schedule/intake/scan.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz::schedule::intake {

void Passage::fail(std::size_t line, std::string_view problem) const {
  throw InputError(peakfuzz::text("{}: line {}: {}", source, line, problem));
}

bool Lines::next(std::string_view& line) {
  if (rest_.empty()) return false;
  line = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  while (line.ends_with('\r')) line.remove_suffix(1);
  ++number_;
  return true;
}

std::string_view trimmed(std::string_view whole) {
  constexpr std::string_view kBlanks = " \t\r\n";
  whole.remove_prefix(std::min(whole.find_first_not_of(kBlanks), whole.size()));
  return whole.substr(0, whole.find_last_not_of(kBlanks) + 1);
}

bool consume(std::string_view& whole, std::string_view prefix) {
  if (!whole.starts_with(prefix)) return false;
  whole.remove_prefix(prefix.size());
  return true;
}

std::optional<std::string_view> between(std::string_view whole, std::string_view open, std::string_view close) {
  const std::size_t start = whole.find(open);
  if (start == std::string_view::npos) return std::nullopt;
  whole.remove_prefix(start + open.size());
  const std::size_t end = whole.find(close);
  return end == std::string_view::npos ? std::nullopt : std::optional(whole.substr(0, end));
}

std::string_view leading_word(std::string_view whole) {
  const auto is_letter = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80; };
  return whole.substr(0, std::ranges::find_if_not(whole, is_letter) - whole.begin());
}

std::optional<std::int64_t> whole_number(std::string_view digits) {
  digits = trimmed(digits);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  std::int64_t value = 0;
  const char* last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace peakfuzz::schedule::intake
