#include "src/engine/triage.h"

#include <algorithm>
#include <utility>

#include "src/base/clock.h"
#include "src/engine/finding_folder.h"
#include "src/engine/profile.h"

namespace peakfuzz {
namespace {

constexpr int kMostResumptions = 3;
constexpr int kMostRealismAttempts = 3;
constexpr std::size_t kLargestSampledCase = 64;
constexpr double kHurriedSeconds = 5;

}  // namespace

bool Triage::simpler(const FailingCase& a, const FailingCase& b) {
  // A fault comes before any hazard, however small.
  return b.shown_by == nullptr ||
         std::pair(a.failure.hazard, a.shown_by->complexity()) < std::pair(b.failure.hazard, b.shown_by->complexity());
}

Triage::Triage(const Suite& suite, TriageOptions options) : suite_(suite), options_(std::move(options)) {
  for (const KnownEntry& entry : options_.known.entries) example_of(entry);
}

void Triage::add(Judge& judge, FailingCase failing, Sighting seen) {
  if (had_enough_) return;
  const InPhase minimizing(Phase::kMinimizing);
  if (failing.failure.reproducer != nullptr) failing.shown_by = std::exchange(failing.failure.reproducer, nullptr);
  const Cause& cause = failing.failure.cause;
  note(cause, 1);
  resume_if_cut_short(judge, cause);
  if (postpone_if_known(failing, seen)) return;

  // A postponed group stands only for failures that the known file matches, and this is not one.
  Group* cover = narrowest_cover(cause);
  if (cover != nullptr && cover->postponed) cover = nullptr;
  const bool spare_time = has_spare_time_for(failing, cover);

  Group* minimized = minimize_if_new_or_sampled(judge, failing, seen, cover == nullptr, spare_time);
  Group& group = minimized != nullptr ? *minimized : *cover;
  bool changed = replace_hazard_by_fault(judge, group, failing) || minimized != nullptr;
  changed = changed || take_if_smaller(judge, group, failing);
  count(group, seen);
  if (spare_time || (changed && !hurried_)) changed = look_for_realistic_case(judge, group, failing) || changed;
  if (changed) publish(judge, group);
}

void Triage::prepare(Judge& judge, FailingCase failing) {
  const InPhase minimizing(Phase::kMinimizing);
  const Cause& cause = failing.failure.cause;
  if (options_.known.match(suite_.name(), failing.failure) != nullptr) return;
  {
    const std::scoped_lock lock(prepared_mutex_);
    if (std::ranges::any_of(prepared_, [&](const Cause& earlier) { return earlier.covers(cause); })) return;
  }
  if (!minimize_failure(suite_, judge, failing, {.seconds = options_.minimize_seconds}).complete) return;
  if (!judge.confirms(*failing.shown_by, failing.failure)) return;
  const std::scoped_lock lock(prepared_mutex_);
  prepared_.push_back(suite_.canonical_cause(cause));
}

// A group whose minimization ran out of time has no conditions yet, and so would swallow other causes.
void Triage::resume_if_cut_short(Judge& judge, const Cause& cause) {
  Group* cover = narrowest_cover(cause);
  if (cover == nullptr || cover->complete || hurried_ || cover->resumptions >= kMostResumptions) return;
  // Minimizing a hang would only run out of time again.
  if (cause.check != kTimeoutCheck.name) resume(judge, *cover);
}

bool Triage::may_sample(const FailingCase& failing) const {
  return !paused_ && failing.shown_by->nodes() <= kLargestSampledCase;
}

// Whether the failure may be minimized even though no finding depends on that.
bool Triage::has_spare_time_for(const FailingCase& failing, const Group* cover) const {
  return may_sample(failing) && !hurried_ && !interrupted() && (cover == nullptr || cover->complete);
}

// Returns the group in which the minimized case ends up, or null if the failure is only to be counted.
Triage::Group* Triage::minimize_if_new_or_sampled(Judge& judge, const FailingCase& failing, Sighting seen, bool is_new,
                                                  bool spare_time) {
  const Cause& cause = failing.failure.cause;
  const bool hazard = is_hazard(failing.failure);
  // The sample sees the failure even if it is new, so that its choices depend on the cases alone.
  // A catalogued bug has one finding, whatever else minimizing would make of its failures.
  const bool sampled = cause.bug.empty() && may_sample(failing) && sample_.takes(cause, hazard, seen.case_number);
  if (!is_new && !(sampled && spare_time)) return nullptr;
  Group& group = minimize_into_group(judge, failing, seen);
  minimizations_.push_back({seen.case_number, cause, group.finding.cause, hazard, sampled});
  return &group;
}

// A case that shows a fault must not end as a hazard of the same cause.
bool Triage::replace_hazard_by_fault(Judge& judge, Group& group, const FailingCase& failing) {
  if (!group.smallest.failure.hazard || failing.failure.hazard) return false;
  FailingCase shrunk = failing;
  minimize_failure(suite_, judge, shrunk, {.seconds = minimize_seconds(), .stays_a_fault = true});
  group.smallest = std::move(shrunk);
  group.finding.original = failing.shown_by;
  return true;
}

// A case that starts out smaller than the group's smallest is worth minimizing even if the sample passed it over.
bool Triage::take_if_smaller(Judge& judge, Group& group, const FailingCase& failing) {
  if (!group.complete || hurried_ || failing.shown_by->nodes() >= group.smallest.shown_by->nodes()) return false;
  FailingCase shrunk = failing;
  minimize_failure(suite_, judge, shrunk, {.seconds = minimize_seconds()});
  if (!group.finding.cause.covers(shrunk.failure.cause) || !simpler(shrunk, group.smallest)) return false;
  group.smallest = std::move(shrunk);
  group.finding.original = failing.shown_by;
  return true;
}

// Minimizing often leaves a shape that the compiler never emits. Returns whether it tried for one that it does emit.
bool Triage::look_for_realistic_case(Judge& judge, Group& group, const FailingCase& failing) {
  const CasePtr& best = group.realistic.shown_by;
  if (best != nullptr && best->nodes() <= group.smallest.shown_by->nodes()) return false;
  if (!group.complete || group.realism_attempts >= kMostRealismAttempts || !failing.shown_by->realistic()) return false;
  ++group.realism_attempts;
  FailingCase shrunk = failing;
  minimize_failure(suite_, judge, shrunk, {.seconds = minimize_seconds(), .realistic_for = &group.finding.cause});
  if (simpler(shrunk, group.realistic)) group.realistic = std::move(shrunk);
  return true;
}

// Saves the group as it stands now, so that a run that is killed still leaves its findings.
void Triage::publish(Judge& judge, Group& group) {
  if (folded_into(group) != nullptr || !confirm(judge, group)) return;
  save(judge, group);
  if (options_.fail_fast && fails_run(group)) had_enough_ = true;
}

// Returns whether the group has a case that may be reported. A smaller one that is not confirmed gives way to the last.
bool Triage::confirm(Judge& judge, Group& group) {
  const FailingCase shown = presented(group).minimized;
  try {
    if (shown.shown_by == group.confirmed.shown_by || judge.confirms(*shown.shown_by, shown.failure)) {
      group.confirmed = shown;
      return true;
    }
    const FailingCase& first = group.first;
    if (group.confirmed.shown_by == nullptr && first.shown_by != nullptr && first.shown_by != shown.shown_by &&
        judge.confirms(*first.shown_by, first.failure)) {
      group.confirmed = first;
      group.finding.caveat =
          "The minimized case only fails with peakfuzz's shortcuts, so this is the case as it was found.";
    }
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): there is no time left, so it stays unconfirmed.
  }
  if (group.confirmed.shown_by != nullptr) {
    group.smallest = group.realistic = group.confirmed;
    return true;
  }
  group.refuted = true;
  group.finding.count = 0;
  return false;
}

