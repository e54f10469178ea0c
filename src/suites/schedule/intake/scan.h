// Small tools for text that was printed for people.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace peakfuzz::schedule::intake {

// Part of a file, which knows where it stands.
struct Passage {
  std::string_view text;
  std::string source;  // As messages name the file.
  std::size_t first_line = 1;

  // Throws an InputError that names the line.
  [[noreturn]] void fail(std::size_t line, std::string_view problem) const;
};

// Walks a passage's lines, which come without their line ends.
class Lines {
 public:
  explicit Lines(const Passage& passage) : rest_(passage.text), number_(passage.first_line - 1) {}

  bool next(std::string_view& line);
  std::size_t number() const { return number_; }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::size_t number_;
};

std::string_view trimmed(std::string_view whole);
// Removes `prefix` if `whole` starts with it.
bool consume(std::string_view& whole, std::string_view prefix);
// What stands between the first `open` and the next `close`.
std::optional<std::string_view> between(std::string_view whole, std::string_view open, std::string_view close);
// The letters, digits and underscores that `whole` starts with. Any character outside ASCII counts as a letter.
std::string_view leading_word(std::string_view whole);
// Nothing unless all of `digits` is a whole number, which may end in ".0".
std::optional<std::int64_t> whole_number(std::string_view digits);

}  // namespace peakfuzz::schedule::intake
