// What the summary of a `diff` has beyond that of a search.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/evidence.h"
#include "src/report/run_report.h"

namespace peakfuzz {

// A method that gives another result on some cases, though no check fails on either target.
struct ChangedResult {
  std::string method;
  std::size_t nodes = 0;  // Of the first such case, minimized.
  std::size_t count = 0;
  std::string path;
  EVIDENCE_FIELDS(method, nodes, count, path)
};

// How a method's orders changed, over the cases on which both targets gave a valid one.
struct Movement {
  std::string method;
  std::string suite;
  std::size_t cases = 0;  // 0 if the suite only counts the cases that the method changed.
  std::size_t reordered_before = 0;
  std::size_t reordered_after = 0;
  // Each is a share, and the mean over the cases of the difference divided by the larger figure.
  double peak = 0;
  double exposed_communication = 0;
  EVIDENCE_FIELDS(method, suite, cases, reordered_before, reordered_after, peak, exposed_communication)

  bool is_now_idle() const { return reordered_before != 0 && reordered_after == 0; }
};

struct Comparison {
  std::string before;  // Each names a target with its patches.
  std::string after;
  std::vector<ChangedResult> changed;
  std::vector<Movement> moved;
  std::vector<RunReport::Entry> fixed;

  // Nothing unless the run is a diff.
  static std::optional<Comparison> of(const RunReport& run);
};

// Such as "the peak +1.2%, exposed communication -3.0%; it reorders 80 of 100 cases, where it did 75".
std::string movement_text(const Movement& movement);
// Such as "another result in 12 cases".
std::string change_text(const ChangedResult& change);

std::string diff_text(const RunReport& run, bool with_counters);

}  // namespace peakfuzz
