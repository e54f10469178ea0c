#include "src/suites/stored_causes.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "src/base/error.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"
#include "src/suites/bugs.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

// A `*` stands for the same text in both.
struct Renaming {
  std::string_view check;
  std::string_view before;
  std::string_view now;
};

constexpr auto kRenamings = std::to_array<Renaming>({
    {"estimate", "* is wrong: too low", "an estimate is wrong: * is too low"},
    {"estimate", "* is wrong: too high", "an estimate is wrong: * is too high"},
});

// A name that this release does not know may be a later release's, or a worker's own.
void refuse_near_miss(const std::string& place, const std::string& name, const auto& real_names) {
  if (std::ranges::contains(real_names, name)) return;
  for (const std::string_view real : real_names) {
    if (is_near_miss(name, real))
      throw InputError(text("{} is {}; did you mean {}?", place, quoted(name), quoted(real)));
  }
}

}  // namespace

void migrate(Cause& stored) {
  for (const auto& [check, before, now] : kRenamings) {
    const std::vector<std::string> old_parts = split(before, '*');
    std::string_view middle = stored.symptom;
    if (stored.check != check || !middle.starts_with(old_parts.front())) continue;
    middle.remove_prefix(old_parts.front().size());
    const std::string_view ending = old_parts.size() > 1 ? std::string_view(old_parts.back()) : "";
    if (!middle.ends_with(ending) || (old_parts.size() == 1 && !middle.empty())) continue;
    middle.remove_suffix(ending.size());
    stored.symptom = join(split(now, '*'), middle);
  }
}

KnownFile read_known(const std::string& path) {
  KnownFile known = KnownFile::read(path);
  for (std::size_t i = 0; KnownEntry& entry : known.entries) {
    migrate(entry.cause);
    const std::string place = text("{}: entries[{}]", display(path), i++);
    refuse_near_miss(place + ".suite", entry.suite, suites() | std::views::transform(&SuiteKind::name));
    // Any other name is a user's own, or a later release's, and the entry then matches by its cause.
    if (!entry.cause.bug.empty() && find_bug(entry.cause.bug) == nullptr) {
      refuse_near_miss(place + ".bug", entry.cause.bug, bugs() | std::views::transform(&Bug::name));
      entry.cause.bug.clear();
    }
    const auto kind = std::ranges::find(suites(), entry.suite, &SuiteKind::name);
    if (kind == suites().end()) continue;
    refuse_near_miss(place + ".check", entry.cause.check, (*kind)->checks | std::views::transform(&CheckInfo::name));
  }
  return known;
}

}  // namespace peakfuzz
