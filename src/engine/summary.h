#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/engine/finding.h"
#include "src/engine/known.h"

namespace peakfuzz {

// What a run did, and what it found.
struct Summary {
  RunContext context;
  std::string engine;
  std::uint64_t cases = 0;
  std::uint64_t cases_without_gap = 0;  // Every case numbered below this ran.
  double seconds = 0;
  bool interrupted = false;
  std::vector<Finding> findings;  // Hazards too.
  std::vector<KnownEntry> stale_known;
  Tally tally;
  std::vector<std::string> methods;  // Those that the cases could have reached.
  std::vector<std::string> remarks;  // Further lines for the reader.
  Json extras;                       // An object of further fields for the JSON, or null.
  Json for_merge;                    // Further fields that only the saved file gets, or null.

  bool failed() const;
  Json json() const;
};

// Why a tally says nothing about the target's patches. Empty if there are none, or if patched code ran.
std::string why_patch_untested(const TargetSpec& target, const Tally& tally);
// For the base of a comparison. Its checkout is no change under test, and may well equal the install.
TargetSpec without_checkouts(TargetSpec base);

}  // namespace peakfuzz
