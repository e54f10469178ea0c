#pragma once

#include <memory>
#include <string>
#include <vector>

#include "src/engine/suite.h"
#include "src/suites/metadata/targets/target.h"

namespace peakfuzz::metadata {

// No methods means all that the target has. Throws InputError for one that it lacks.
std::unique_ptr<Judge> make_judge(std::unique_ptr<Target> target, const std::vector<std::string>& methods);

}  // namespace peakfuzz::metadata
