// The settings that choose and steer the stages, under PyTorch's names where it has them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/field.h"
#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::program {

enum class Option : std::uint8_t {
  kPeakMemory,
  kOverlapPasses,
  kSimpleOverlap,
  kPartition,
  kPartitionReorders,
  kPartitionBudget,
  kCustomRules,
  kUnsafeSizeRules,
  kSkipDynamic,
  kReuse,
  kMps,
};
inline constexpr std::size_t kOptionCount = 11;

struct OptionInfo {
  std::string_view name;
  Json default_value;  // Its type is the option's: a flag, a factor or a list of names.
  std::string_view summary;
};

const OptionInfo& info(Option option);
inline IdRange<Option> all_options() { return {0, kOptionCount}; }

// The options that someone has set. The others have their defaults.
class Config {
 public:
  bool has(Option option) const { return !values_[index_of(option)].is_null(); }
  const Json& operator[](Option option) const;
  bool on(Option option) const { return *(*this)[option].as<bool>(); }
  double factor(Option option) const { return *(*this)[option].as<double>(); }
  std::vector<std::string> names(Option option) const;
  bool is_default(Option option) const { return (*this)[option] == info(option).default_value; }
  // The reorder methods that run before the partition reorders, in order.
  std::vector<std::string> passes() const;

  // Null unsets it.
  Config& set(Option option, Json value);
  // These, except where `other` has a value.
  Config overridden_by(const Config& other) const;

  // Both throw InputError.
  void assign(std::string_view name_equals_value);
  static Config from_json(const Field& object);
  Json json() const;

  schedule::Settings of_methods;

 private:
  std::array<Json, kOptionCount> values_;
};

}  // namespace peakfuzz::program
