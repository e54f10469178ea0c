// When a replay on which a finding's check does not fail shows that the fault is mended.
#pragma once

#include <string_view>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/engine/tally.h"

namespace peakfuzz {

// False if the check was not applied, and no fix accounts for that. `tally` and `outcomes` are those of the replay.
bool can_clear(std::string_view suite, const Cause& cause, const Case& replayed, const Tally& tally,
               const std::vector<Outcome>& outcomes);

}  // namespace peakfuzz
