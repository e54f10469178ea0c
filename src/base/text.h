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

// fmt::format, without its large header in every file.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... args) {
  return internal::vformat(pattern.get(), fmt::make_format_args(args...));
}

// A JSON string literal. Messages use it for a user's text, so that control characters stay visible.
std::string quoted(std::string_view raw);

// `raw` itself if it is a plain word, else quoted(raw).
std::string display(std::string_view raw);

// One word of a POSIX shell command.
std::string shell_word(std::string_view raw);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view whole, char separator);

// "1 node", "2 nodes".
std::string counted(std::uint64_t count, std::string_view noun);

// Rows as aligned columns. A column of numbers is set flush right.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "  ");

// The same on every machine, unlike std::hash.
std::uint64_t stable_hash(std::string_view bytes);

}  // namespace peakfuzz
