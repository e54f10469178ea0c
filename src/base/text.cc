#define FMT_HEADER_ONLY
#include "src/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace peakfuzz {
namespace {

bool is_plain(std::string_view raw, std::string_view punctuation) {
  return !raw.empty() && std::ranges::all_of(raw, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.contains(c);
  });
}

std::size_t width(std::string_view cell) {
  return std::ranges::count_if(cell, [](char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; });
}

}  // namespace

std::string internal::vformat(fmt::string_view pattern, fmt::format_args args) { return fmt::vformat(pattern, args); }

std::string display(std::string_view raw) { return is_plain(raw, "_.-+/:") ? std::string(raw) : quoted(raw); }

std::string shell_word(std::string_view raw) {
  if (is_plain(raw, "_.-+/:=,")) return std::string(raw);
  std::string out = "'";
  for (const char c : raw) out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return out + '\'';
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::vector<std::string> split(std::string_view whole, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : whole) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::string indented(const std::string& block) {
  std::string out;
  for (const std::string& line : split(block, '\n')) out += line.empty() ? "" : "  " + line + '\n';
  return out;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return text("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  std::vector<bool> numeric;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    numeric.resize(widths.size(), true);
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width(row[i]));
      if (&row != rows.data() && row[i].find_first_not_of("0123456789+-.,%") != std::string::npos) numeric[i] = false;
    }
  }
  std::string out;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width(row[i]), ' ');
      line += numeric[i] ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += line + '\n';
  }
  return out;
}

std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash ^ (hash >> 32);
}

}  // namespace peakfuzz
