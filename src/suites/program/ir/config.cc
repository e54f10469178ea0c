#include "src/suites/program/ir/config.h"

#include <utility>
#include <vector>

#include "src/base/flag_values.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"

namespace peakfuzz::program {
namespace {

Json read_value(Option option, const Field& value) {
  const Json& like = info(option).default_value;
  if (like.as<bool>() != nullptr) return value.json() == Json(1) || (value.json() != Json(0) && value.flag());
  if (like.as<double>() != nullptr) {
    if (value.number() < 0) value.fail("must not be negative");
    return value.number();
  }
  Json names = Json::array();
  for (const Field& item : value.items()) names.push(item.string());
  return names;
}

// A list may be typed as a,b or as [a, b], with or without quotes.
Json list_literal(std::string_view literal) {
  Json names = Json::array();
  for (std::string name : split(literal, ',')) {
    std::erase_if(name, [](char c) { return std::string_view("[]\"' ").contains(c); });
    if (!name.empty()) names.push(std::move(name));
  }
  return names;
}

}  // namespace

const OptionInfo& info(Option option) {
  static const std::array<OptionInfo, kOptionCount> kOptions = {{
      {"reorder_for_peak_memory", true, "run that method first"},
      {"reorder_for_compute_comm_overlap_passes", Json::array(), "the methods to run next"},
      {"enable_simple_overlap", true, "run simple_overlap after them"},
      {"graph_partition", false, "split the program around what a CUDA graph can't hold"},
      {"reorder_for_reducing_graph_partitions", true, "partitions: run the two reorders that merge them"},
      {"cudagraph_partition_memory_budget", 1.1, "partitions: the factor by which merging them may raise the peak"},
      {"custom_should_partition_ops", Json::array(), "partitions: operators to keep out"},
      {"cudagraph_unsafe_unbacked_ops", Json::array(), "partitions: keep out what uses a size from these operators"},
      {"cudagraph_skip_dynamic_graphs", false, "partitions: keep out what has a dynamic size"},
      {"allow_buffer_reuse", true, "give a dead buffer's storage to a later one"},
      {"gpu_is_mps", false, "PyTorch: compile the cuda tensors for Apple's GPU, whose code has no device guards"},
  }};
  return kOptions[index_of(option)];
}

const Json& Config::operator[](Option option) const {
  return has(option) ? values_[index_of(option)] : info(option).default_value;
}

std::vector<std::string> Config::names(Option option) const {
  std::vector<std::string> names;
  for (const Json& item : (*this)[option].items()) names.push_back(*item.as<std::string>());
  return names;
}

std::vector<std::string> Config::passes() const {
  std::vector<std::string> passes = names(Option::kOverlapPasses);
  if (on(Option::kPeakMemory)) passes.insert(passes.begin(), "reorder_for_peak_memory");
  if (on(Option::kSimpleOverlap)) passes.emplace_back("simple_overlap");
  return passes;
}

Config& Config::set(Option option, Json value) {
  values_[index_of(option)] = std::move(value);
  return *this;
}

Config Config::overridden_by(const Config& other) const {
  Config result = *this;
  for (const Option option : all_options()) {
    if (other.has(option)) result.set(option, other[option]);
  }
  result.of_methods = of_methods.overridden_by(other.of_methods);
  return result;
}

void Config::assign(std::string_view name_equals_value) {
  for (const Option option : all_options()) {
    const std::string prefix = text("{}=", info(option).name);
    if (!name_equals_value.starts_with(prefix)) continue;
    const std::string literal(name_equals_value.substr(prefix.size()));
    const bool is_list = info(option).default_value.is_array();
    Json object;
    object.set(info(option).name, is_list ? list_literal(literal) : parse_literal(literal));
    set(option, read_value(option, Field(object, "--set").member(info(option).name)));
    return;
  }
  of_methods.assign(name_equals_value);
}

Config Config::from_json(const Field& object) {
  std::vector<FieldName> real;
  for (const Option option : all_options()) real.push_back({info(option).name});
  refuse_near_misses(object, real);
  Config config;
  config.of_methods = schedule::Settings::from_json(object);
  for (const Option option : all_options()) {
    if (const auto value = object.find(info(option).name)) config.set(option, read_value(option, *value));
  }
  return config;
}

Json Config::json() const {
  Json object = of_methods.json();
  for (const Option option : all_options()) {
    if (has(option)) object.set(info(option).name, (*this)[option]);
  }
  return object;
}

}  // namespace peakfuzz::program
