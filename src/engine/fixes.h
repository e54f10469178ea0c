// What a target offers if it can run with the catalogue's fixes. Each fix goes by the name of its bug.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "src/engine/tally.h"

namespace peakfuzz {

struct FixFit {
  std::vector<std::string> fitting;
  std::map<std::string, std::string> misfits;  // Why each of the others does not fit this code.
  std::map<std::string, SourcePlace> sources;  // The function at fault, for each bug.
};

class Fixes {
 public:
  virtual ~Fixes() = default;

  // For the bugs that the target's suite can show. Both throw HarnessError.
  virtual FixFit fit() = 0;
  virtual std::string as_diff(const std::vector<std::string>& names) = 0;

  std::vector<std::string> in_force;  // For every request from now on.
};

}  // namespace peakfuzz