// Carries on where time ran out, and puts what comes of that in the group's place.
void Triage::resume(Judge& judge, Group& group) {
  const Group before = std::exchange(group, {});
  std::erase_if(groups_, [](const Group& other) { return other.smallest.shown_by == nullptr; });
  Group& after = minimize_into_group(judge, before.smallest, before.finding.first_seen);
  if (after.finding.count == 0) after.finding.original = before.finding.original;
  after.finding.count += before.finding.count;
  if (after.confirmed.shown_by == nullptr) after.confirmed = before.confirmed;
  if (!after.complete) after.resumptions = before.resumptions + 1;
  if (after.finding.cause == before.finding.cause) after.finding.path = before.finding.path;
  if (folded_into(after) == nullptr && confirm(judge, after)) save(judge, after);
  if (!before.finding.path.empty() && before.finding.path != after.finding.path)
    withdraw_finding(options_.out, before.finding.path);
}

void Triage::note(const Cause& cause, std::uint64_t times) {
  const Group* cover = failures_.is_full() ? narrowest_cover(cause) : nullptr;
  failures_.add(cover != nullptr ? cover->finding.cause : cause, times);
}

void Triage::add_repeats(const Cause& cause, std::uint64_t repeats) {
  note(cause, repeats);
  if (Group* cover = narrowest_cover(cause)) cover->finding.count += repeats;
}

