#include "src/base/near_miss.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "src/base/text.h"

namespace peakfuzz {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (c != '_' && c != '-' && c != ' ') letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

// Whether at most `slips` insertions, deletions, replacements or swaps of neighbours turn `a` into `b`.
bool within(std::string_view a, std::string_view b, int slips) {
  const std::size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.empty() || b.empty()) return std::cmp_less_equal(a.size() + b.size(), slips);
  if (slips-- == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within(a.substr(1), b, slips) || within(a, b.substr(1), slips) || within(a.substr(1), b.substr(1), slips) ||
         (swapped && within(a.substr(2), b.substr(2), slips));
}

bool has_one_word_more(std::string_view longer, std::string_view shorter) {
  constexpr std::size_t kFewestWords = 3;
  std::vector<std::string> words = split(longer, '_');
  const std::vector<std::string> fewer = split(shorter, '_');
  if (fewer.size() < kFewestWords || words.size() != fewer.size() + 1) return false;
  words.erase(std::ranges::mismatch(words, fewer).in1);
  return words == fewer;
}

}  // namespace

bool is_near_miss(std::string_view written, std::string_view real) {
  if (written == real) return false;
  while (written.ends_with('.')) written.remove_suffix(1);
  written.remove_prefix(written.rfind('.') + 1);
  const std::string letters = letters_of(written);
  const std::string wanted = letters_of(real.substr(real.rfind('.') + 1));
  const int slips = wanted.size() >= 8 ? 2 : wanted.size() >= 4 ? 1 : 0;
  return within(letters, wanted, slips) || letters == wanted + 's' || has_one_word_more(written, real) ||
         has_one_word_more(real, written);
}

void refuse_near_misses(const Field& object, std::span<const FieldName> real) {
  for (const Json::MemberView& member : object.json().members()) {
    if (std::ranges::contains(real, member.key, &FieldName::name)) continue;
    const auto is_meant = [&](const FieldName& field) {
      return !field.is_label && object.json().find(field.name) == nullptr &&
             (is_near_miss(member.key, field.name) ||
              (!field.synonyms.empty() && std::ranges::contains(split(field.synonyms, ' '), member.key)));
    };
    if (const auto meant = std::ranges::find_if(real, is_meant); meant != real.end())
      object.fail(text("has the unknown field {}; did you mean {}?", quoted(member.key), quoted(meant->name)));
  }
}

}  // namespace peakfuzz
