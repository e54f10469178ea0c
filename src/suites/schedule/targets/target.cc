#include "src/suites/schedule/targets/target.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::schedule {

Promises MethodInfo::promises(const Settings& effective) const {
  const Method* built_in = find_method(name);
  Promises promises = built_in != nullptr ? built_in->promises(effective) : Promises();
  promises.budget = budget_setting ? effective[*budget_setting] : budget;
  promises.may_pass_budget = soft_budget;
  // A functional graph has no edges between its collectives.
  promises.may_reorder_collectives = promises.may_reorder_collectives || functional;
  return promises;
}

const MethodInfo* Capabilities::find(std::string_view method) const {
  const auto found = std::ranges::find(methods, method, &MethodInfo::name);
  return found == methods.end() ? nullptr : &*found;
}

bool Capabilities::has_all(std::string_view pipeline) const {
  return std::ranges::all_of(split(pipeline, '+'), [&](const std::string& stage) { return find(stage) != nullptr; });
}

}  // namespace peakfuzz::schedule
