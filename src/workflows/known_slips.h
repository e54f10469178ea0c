// Finds the entries of a known file that cover nothing because of a slip in a name.
#pragma once

#include <string>
#include <vector>

#include "src/engine/known.h"
#include "src/engine/summary.h"

namespace peakfuzz {

// Throws InputError for a near miss of a built-in method, if the target can have no methods of its own.
void refuse_misspelt_methods(const KnownFile& known, const std::string& path, const RunContext& context);

// Adds a remark for each slip that only the run could show. `asked` holds the names of --method.
void note_slips(const KnownFile& known, const std::vector<std::string>& asked, Summary& summary);

}  // namespace peakfuzz
