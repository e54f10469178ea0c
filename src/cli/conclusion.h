// How each command that judges cases ends.
#pragma once

#include <string>

#include "src/base/json.h"
#include "src/cli/options.h"
#include "src/engine/campaign.h"
#include "src/engine/finding.h"
#include "src/engine/suite.h"
#include "src/engine/summary.h"
#include "src/engine/triage.h"

namespace peakfuzz {

// Finishes the triage, and gathers what the judges tested.
Summary summarize(const RunContext& context, const Progress& progress, Triage& triage, const Judges& judges,
                  bool with_coverage = false);

// Throws HarnessError if the run would pass without having tested anything, or without reaching its patch.
void require_tested(const Summary& summary);
void require_patch_reached(const TargetSpec& target, const Tally& tally);

// Of peakfuzz, and its commit.
Json own_versions();

// The summary with all that a file's reader needs, such as the "error" of require_tested().
Json full_summary(Summary summary);

// Writes --write-known and the files for CI, saves the summary in the folder `out` if there is one, prints it, and
// returns the exit code.
ExitCode conclude(const Options& options, Summary summary, const std::string& out = "");

}  // namespace peakfuzz
