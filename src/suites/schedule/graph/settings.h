// The settings that change a method's result, under PyTorch's names and with the defaults of its release 2.14.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "src/base/field.h"
#include "src/base/ids.h"
#include "src/base/json.h"

namespace peakfuzz::schedule {

enum class Setting : std::uint8_t {
  kSizeThreshold,
  kRaiseBudget,
  kRaiseUsesRuntimes,
  kRaiseExtraOverlap,
  kRaiseUnsafe,
  kRaiseGroupsCollectives,
  kRaiseLimit,
  kSinkBudget,
  kSinkUsesRuntimes,
  kSinkExtraOverlap,
  kSinkUnsafe,
  kSinkPassesCollectives,
  kSinkLimit,
  kCommMultiplier,
  kComputeMultiplier,
  kAlignRuntimes,
  kOverlapBudget,
  kComboBudget,
};
inline constexpr std::size_t kSettingCount = 18;

enum class SettingType : std::uint8_t { kFlag, kFactor, kBytes, kLimit };

// The value of a kLimit that does not limit. It is `null` in JSON.
inline constexpr double kNoLimit = -1;

struct SettingInfo {
  std::string_view name;
  SettingType type;
  double default_value;
  std::string_view summary;
};

const SettingInfo& info(Setting setting);
std::optional<Setting> find_setting(std::string_view name);
inline IdRange<Setting> all_settings() { return {0, kSettingCount}; }
Json setting_json(Setting setting, double value);

// The settings that someone has set. The others have their defaults.
class Settings {
 public:
  bool has(Setting setting) const { return values_[index_of(setting)].has_value(); }
  double operator[](Setting setting) const {
    const std::optional<double>& value = values_[index_of(setting)];
    return value ? *value : info(setting).default_value;
  }
  bool on(Setting setting) const { return (*this)[setting] != 0; }
  std::size_t count() const;

  Settings& set(Setting setting, double value) {
    values_[index_of(setting)] = value;
    return *this;
  }
  void unset(Setting setting) { values_[index_of(setting)].reset(); }
  // These, except where `other` has a value.
  Settings overridden_by(const Settings& other) const;

  // Both throw InputError. A file or a worker may have settings of its own, which from_json() passes over.
  void assign(std::string_view name_equals_value);
  static Settings from_json(const Field& object);
  Json json() const;

  bool operator==(const Settings&) const = default;

 private:
  std::array<std::optional<double>, kSettingCount> values_;
};

}  // namespace peakfuzz::schedule
