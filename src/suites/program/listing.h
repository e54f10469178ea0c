#pragma once

#include <optional>
#include <string>

#include "src/engine/failure.h"
#include "src/suites/program/evidence.h"
#include "src/suites/program/ir/compiled.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

// The body of a report: the source, the order after each stage, and the compiled code with the failing line marked.
std::string failure_details(const Program& program, const Config& config, const Compiled& compiled,
                            const Failure& failure);

// The compiled code alone, under the target's own names.
std::string code_listing(const Program& program, const Compiled& compiled,
                         const std::optional<LineEvidence>& marked = {});

}  // namespace peakfuzz::program
