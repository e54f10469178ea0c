#pragma once

#include <memory>

#include "src/engine/suite.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

struct JudgeOptions {
  // It may hold pipelines. None means all that the target has, its estimators, and PyTorch's two pipelines.
  std::vector<std::string> methods;
  Settings pinned;        // Overrides each case's settings.
  std::size_t ranks = 1;  // More than 1 gives each case that many ranks, unless it has its own.
  bool cost = false;      // Measures cost on every case, and not on a sample.
  bool target_is_slow = false;
};

// Throws InputError for a method that exists nowhere, and HarnessError if the target has none of them.
std::unique_ptr<Judge> make_judge(std::unique_ptr<Target> target, const JudgeOptions& options);

}  // namespace peakfuzz::schedule
