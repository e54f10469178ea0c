// What a collective gives each of the two ranks.
#pragma once

#include "src/suites/compile/function/function.h"

namespace peakfuzz::compile {

// `sent` is one operand of the collective. Throws Undefined.
PerRank exchanged(const Node& collective, const PerRank& sent);

}  // namespace peakfuzz::compile
