// Judges numbered cases on several threads. Failures reach the triage in the order of their cases, so the findings do
// not depend on the number of threads.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "src/base/error.h"
#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/engine/triage.h"

namespace peakfuzz {

// Makes case N. Called from any thread. Null for a number that has no case.
using CaseSource = std::function<CasePtr(std::uint64_t number)>;

// A judge throws this for a given case that its target does not take.
class Untestable : public HarnessError {
 public:
  using HarnessError::HarnessError;
};

struct Progress {
  std::uint64_t cases = 0;
  double seconds = 0;
  std::size_t causes = 0;
  std::uint64_t cases_without_gap = 0;  // Every case numbered below this ran. Set at the end.
};

struct CampaignOptions {
  std::uint64_t runs = std::numeric_limits<std::int64_t>::max();  // The cases are those numbered below it.
  double seconds = std::numeric_limits<double>::infinity();
  std::uint64_t shard = 0;  // Takes the numbers that leave this remainder by `shards`.
  std::uint64_t shards = 1;
  std::uint64_t block = 1;  // The cases that a thread takes at once.
  bool thorough = false;
  bool prepares = false;  // Each thread calls Triage::prepare() for its own failures, so that all share the minimizing.
  // Whether a long case is dropped once `seconds` have passed. A worker's is not, since it may be about to time out.
  bool drops_late_cases = false;

  std::function<void(const Progress&)> on_progress;
  // Called from any thread, and the campaign goes on. Without it, Untestable ends the campaign.
  std::function<void(std::uint64_t number, const Untestable&)> on_untestable;
  // Both are called from any thread. Asking for features also has the target record its coverage.
  std::function<void(std::uint64_t number, const std::vector<Outcome>&)> on_outcomes;
  std::function<void(const Case&, const std::vector<std::uint32_t>&)> on_features;
};

using Judges = std::vector<std::unique_ptr<Judge>>;

// Starts the targets side by side, since a worker takes seconds to import PyTorch.
Judges start_judges(const Suite& suite, std::size_t count);

// Uses one thread for each judge. Ends early on an interrupt.
Progress run_campaign(const CaseSource& source, const Judges& judges, Triage& triage, const CampaignOptions& options);

}  // namespace peakfuzz