std::vector<FailingCase> Triage::smallest_cases() const {
  std::vector<FailingCase> cases;
  for (const Group& group : groups_) {
    if (!group.refuted && !group.smallest.failure.hazard) cases.push_back(group.smallest);
  }
  return cases;
}

bool Triage::is_hazard(const Failure& failure) const {
  return failure.hazard && !std::ranges::contains(options_.fail_on, failure.cause.check);
}

bool Triage::fails_run(const Group& group) const {
  return !is_hazard(group.smallest.failure) && entry_for(group) == nullptr;
}

Triage::Group* Triage::narrowest_cover(const Cause& cause) {
  Group* best = nullptr;
  for (Group& group : groups_) {
    const Cause& own = group.finding.cause;
    if (!group.refuted && own.covers(cause) &&
        (best == nullptr || own.conditions.size() > best->finding.cause.conditions.size()))
      best = &group;
  }
  return best;
}

Triage::Group& Triage::group_for(const Cause& cause, const FailingCase& failing, Sighting seen) {
  for (Group& group : groups_) {
    if (!group.refuted && group.finding.cause == cause) return group;
  }
  return groups_.emplace_back(Group{{.cause = cause, .original = failing.shown_by, .first_seen = seen}, failing});
}

double Triage::minimize_seconds() const {
  return hurried_ ? std::min(kHurriedSeconds, options_.minimize_seconds) : options_.minimize_seconds;
}

Triage::Group& Triage::minimize_into_group(Judge& judge, const FailingCase& original, Sighting seen) {
  FailingCase failing = original;
  const Minimized result = minimize_failure(suite_, judge, failing, {.seconds = minimize_seconds()});
  Cause cause = failing.failure.cause;
  std::string caveat = "Minimizing was cut short; `peakfuzz minimize` carries on.";
  try {
    if (result.complete && failing.shown_by == original.shown_by && !reproduce(judge, *failing.shown_by, cause)) {
      caveat = "The case did not fail when it ran again, so the failure may depend on earlier cases or on chance.";
    } else if (result.complete) {
      cause = generalize(suite_, judge, failing);
      caveat.clear();
    }
  } catch (const Interrupted&) {
    caveat = "The run was interrupted before the cause was settled.";
  }
  // Without a finished minimization, most conditions are accidents of the case, and would make every further failure
  // look new.
  if (!caveat.empty()) std::erase_if(cause.conditions, [](const std::string& name) { return name != kOutlivesFix; });

  const std::size_t groups_before = groups_.size();
  Group& group = group_for(cause, failing, seen);
  if (group.first.shown_by == nullptr) group.first = original;
  if (groups_.size() > groups_before || simpler(failing, group.smallest)) {
    group.smallest = failing;
    group.finding.original = original.shown_by;
    group.finding.caveat = caveat;
    group.complete = caveat.empty();
  }
  group.postponed = false;
  if (failing.shown_by->realistic() && simpler(failing, group.realistic)) group.realistic = failing;
  return group;
}

void Triage::count(Group& group, Sighting seen) {
  ++group.finding.count;
  if (seen.seconds < group.finding.first_seen.seconds && seen.case_number < group.finding.first_seen.case_number) {
    group.finding.first_seen = seen;
  }
}

