#include "src/engine/guided/leads.h"

#include <algorithm>

#include "src/base/clock.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/corpus.h"

namespace peakfuzz {

// A lead is saved in a folder that is named after its method's tag.
void leave_lead(const std::string& folder, const FailingCase& minimized) {
  add_to_corpus(text("{}/{}", folder, method_tag(minimized.failure.cause.method)), minimized.shown_by->text());
}

Parent Leads::next() {
  constexpr int kShare = 60;
  constexpr double kSecondsBetweenLooks = 0.25;
  if (now_seconds() > next_look_) {
    next_look_ = now_seconds() + kSecondsBetweenLooks;
    for (const std::string& path : files_under(folder_)) {
      if (leads_.contains(path)) continue;
      const auto tag = static_cast<MethodTag>(std::stoul(file_name(parent_folder(path))));
      leads_[path] = {{suite_.parse(read_text(path), path), tag}};
    }
  }
  const auto least = std::ranges::min_element(leads_, {}, [](const auto& entry) { return entry.second.followed; });
  if (least == leads_.end() || least->second.followed == kShare) return {};
  ++least->second.followed;
  return least->second.parent;
}

}  // namespace peakfuzz
