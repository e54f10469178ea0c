#pragma once

#include <fmt/base.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace peakfuzz {

namespace internal {
std::string vformat(fmt::string_view pattern, fmt::format_args args);
}  // namespace internal

// This is fmt::format, declared so that a caller need not include its large header.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... args) {
  return internal::vformat(pattern.get(), fmt::make_format_args(args...));
}

// A JSON string literal, with U+FFFD in place of any bytes that are not UTF-8. Messages use it for a user's text, so
// that control characters stay visible. json.cc defines it.
std::string quoted(std::string_view raw);

// Returns `raw` itself if it is a plain word, and otherwise quoted(raw).
std::string display(std::string_view raw);

// Quotes `raw` so that a POSIX shell reads it as one word.
std::string shell_word(std::string_view raw);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view whole, char separator);

// Two spaces further in, without its empty lines.
std::string indented(const std::string& block);

// Gives, for example, "1 node" or "2,048 nodes".
std::string counted(std::uint64_t count, std::string_view noun);

// Lays the rows out in aligned columns. A column of numbers is set flush right.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "  ");

// This hash is the same on every machine, unlike std::hash.
std::uint64_t stable_hash(std::string_view bytes);

}  // namespace peakfuzz
