#include "src/workflows/known_slips.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

// The entry's method, with each near miss among its stages put right. `own` holds the methods of the target.
std::string method_meant(const KnownEntry& entry, const std::vector<std::string>& own) {
  const std::vector<CatalogueEntry>& built_in = suite_named(entry.suite).methods;
  std::vector<std::string> stages = split(entry.cause.method, '+');
  for (std::string& stage : stages) {
    if (std::ranges::contains(own, stage) || std::ranges::contains(built_in, stage, &CatalogueEntry::name)) continue;
    const auto real =
        std::ranges::find_if(built_in, [&](const CatalogueEntry& method) { return is_near_miss(stage, method.name); });
    if (real != built_in.end()) stage = real->name;
  }
  return join(stages, "+");
}

void note_other_conditions(const KnownEntry& entry, Summary& summary) {
  const auto is_this = [&](const KnownEntry& stale) { return stale.cause == entry.cause; };
  // Its own case has shown that the symptom is gone.
  if (!entry.example.is_null() && std::ranges::any_of(summary.stale_known, is_this)) return;
  std::vector<std::string> others;
  for (const Finding& finding : summary.findings) {
    if (!entry.cause.bug.empty() || entry.cause.covers(finding.cause.without_bug())) return;
    if (finding.fails_run() && entry.cause.covers_symptom(finding.cause))
      others.push_back(Json::list(finding.cause.conditions).line());
  }
  if (others.empty()) return;
  std::erase_if(summary.stale_known, is_this);
  summary.remarks.push_back(
      text("Known entry covers no finding: {} in {}: {}. That symptom shows under other conditions: {}",
           entry.cause.check, display(entry.cause.method), entry.cause.description(), join(others, ", ")));
}

}  // namespace

void refuse_misspelt_methods(const KnownFile& known, const std::string& path, const RunContext& context) {
  if (!context.target.is_native() && !(context.target.is_torch() && context.target.patches.empty())) return;
  for (std::size_t i = 0; i < known.entries.size(); ++i) {
    const KnownEntry& entry = known.entries[i];
    if (entry.suite != context.suite) continue;
    if (const std::string meant = method_meant(entry, {}); meant != entry.cause.method) {
      throw InputError(text("{}: entries[{}].method is {}; did you mean {}?", display(path), i,
                            quoted(entry.cause.method), quoted(meant)));
    }
  }
}

void note_slips(const KnownFile& known, const std::vector<std::string>& asked, Summary& summary) {
  for (const KnownEntry& entry : known.entries) {
    if (entry.suite != summary.context.suite) continue;
    const std::string meant = method_meant(entry, summary.methods);
    // Under --method, the run does not list the target's other methods.
    if (meant != entry.cause.method && (asked.empty() || std::ranges::contains(asked, meant))) {
      summary.remarks.push_back(text("A known entry has the method {}, which did not run; did you mean {}?",
                                     quoted(entry.cause.method), quoted(meant)));
    }
    note_other_conditions(entry, summary);
  }
}

}  // namespace peakfuzz
