// Draws the settings of a generated function.
#pragma once

#include "src/base/random.h"
#include "src/suites/compile/function/function.h"

namespace peakfuzz::compile {

// Gives one setting that any function may have another value.
void vary_some_setting(Function& function, Random& random);
// Turns on passes that have something to do with the function's collectives. `percent` is for those on FX graphs.
void turn_on_passes(Function& function, unsigned percent, Random& random);
// Varies the options of the passes that are on.
void vary_options_of_passes(Function& function, Random& random);
// Whether the function has what PyTorch says that the passes which are on need.
bool suits_its_passes(const Function& function);

}  // namespace peakfuzz::compile
