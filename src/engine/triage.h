// Turns a stream of failures into one finding for each cause.
//
// Minimizing every failure would cost too much, since one fault can fire on half of all cases. A failure that a
// finding's cause covers is only counted. Any other must have a new cause, because minimizing never adds a condition.
// A sample of the counted failures is minimized as well: that finds smaller cases, and rare causes behind common ones.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "src/engine/cause_counts.h"
#include "src/engine/failure.h"
#include "src/engine/finding.h"
#include "src/engine/known.h"
#include "src/engine/minimizer.h"
#include "src/engine/sampling.h"
#include "src/engine/suite.h"

namespace peakfuzz {

struct TriageOptions {
  RunContext context;
  std::string out;  // The folder for findings. Empty saves none.
  std::vector<std::string> fail_on;
  KnownFile known;
  double minimize_seconds = 20;
  bool fail_fast = false;  // Has had enough after the first finding that fails the run.
  std::function<void(const Finding&)> on_new;
};

// For one thread at a time. The same failures in the same order give the same findings.
class Triage {
 public:
  // Throws InputError for a known entry whose case is damaged.
  Triage(const Suite& suite, TriageOptions options);

  void add(Judge& judge, FailingCase failing, Sighting seen);
  // For judges that share their answers: asks ahead, from any thread, what add() will ask about a new cause.
  void prepare(Judge& judge, FailingCase failing);
  // The run's time is up: from here on, minimize only what is new, and briefly.
  void hurry() { hurried_ = true; }
  // While paused, a failure that a finding covers is only counted, and stays out of the sample.
  void pause_samples(bool paused) { paused_ = paused; }
  // Counts more failures whose cause equals that of one which was passed to add().
  void add_repeats(const Cause& cause, std::uint64_t repeats);
  // Safe to ask from any thread.
  bool has_had_enough() const { return had_enough_; }
  std::size_t size() const { return groups_.size(); }
  const CauseCounts& failures() const { return failures_; }
  const std::vector<Minimization>& minimizations() const { return minimizations_; }
  // One for each cause that is not a hazard.
  std::vector<FailingCase> smallest_cases() const;
  // Whether a finding already stands for failures with this cause.
  bool covers(const Cause& cause) { return narrowest_cover(cause) != nullptr; }

  // Saves the final counts, and returns findings and hazards in the order of their first cases.
  std::vector<Finding> finish(Judge& judge);
  // The known entries for methods that ran which neither a case of the run nor their own example still shows.
  std::vector<KnownEntry> stale_entries(Judge& judge) const;

 private:
  struct Group {
    Finding finding;         // Its count leaves out the groups that fold into this one.
    FailingCase smallest;    // It need not be realistic.
    FailingCase realistic;   // Empty until there is one.
    bool postponed = false;  // Known, so minimized only at the end, from its smallest case.
    bool complete = true;    // Its conditions come from a finished minimization.
    FailingCase first;       // As it was before minimizing.
    FailingCase confirmed;   // The last case that the judge confirmed.
    bool refuted = false;    // It confirmed none, so the group stands for nothing.
    int resumptions = 0;
    int realism_attempts = 0;
    std::uint64_t final_count = 0;  // It is set when finish() has divided the failures among the groups.
    CasePtr explained;              // The case that `explanation` is about.
    Explanation explanation;
  };

  // The steps of add(), in their order. Each that returns a bool says whether it did anything.
  void resume_if_cut_short(Judge& judge, const Cause& cause);
  bool postpone_if_known(const FailingCase& failing, Sighting seen);
  Group* minimize_if_new_or_sampled(Judge& judge, const FailingCase& failing, Sighting seen, bool is_new,
                                    bool spare_time);
  bool replace_hazard_by_fault(Judge& judge, Group& group, const FailingCase& failing);
  bool take_if_smaller(Judge& judge, Group& group, const FailingCase& failing);
  bool look_for_realistic_case(Judge& judge, Group& group, const FailingCase& failing);
  void publish(Judge& judge, Group& group);
  bool confirm(Judge& judge, Group& group);

  static bool simpler(const FailingCase& a, const FailingCase& b);
  bool may_sample(const FailingCase& failing) const;
  bool has_spare_time_for(const FailingCase& failing, const Group* cover) const;
  void minimize_postponed(Judge& judge, Group& group);
  bool is_hazard(const Failure& failure) const;
  const KnownEntry* entry_for(const Group& group) const;
  bool fails_run(const Group& group) const;
  Group* narrowest_cover(const Cause& cause);
  Group& group_for(const Cause& cause, const FailingCase& failing, Sighting seen);
  Group& minimize_into_group(Judge& judge, const FailingCase& original, Sighting seen);
  void note(const Cause& cause, std::uint64_t times);
  void resume(Judge& judge, Group& group);
  void count(Group& group, Sighting seen);
  const Group* folded_into(const Group& group) const;
  void settle_counts();
  Finding presented(const Group& group) const;
  static void explain(Judge& judge, Group& group, const FailingCase& failing);
  void save(Judge& judge, Group& group);
  double minimize_seconds() const;
  CasePtr example_of(const KnownEntry& entry) const;

  const Suite& suite_;
  TriageOptions options_;
  std::deque<Group> groups_;
  CauseCounts failures_;
  FailureSample sample_;
  std::vector<Minimization> minimizations_;
  std::vector<const KnownEntry*> matched_;
  bool hurried_ = false;
  bool paused_ = false;
  std::atomic<bool> had_enough_ = false;
  std::mutex prepared_mutex_;
  std::vector<Cause> prepared_;
};

}  // namespace peakfuzz
