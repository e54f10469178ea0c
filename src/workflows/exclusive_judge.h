// For `diff`: judges that report only what another target does not fail on the same case. A new fault then shows even
// where an old one has the same cause.
#pragma once

#include <cstddef>
#include <mutex>
#include <set>
#include <string>

#include "src/engine/campaign.h"

namespace peakfuzz {

// The symptoms that both targets show. Safe to use from any thread.
class SharedCauses {
 public:
  void add(const Cause& cause);
  std::size_t size() const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> ids_;
};

// One for each of `own`, which it pairs with the same one of `others`. All must outlive the result.
Judges exclusive_judges(const Judges& own, const Judges& others, SharedCauses& shared);

}  // namespace peakfuzz
