#pragma once

#include <memory>
#include <string>
#include <vector>

#include "src/engine/suite.h"
#include "src/graph/settings.h"
#include "src/targets/schedule/target.h"

namespace peakfuzz {

// `methods` may hold pipelines; empty means all that the target has, and its estimators. `pinned` overrides each case's
// settings. Throws InputError for a method that exists nowhere, and HarnessError if the target has none of them.
std::unique_ptr<Judge> schedule_judge(std::unique_ptr<Target> target, const std::vector<std::string>& methods,
                                      const Settings& pinned);

}  // namespace peakfuzz
