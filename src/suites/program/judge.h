#pragma once

#include <memory>
#include <string>
#include <vector>

#include "src/engine/suite.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/targets/target.h"

namespace peakfuzz::program {

// Every stage that a finding can name: the fixed ones, then the reorder methods.
std::vector<CatalogueEntry> stages();

// `wanted` are the passes that --method or --set asks for. Throws HarnessError if the target lacks one.
std::unique_ptr<Judge> new_judge(std::unique_ptr<Target> target, const Config& pinned,
                                 const std::vector<std::string>& wanted);

}  // namespace peakfuzz::program
