#include "src/suites/schedule/graph/settings.h"

#include <algorithm>
#include <vector>

#include "src/base/error.h"
#include "src/base/flag_values.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"

namespace peakfuzz::schedule {
namespace {

using enum SettingType;

constexpr std::array<SettingInfo, kSettingCount> kSettings = {{
    {"size_threshold_for_succ_based_strategy", kBytes, 0,
     "lpmf: when every ready node is larger, take the one that is needed soonest (0 is off)"},
    {"reorder_iterative_peak_memory_budget", kFactor, 0.2, "raising: the share by which the peak may rise"},
    {"reorder_iterative_use_runtime_estimations", kFlag, 0, "raising: decide by running times"},
    {"reorder_iterative_extra_comm_comp_overlap", kFactor, 0.5, "raising: the share of spare overlap to stop at"},
    {"reorder_iterative_unsafe_collectives_reorder", kFlag, 1, "raising: a collective may pass another"},
    {"reorder_iterative_group_with_collectives", kFlag, 0, "raising: take along a collective that is needed"},
    {"reorder_iterative_debug_limit_to_reorder", kLimit, kNoLimit, "raising: handle only this many collectives"},
    {"sink_iterative_peak_memory_budget", kFactor, 0.2, "sinking: the share by which the peak may rise"},
    {"sink_iterative_use_runtime_estimations", kFlag, 0, "sinking: decide by running times"},
    {"sink_iterative_extra_comm_comp_overlap", kFactor, 0.5, "sinking: the share of spare overlap to stop at"},
    {"sink_waits_iterative_unsafe_collectives_reorder", kFlag, 1, "sinking: a grouped collective may pass another"},
    {"sink_waits_iterative_swap_with_collectives", kFlag, 0, "sinking: a wait may pass a collective"},
    {"sink_waits_iterative_debug_limit_to_sink", kLimit, kNoLimit, "sinking: handle only this many waits"},
    {"reorder_sink_runtime_estimations_comm_mult", kFactor, 2, "both: scales the running time of collectives"},
    {"reorder_sink_runtime_estimations_non_comm_mult", kFactor, 1, "both: scales the running time of other nodes"},
    {"runtime_estimations_align_across_all_distributed_ranks", kFlag, 0,
     "ranks: all take the median of their running times"},
    {"max_memory_increase_ratio", kFactor, 0.05,
     "overlap_scheduling: the share by which prefetching may raise the peak"},
    {"combo_kernel_peak_memory_pct_threshold", kFactor, 0.05, "combo_kernels: the share by which the peak may rise"},
}};

double read_value(Setting setting, const Field& value) {
  switch (info(setting).type) {
    case kFlag:
      if (value.json() == Json(0) || value.json() == Json(1)) return value.number();
      return value.flag() ? 1 : 0;
    case kFactor:
      if (value.number() < 0) value.fail("must not be negative");
      return value.number();
    case kLimit:
      if (value.json().is_null()) return kNoLimit;
      [[fallthrough]];
    case kBytes:
      if (value.natural() > (std::int64_t{1} << 53)) value.fail("is past the limit of 2^53");
      return value.number();
  }
  return 0;
}

}  // namespace

const SettingInfo& info(Setting setting) { return kSettings[index_of(setting)]; }

std::optional<Setting> find_setting(std::string_view name) {
  for (const Setting setting : all_settings()) {
    if (info(setting).name == name) return setting;
  }
  return std::nullopt;
}

Json setting_json(Setting setting, double value) {
  const SettingType type = info(setting).type;
  if (type == kFlag) return value != 0;
  if (type == kFactor) return value;
  return value == kNoLimit ? Json() : Json(static_cast<std::int64_t>(value));
}

std::size_t Settings::count() const {
  return std::ranges::count_if(values_, [](const std::optional<double>& value) { return value.has_value(); });
}

Settings Settings::overridden_by(const Settings& other) const {
  Settings result = *this;
  for (const Setting setting : all_settings()) {
    if (other.has(setting)) result.set(setting, other[setting]);
  }
  return result;
}

void Settings::assign(std::string_view name_equals_value) {
  const std::size_t equals = name_equals_value.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(text("--set takes NAME=VALUE, not {}", quoted(name_equals_value)));
  }
  const std::string_view name = name_equals_value.substr(0, equals);
  if (!find_setting(name))
    throw InputError(text("--set: {} is not a setting; see `peakfuzz list settings`", quoted(name)));
  Json object;
  object.set(name, parse_literal(std::string(name_equals_value.substr(equals + 1))));
  *this = overridden_by(from_json(Field(object, "--set")));
}

Settings Settings::from_json(const Field& object) {
  std::vector<FieldName> real;
  real.reserve(kSettings.size());
  for (const SettingInfo& setting : kSettings) real.push_back({setting.name});
  refuse_near_misses(object, real);
  Settings settings;
  for (const std::string& name : object.keys()) {
    const std::optional<Setting> setting = find_setting(name);
    if (setting) settings.set(*setting, read_value(*setting, object.member(name)));
  }
  return settings;
}

Json Settings::json() const {
  Json object = Json::object();
  for (const Setting setting : all_settings()) {
    if (has(setting)) object.set(info(setting).name, setting_json(setting, (*this)[setting]));
  }
  return object;
}

}  // namespace peakfuzz::schedule
