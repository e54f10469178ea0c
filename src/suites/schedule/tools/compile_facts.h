// The estimated peak of a captured compile after each of its stages.
#pragma once

#include "src/engine/model_facts.h"
#include "src/suites/schedule/intake/capture_folder.h"

namespace peakfuzz::schedule {

// Throws InputError for a damaged graph.
CompileFacts facts_of(const intake::Compile& compile);

}  // namespace peakfuzz::schedule
