// The settings that change fusion, realization and memory planning, or turn a pass on, under Inductor's names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/field.h"

namespace peakfuzz::compile {

enum class Scope : std::uint8_t {
  kAny,
  kCollectives,  // It matters only in a function that has some.
  kFamily,       // A family sets it.
};

struct SettingInfo {
  std::string_view name;
  std::string_view summary;
  // The values that generators give it. All are flags, counts, words, or lists of words. No other word is taken.
  std::vector<Json> tried;
  Scope scope = Scope::kAny;
  std::string_view needs;  // The setting without which it has no effect. That one's first value turns it on.
};

std::span<const SettingInfo> settings();
// It must exist. What comes before a dot may be left out.
const SettingInfo& setting_named(std::string_view name);

// Both throw InputError, and give the settings in the order of the table. The second adds those that they need.
Json read_settings(const Field& object);
Json assigned_settings(const std::vector<std::string>& names_equal_values);

}  // namespace peakfuzz::compile