// A narrower cause is nearly always a broader one on which the minimizer got stuck, so it only stands alone where the
// broader one would let the run pass.
const Triage::Group* Triage::folded_into(const Group& group) const {
  const Group* broadest = nullptr;
  for (const Group& other : groups_) {
    const Cause& cause = other.finding.cause;
    if (&other == &group || other.finding.count == 0 || !other.complete || !cause.covers(group.finding.cause)) continue;
    if (fails_run(group) && !fails_run(other)) continue;
    if (broadest == nullptr || cause.covers(broadest->finding.cause)) broadest = &other;
  }
  return broadest;
}

void Triage::settle_counts() {
  std::vector<Group*> standing;
  std::vector<Cause> causes;
  for (Group& group : groups_) {
    if (group.finding.count == 0 || folded_into(group) != nullptr) continue;
    standing.push_back(&group);
    causes.push_back(group.finding.cause);
  }
  const std::vector<std::uint64_t> shares = failures_.shares(causes);
  for (std::size_t i = 0; i < standing.size(); ++i) standing[i]->final_count = shares[i];
}

Finding Triage::presented(const Group& group) const {
  Finding finding = group.finding;
  finding.minimized = group.smallest;
  for (const Group& other : groups_) {
    if (other.finding.count == 0 || folded_into(other) != &group) continue;
    finding.count += other.finding.count;
    if (!other.postponed && other.complete) finding.narrower.push_back(other.smallest);
    if (other.finding.first_seen.case_number < finding.first_seen.case_number)
      finding.first_seen = other.finding.first_seen;
  }
  if (group.final_count != 0) finding.count = group.final_count;
  if (const CasePtr& realistic = group.realistic.shown_by; realistic != nullptr) {
    if (realistic->nodes() <= group.smallest.shown_by->nodes() &&
        group.realistic.failure.hazard == group.smallest.failure.hazard) {
      finding.minimized = group.realistic;
    } else {
      finding.realistic = realistic;
    }
  }
  finding.hazard = is_hazard(group.smallest.failure);
  if (const KnownEntry* entry = entry_for(group)) {
    finding.known = true;
    finding.note = entry->note;
  }
  return finding;
}

// After an interrupt the target may answer no more, so what it said about the same case before is kept.
void Triage::explain(Judge& judge, Group& group, const FailingCase& failing) {
  const bool is_explained = group.explained == failing.shown_by;
  if (is_explained && interrupted()) return;
  const auto ask = [&] { return judge.explain(*failing.shown_by, failing.failure); };
  try {
    Explanation fresh = ask();
    if (!is_explained || !interrupted()) group.explanation = std::move(fresh);
  } catch (const Interrupted&) {
    if (!is_explained) group.explanation = ask();  // A judge that knows of the interrupt leaves out what takes a run.
  }
  group.explained = failing.shown_by;
}

void Triage::save(Judge& judge, Group& group) {
  const bool is_new = group.finding.path.empty();
  if (options_.out.empty()) return;
  if (is_new) group.finding.path = claim_finding_folder(options_.out, suite_.name(), group.finding.cause);
  const Finding finding = presented(group);
  explain(judge, group, finding.minimized);
  save_finding(suite_, {judge.target_name(), judge.target_digest()}, group.explanation, options_.context, finding);
  if (is_new && options_.on_new) options_.on_new(finding);
}

std::vector<Finding> Triage::finish(Judge& judge) {
  const InPhase minimizing(Phase::kMinimizing);
  hurry();
  // This loops by index, because minimizing may add groups.
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    if (std::exchange(groups_[i].postponed, false)) minimize_postponed(judge, groups_[i]);
  }
  for (Group& group : groups_) {
    if (group.finding.count != 0 && folded_into(group) == nullptr && entry_for(group) == nullptr) confirm(judge, group);
  }
  settle_counts();
  std::vector<Finding> findings;
  for (Group& group : groups_) {
    if (group.finding.count != 0 && folded_into(group) == nullptr) {
      save(judge, group);
      findings.push_back(presented(group));
      findings.back().minimized.shown_by = suite_.standalone(*findings.back().minimized.shown_by);
    }
  }
  for (const Group& group : groups_) {
    if (!group.finding.path.empty() && folded_into(group) != nullptr)
      withdraw_finding(options_.out, group.finding.path);
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) { return finding.first_seen.case_number; });
  return findings;
}

}  // namespace peakfuzz
