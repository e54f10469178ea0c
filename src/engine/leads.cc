#include "src/engine/leads.h"

#include <algorithm>

#include "src/base/clock.h"
#include "src/base/files.h"

namespace peakfuzz {

CasePtr Leads::next() {
  constexpr int kShare = 100;
  constexpr double kSecondsBetweenLooks = 0.25;
  if (now_seconds() > next_look_) {
    next_look_ = now_seconds() + kSecondsBetweenLooks;
    for (const std::string& path : files_under(folder_)) {
      if (!leads_.contains(path)) leads_[path] = {suite_.parse(read_text(path), path)};
    }
  }
  const auto least = std::ranges::min_element(leads_, {}, [](const auto& entry) { return entry.second.followed; });
  if (least == leads_.end() || least->second.followed == kShare) return nullptr;
  ++least->second.followed;
  return least->second.start;
}

}  // namespace peakfuzz
