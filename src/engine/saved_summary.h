// The `peakfuzz.summary` format: what a run leaves beside its findings.
//
// The latest run speaks for its folder: it replaces the runs that were there when it started, except those of other
// suites, the other shards of its split, and those that are still going. RunScope::replaces() has the whole rule. Runs
// name those that they replace, so no clock has to be right.
//
//   summary.json       the run that wrote last
//   .runs/ID.json      each run that may still speak
//   .runs/ID.lock      locked for as long as that run lives
//   .runs/replaced/    the others
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/tally.h"

namespace peakfuzz {

inline constexpr std::string_view kSummaryFormat = "peakfuzz.summary";
inline constexpr const char* kSummaryFile = "summary.json";

// The part of the work that a run speaks for.
struct RunScope {
  std::string suite;                                             // Or several, between commas. Empty if not known.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> shard;  // Its index, and the number of shards.
  bool is_merge = false;
  std::string command;      // "fuzz", "check" or "diff". Empty for a merge, and in summaries of the first release.
  bool follows_up = false;  // It only checks findings of its own folder again.

  bool overlaps(const RunScope& other) const;
  // Whether a run of this scope takes the place of an earlier one.
  bool replaces(const RunScope& earlier, bool is_unfinished) const;
  // The members of a summary that say this.
  Json json() const;
  static RunScope of(const Field& summary);
};

struct SavedRun {
  std::string folder;
  std::string file;
  Json summary;  // Only the fields below have been checked.
  std::string id;
  RunScope scope;
  bool unfinished = false;  // It could not run, was killed, or is still going.
  std::vector<std::string> replaces;
  std::set<std::string> findings;  // The folders that it lists, relative to `folder`.
};

struct FolderOfRuns {
  std::vector<SavedRun> runs;          // Those that speak for the folder.
  std::vector<std::string> replaced;   // The ids of the others.
  std::set<std::string> not_findings;  // Finding folders that are history, or that `diff` saw fixed.
};

// Throws InputError. `for_merge_into_it` leaves out the merges that did not finish, since that merge is one of them.
FolderOfRuns load_runs(const std::string& folder, bool for_merge_into_it = false);

// Whether this user's peakfuzz wrote the `corpus` of the summary.
bool names_own_corpus(const Field& summary);

// The folder that an entry of a saved summary names, relative to the summary. Empty if it names none below that.
std::string folder_of_entry(const Field& entry);

// A run's record in its folder. Until finish(), it says that the run has not ended, which is all that a kill leaves.
class RunRecord {
 public:
  // Throws InputError, and writes nothing, if the folder has a summary.json that is no run's.
  RunRecord(std::string folder, RunScope scope);

  // Whether an earlier run or another shard would speak in this one's place.
  bool is_needed() const { return !before_.empty() || scope_.shard; }
  void discard();
  // For a run that learns its suite from its input.
  void set_suite(std::string_view suite);
  void fail(std::string_view why);
  // `summary` is what --json prints. In the file, each `path` is relative to the folder, which can so be moved.
  void finish(const Json& summary);
  // After finish(), moves the findings that no run shows any more to the history. Returns how many.
  std::size_t set_earlier_findings_aside();

 private:
  // A file that stays locked until this object or this process ends.
  class LiveMark {
   public:
    explicit LiveMark(std::string path);
    LiveMark(const LiveMark&) = delete;
    LiveMark& operator=(const LiveMark&) = delete;
    ~LiveMark();

   private:
    std::string path_;
    int descriptor_;
  };

  bool replaces(const SavedRun& run, const RunScope& scope) const;
  void write(const std::string& id, const Json& summary, const RunScope& scope);

  std::string folder_;
  RunScope scope_;
  std::string id_;
  bool is_new_folder_;
  std::optional<LiveMark> mark_;
  std::set<std::string> live_;                              // The ids of the runs that were still going at the start.
  std::vector<SavedRun> before_;                            // Without their summaries.
  std::vector<std::pair<std::string, std::string>> found_;  // The suite and the folder of each finding at the start.
};

// The reason in a summary's `not_tested` for a method that the run could have reached. `merge` drops it if another did.
inline constexpr const char* kNotReached = "no case reached this method";
inline constexpr const char* kChangedNothing = "it ran, but never changed a graph";
// For the sum of several tallies.
void drop_gaps_that_others_filled(Tally& tally);

inline constexpr const char* kUnfinished = "the run has not ended: it was killed, or is still going";

// Without the long lists that only other commands read.
Json printed_summary(const Json& summary);

// Whether a file is a saved summary, and so no case.
bool is_summary(std::string_view content);

}  // namespace peakfuzz
