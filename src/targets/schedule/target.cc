#include "src/targets/schedule/target.h"

#include <algorithm>

#include "src/reorder/methods.h"

namespace peakfuzz {

Promises MethodInfo::promises(const Settings& effective) const {
  const Method* built_in = find_method(name);
  Promises promises = built_in != nullptr ? built_in->promises(effective) : Promises();
  promises.budget = budget_setting ? effective[*budget_setting] : budget;
  return promises;
}

const MethodInfo* TargetInfo::find(std::string_view method) const {
  const auto found = std::ranges::find(methods, method, &MethodInfo::name);
  return found == methods.end() ? nullptr : &*found;
}

}  // namespace peakfuzz
