// The part of Triage that deals with what the known file has.
#include <algorithm>
#include <utility>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/engine/triage.h"

namespace peakfuzz {

// Null if it has none for this suite.
CasePtr Triage::example_of(const KnownEntry& entry) const {
  if (entry.suite != suite_.name() || entry.example.is_null()) return nullptr;
  return suite_.parse(entry.example.line(),
                      text("the known file: entries[{}].case", &entry - options_.known.entries.data()));
}

const KnownEntry* Triage::entry_for(const Group& group) const {
  const Failure& smallest = group.smallest.failure;
  return options_.known.match(suite_.name(),
                              {.cause = group.finding.cause, .hazard = smallest.hazard, .root = smallest.root});
}

// The run's time is for new faults, so a known one is only counted, and its smallest case is minimized at the end.
bool Triage::postpone_if_known(const FailingCase& failing, Sighting seen) {
  const KnownEntry* entry = options_.known.match(suite_.name(), failing.failure);
  if (entry == nullptr) return false;
  if (!std::ranges::contains(matched_, entry)) matched_.push_back(entry);
  const Cause& cause = failing.failure.cause;
  Group* group = narrowest_cover(cause);
  if (group != nullptr && !group->postponed) return false;
  if (group == nullptr) {
    group = &group_for(cause.bug.empty() && entry->cause.covers(cause) ? entry->cause : suite_.canonical_cause(cause),
                       failing, seen);
    group->postponed = true;
  }
  if (failing.shown_by->nodes() < group->smallest.shown_by->nodes()) group->smallest = failing;
  count(*group, seen);
  return true;
}

void Triage::minimize_postponed(Judge& judge, Group& group) {
  FailingCase failing = group.smallest;
  group.finding.original = failing.shown_by;
  const bool complete = minimize_failure(suite_, judge, failing, {.seconds = minimize_seconds()}).complete;
  const Cause cause = failing.failure.cause;
  const auto move_to = [&](const Cause& other_cause, std::uint64_t failures) {
    Group& other = group_for(other_cause, failing, group.finding.first_seen);
    if (other.finding.count == 0) other.finding.original = group.finding.original;
    if (simpler(failing, other.smallest)) {
      other.smallest = failing;
      other.finding.original = group.finding.original;
    }
    group.finding.count -= failures;
    other.finding.count += failures;
  };
  const bool is_same_bug = !group.finding.cause.bug.empty() && cause.covers(group.finding.cause);
  if (is_same_bug && cause != group.finding.cause) {
    // It lost stages of its pipeline, and the smaller case need not fail under all of them.
    move_to(suite_.canonical_cause(cause), group.finding.count);
  } else if (is_same_bug || options_.known.match(suite_.name(), failing.failure) != nullptr) {
    if (is_same_bug) group.finding.cause = suite_.canonical_cause(cause);
    group.smallest = std::move(failing);
  } else if (complete) {
    // It lost a condition of the entry, so it only looked like the known fault.
    move_to(cause, 1);
  }
}

std::vector<KnownEntry> Triage::stale_entries(Judge& judge) const {
  const std::vector<std::string> methods = judge.methods();
  std::vector<KnownEntry> stale;
  for (const KnownEntry& entry : options_.known.entries) {
    if (entry.suite != suite_.name() || !std::ranges::contains(methods, entry.cause.method)) continue;
    if (std::ranges::contains(matched_, &entry)) continue;
    const CasePtr example = example_of(entry);
    try {
      if (example == nullptr || !reproduce(judge, *example, entry.cause)) stale.push_back(entry);
    } catch (const Interrupted&) {
      return {};
    }
  }
  return stale;
}

}  // namespace peakfuzz
