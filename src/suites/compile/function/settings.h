// The settings that change fusion, realization and memory planning, under Inductor's names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/field.h"

namespace peakfuzz::compile {

struct SettingInfo {
  std::string_view name;
  std::string_view summary;
  std::vector<Json> tried;  // The values that generators give it. All are flags, or all are counts.
};

std::span<const SettingInfo> settings();

// Both throw InputError.
Json read_settings(const Field& object);
Json assigned_settings(const std::vector<std::string>& names_equal_values);

}  // namespace peakfuzz::compile
