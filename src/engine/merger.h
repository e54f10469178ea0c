// Joins the summaries of several runs, of any suites, into the summary of one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/cause_counts.h"
#include "src/engine/failure.h"
#include "src/engine/sampling.h"
#include "src/engine/saved_summary.h"
#include "src/engine/tally.h"

namespace peakfuzz {

class Merger {
 public:
  // `folder` holds the findings that `summary` lists, and messages call it `name`. Both throw InputError.
  void add_run(const Field& summary, const std::string& folder, const std::string& name);
  // A finding.json that no summary lists, since its run was killed.
  void add_stray(const Field& finding, const std::string& folder);

  // An earlier merge may hold the error of a run that has been repeated since. These are the ids of such runs.
  void add_replaced(const std::vector<std::string>& ids) { replaced_.append_range(ids); }

  // Each entry's `path` is the folder with the smallest case of its cause, or null if no run brought one.
  Json summary() const;

 private:
  struct Group {
    std::string suite;
    Cause cause;
    Json entry;  // Of the smallest case.
    std::string folder;
    std::int64_t first_case = 0;
    double first_seconds = 0;
    bool hazard = true;  // In every run, as is `known`.
    bool known = true;
    bool always_listed = true;  // Each run that has it gave its minimizations.

    bool fails_run() const { return !hazard && !known; }
  };

  const Group& add_entry(const Field& entry, bool hazard, const std::string& folder, bool listed);
  void add_errors(const Field& summary, const std::string& name);
  void add_shards(const Field& summary);
  bool is_extra(const Group& group, const std::vector<std::vector<Cause>>& in_one_run) const;
  std::vector<Group> as_in_one_run(std::vector<std::string>& remarks) const;
  std::vector<Group> folded(std::vector<std::string>& remarks) const;
  void add_findings(Json& summary, std::vector<std::string>& remarks) const;
  std::vector<std::string> add_splits(Json& summary, Tally& tally, std::vector<std::string>& remarks) const;
  void report_errors(Json& summary, std::vector<std::string> messages) const;

  // The shards of one seed that are here.
  struct Split {
    Json name;
    std::int64_t of = 0;
    std::vector<std::int64_t> indexes;
    std::vector<Minimization> minimizations;
    std::int64_t with_minimizations = 0;  // The shards that gave theirs.
  };

  // Why one run means nothing.
  struct RunError {
    std::string run;
    RunScope scope;
    std::string message;
    bool inherited = false;  // From an earlier merge.
  };

  std::vector<Group> groups_;
  std::map<std::string, CauseCounts> failures_;  // By suite.
  std::vector<Split> splits_;
  std::map<std::string, std::vector<Json>> values_;  // The distinct ones of "suite", "seed" and so on.
  std::vector<std::pair<std::string, Json>> stale_;  // Each run's suite and stale entries.
  std::vector<RunError> errors_;
  std::vector<RunScope> sound_shards_;  // Those without an error, and not from an earlier merge.
  std::vector<std::string> replaced_;
  Tally tally_;
  std::int64_t cases_ = 0;
  std::map<std::string, std::uint64_t> cases_by_suite_;
  double seconds_ = 0;
  bool interrupted_ = false;
  std::int64_t runs_ = 0;
  std::size_t strays_ = 0;
};

}  // namespace peakfuzz
