#pragma once

#include <memory>

#include "src/engine/suite.h"
#include "src/graph/settings.h"
#include "src/targets/schedule/target.h"

namespace peakfuzz {

// The options' methods may hold pipelines. None means all that the target has, its estimators, and PyTorch's two
// pipelines. `pinned` overrides each case's settings. Throws InputError for a method that exists nowhere, and
// HarnessError if the target has none of them.
std::unique_ptr<Judge> schedule_judge(std::unique_ptr<Target> target, const SuiteOptions& options,
                                      const Settings& pinned);

}  // namespace peakfuzz
