// Which failures a run minimizes. The choice rests on the numbers of the cases, so a shard minimizes each failure of
// its own that the whole run would, and `merge` can tell from the shards' minimizations what the whole run finds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/failure.h"

namespace peakfuzz {

// The failures that are minimized even if a finding covers them: the first few of each symptom, and its first in each
// of ever longer stretches of cases.
class FailureSample {
 public:
  // Takes the failures in the order of their cases.
  bool takes(const Cause& cause, bool hazard, std::uint64_t case_number);

 private:
  struct Seen {
    std::uint64_t failures = 0;
    int stretch = 0;
  };

  std::map<std::tuple<std::string, std::string, std::string, bool>, Seen> symptoms_;
};

// One failure that was minimized.
struct Minimization {
  std::uint64_t case_number = 0;
  Cause from;
  Cause to;
  bool hazard = false;
  bool sampled = false;  // Otherwise no finding covered it yet.

  Json json() const;
  static Minimization from_json(const Field& object);
};

// The causes at which one run over the cases of all the shards arrives.
std::vector<Cause> causes_of_one_run(std::vector<Minimization> of_shards);

}  // namespace peakfuzz
