#include "src/suites/compile/choose_settings.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "src/suites/compile/function/settings.h"

namespace peakfuzz::compile {
namespace {

constexpr std::array kFxPasses = {"bucket_all_gathers_fx",    "bucket_reduce_scatters_fx", "bucket_all_reduces_fx",
                                  "manual_overlap_bucketing", "enable_overlap_scheduling", "dedup_reduce_scatters"};

void set_any_value(Function& function, std::string_view name, Random& random) {
  const SettingInfo& setting = setting_named(name);
  function.settings.set(setting.name, random.pick(setting.tried));
}

bool is_on(const Function& function, std::string_view name) {
  const Json* value = function.settings.find(setting_named(name).name);
  return value != nullptr && *value != Json(false) && *value != Json("none");
}

// PyTorch says that DDP fusion takes neither two groups nor two dtypes.
bool suits_ddp_fusion(const Function& function) {
  const auto has_first_dtype = [&](const Input& input) { return input.type.dtype == function.inputs[0].type.dtype; };
  const auto may_cast = [](const Node& node) { return node.is("to") || node.op->kind == Kind::kDtypeView; };
  return function.groups() == 1 && std::ranges::all_of(function.inputs, has_first_dtype) &&
         std::ranges::none_of(function.nodes, may_cast);
}

}  // namespace

void vary_some_setting(Function& function, Random& random) {
  const auto choices = settings() | std::views::filter([](const SettingInfo& of) { return of.scope == Scope::kAny; }) |
                       std::views::transform(&SettingInfo::name) | std::ranges::to<std::vector>();
  set_any_value(function, random.pick(choices), random);
}

void turn_on_passes(Function& function, unsigned percent, Random& random) {
  const auto count = [&](std::string_view name) {
    return std::ranges::count_if(function.nodes, [&](const Node& node) { return node.is(name); });
  };
  const auto turn_on = [&](std::string_view name, unsigned chance) {
    if (random.percent(chance)) function.settings.set(setting_named(name).name, setting_named(name).tried[0]);
  };
  const auto gathers = count("all_gather_into_tensor");
  const auto scatters = count("reduce_scatter_tensor");
  const auto reduces = count("all_reduce");
  if (reduces != 0 && suits_ddp_fusion(function)) turn_on("_fuse_ddp_communication", count("div_scalar") > 1 ? 70 : 4);
  // Overlap scheduling says that it needs the same graph on every rank.
  if (!function.has(Kind::kUnevenBatch) && random.percent(percent)) {
    const std::uint64_t way = std::max({gathers, scatters, reduces}) > 1 ? random.below(100) : 99;
    if (way < 55) {
      turn_on("bucket_all_gathers_fx", gathers > 1 ? 100 : 0);
      turn_on("bucket_reduce_scatters_fx", scatters > 1 ? 100 : 0);
      turn_on("bucket_all_reduces_fx", reduces > 1 ? 100 : 0);
    } else if (way < 65) {
      set_any_value(function, "manual_overlap_bucketing", random);
    }
    // Unlike those, it looks at collectives of all kinds at once.
    const bool is_mixed = gathers + scatters + reduces > std::max({gathers, scatters, reduces});
    turn_on("enable_overlap_scheduling", way >= 65 ? 100 : is_mixed ? 35 : 8);
    turn_on("dedup_reduce_scatters", scatters > 1 && count("add") != 0 ? 70 : 0);
    turn_on("allow_comms_decompositions", gathers != 0 && count("mm") > 1 ? 5 : 0);
  }
  // The scheduler's passes go wrong where a buffer is written.
  const bool writes = std::ranges::any_of(function.nodes, &Node::written);
  turn_on("reorder_for_compute_comm_overlap", writes ? 45 : 15);
  turn_on("enable_simple_overlap", 3);
}

void vary_options_of_passes(Function& function, Random& random) {
  const bool overlaps = is_on(function, "enable_overlap_scheduling");
  if (overlaps || is_on(function, "manual_overlap_bucketing")) {
    if (random.percent(60)) set_any_value(function, "bucket_mode", random);
    if (random.percent(40)) set_any_value(function, "insert_overlap_deps", random);
  }
  for (const SettingInfo& setting : settings()) {
    if (setting.needs.empty() || !is_on(function, setting.needs)) continue;
    const bool is_needed = setting.needs == "reorder_for_compute_comm_overlap";
    const bool has_code_of_its_own = setting.name.ends_with("_mode") || setting.name.ends_with("_passes") ||
                                     setting.name.ends_with("collective_bucketing");
    if (random.percent(is_needed ? 100 : has_code_of_its_own ? 75 : 12)) set_any_value(function, setting.name, random);
  }
  for (const char* name : {"bucket_all_gathers_fx", "bucket_reduce_scatters_fx"}) {
    if (is_on(function, name) && random.percent(10)) function.settings.set(name, "only_fsdp");
  }
}

bool suits_its_passes(const Function& function) {
  const auto needs_one_graph = [&](std::string_view name) { return is_on(function, name); };
  if (function.has(Kind::kUnevenBatch) && std::ranges::any_of(kFxPasses, needs_one_graph)) return false;
  return !is_on(function, "_fuse_ddp_communication") || function.groups() == 0 || suits_ddp_fusion(function);
}

}  // namespace peakfuzz::compile
