#include "src/suites/compile/function/settings.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/flag_values.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"

namespace peakfuzz::compile {
namespace {

std::vector<SettingInfo> for_any_function() {
  return {
      {"dynamic", "compile with symbolic sizes", {true}, Scope::kFamily},
      {"max_fusion_size", "the most nodes in one kernel", {1, 2}},
      {"aggressive_fusion", "fuse nodes that share no data", {true}},
      {"loop_ordering_after_fusion", "reorder loops so that more nodes fuse", {true, false}},
      {"score_fusion_memory_threshold", "the bytes that a fusion must save", {0}},
      {"realize_opcount_threshold", "store a lazy result past this many operations", {1}},
      {"realize_reads_threshold", "store a shared lazy result past this many reads", {0, 1}},
      {"realize_acc_reads_threshold", "store any lazy result past this many reads", {0, 1}},
      {"unroll_reductions_threshold", "a shorter reduction becomes pointwise", {1, 64}},
      {"force_pointwise_cat", "always lower cat to one lazy result", {true}},
      {"inplace_buffers", "let a kernel write over what it reads", {false}},
      {"allow_buffer_reuse", "give a dead buffer's storage to a later one", {false}},
      {"memory_planning", "lay buffers out in pools", {true}},
      {"reorder_for_peak_memory", "reorder kernels to lower the peak", {false}},
      {"reorder_for_locality", "move each operation next to its user", {false}},
      {"pattern_matcher", "rewrite patterns, and remove operations that change nothing", {false}},
      {"joint_graph_constant_folding", "fold uniform constants", {false}},
      {"enable_auto_functionalized_v2", "the newer way to make custom writes functional", {false}},
      {"reorder_for_locality_in_training", "run that pass on the graphs of training too", {true}},
      {"post_grad_fusion_options",
       "the operations that are batched, when two are alike",
       {Json::array(
           {"batch_aten_add", "batch_aten_sub", "batch_aten_mul", "batch_aten_relu", "batch_linear_post_grad"})}},
  };
}

std::vector<SettingInfo> for_collectives() {
  constexpr std::string_view kOverlap = "aten_distributed_optimizations.enable_overlap_scheduling";
  constexpr const char* kRaise = "reorder_communication_preserving_peak_memory";
  constexpr const char* kSink = "sink_waits_iterative";
  const auto row = [](std::string_view name, std::string_view summary, std::vector<Json> tried,
                      std::string_view needs = "") {
    return SettingInfo{name, summary, std::move(tried), Scope::kCollectives, needs};
  };
  return {
      row("bucket_all_gathers_fx", "merge all-gathers", {"all", "only_fsdp", "custom_ops", "none"}),
      row("bucket_all_gathers_bucket_mode", "how they are merged", {"default", "custom_ops", "custom_ops_multidtype"},
          "bucket_all_gathers_fx"),
      row("bucket_all_gathers_fx_bucket_size_determinator", "the bytes of a bucket", {256}, "bucket_all_gathers_fx"),
      row("bucket_reduce_scatters_fx", "merge reduce-scatters", {"all", "only_fsdp", "custom_ops", "none"}),
      row("bucket_reduce_scatters_bucket_mode", "how they are merged", {"default", "custom_ops", "coalesced"},
          "bucket_reduce_scatters_fx"),
      row("bucket_reduce_scatters_fx_bucket_size_determinator", "the bytes of a bucket", {128},
          "bucket_reduce_scatters_fx"),
      row("bucket_all_reduces_fx", "merge all-reduces", {"all", "none"}),
      row("bucket_all_reduces_fx_bucket_size_determinator", "the bytes of a bucket", {128}, "bucket_all_reduces_fx"),
      row("dedup_reduce_scatters", "merge reduce-scatters whose results are added", {true}),
      row("_fuse_ddp_communication", "merge the all-reduces of a data-parallel step", {true}),
      row("_fuse_ddp_communication_passes", "how they are merged",
          {Json::array({"fuse_ddp_with_coalesced_op", "schedule_comm_wait"}), Json::array({"fuse_ddp_with_concat_op"})},
          "_fuse_ddp_communication"),
      row("manual_overlap_bucketing", "install that pass, with this many collectives in a module", {2, 3, 8}),
      row(kOverlap, "reorder the FX graph, so that collectives overlap with compute", {true}),
      row("aten_distributed_optimizations.collective_bucketing", "it also merges collectives", {true}, kOverlap),
      row("aten_distributed_optimizations.bucket_mode", "how it and manual bucketing merge them",
          {"default", "custom_ops", "custom_ops_multidtype", "coalesced"}),
      row("aten_distributed_optimizations.insert_overlap_deps", "they pin their order with control dependencies",
          {false, true}),
      row("aten_distributed_optimizations.custom_runtime_estimation",
          "the matrix products that a collective takes as long as", {0, 3, 20}, kOverlap),
      row("aten_distributed_optimizations.max_compute_pre_fetch", "the products that a collective may rise above", {1},
          kOverlap),
      row("aten_distributed_optimizations.max_coll_distance", "the collectives that it looks ahead", {1}, kOverlap),
      row("aten_distributed_optimizations.bucket_exposed_first", "it merges exposed collectives first", {true, false},
          kOverlap),
      row("aten_distributed_optimizations.enable_fusion_regions", "its times allow for fusion", {false}, kOverlap),
      row("aten_distributed_optimizations.prioritize_bucketing_during_scheduling",
          "it starts alike collectives together", {false}, kOverlap),
      row("aten_distributed_optimizations.pre_bucketing_fsdp_collectives",
          "it first merges the collectives of parameters", {false}, kOverlap),
      row("aten_distributed_optimizations.allow_comms_decompositions",
          "replace a gather and products by products and a reduce", {true}),
      row("aten_distributed_optimizations.enable_simple_overlap", "run simple_overlap", {false}),
      row("reorder_for_compute_comm_overlap", "run the scheduler's overlap passes", {true}),
      row("reorder_for_compute_comm_overlap_passes", "those passes",
          {Json::array({kRaise, kSink, kRaise}), Json::array({kRaise}), Json::array({kSink, kRaise}),
           Json::array({kRaise, kSink}), Json::array({"sink_waits", "raise_comms"}),
           Json::array({"reorder_compute_for_overlap", "sink_waits", "raise_comms"})},
          "reorder_for_compute_comm_overlap"),
  };
}

const SettingInfo* find_setting(std::string_view name) {
  const auto found = std::ranges::find_if(settings(), [&](const SettingInfo& setting) {
    return setting.name == name || setting.name.substr(setting.name.find('.') + 1) == name;
  });
  return found == settings().end() ? nullptr : &*found;
}

Json read_word(const Field& word, const SettingInfo& setting) {
  std::vector<std::string_view> words;
  for (const Json& value : setting.tried) {
    for (const Json& item : value.is_array() ? value.items() : std::span(&value, 1)) {
      if (!std::ranges::contains(words, *item.as<std::string>())) words.emplace_back(*item.as<std::string>());
    }
  }
  return words[word.choice<std::size_t>(words)];
}

Json read_value(const Field& value, const SettingInfo& setting) {
  const Json& like = setting.tried[0];
  if (like.as<bool>() != nullptr) return value.json() == Json(1) || (value.json() != Json(0) && value.flag());
  if (like.as<std::string>() != nullptr) return read_word(value, setting);
  if (!like.is_array()) return value.natural();
  Json words = Json::array();
  for (const Field& item : value.items()) words.push(read_word(item, setting));
  return words;
}

// A list may be written as in Python, or with commas alone.
Json typed_value(std::string typed, const SettingInfo* setting) {
  if (setting == nullptr || (!setting->tried[0].is_array() && setting->tried[0].as<std::string>() == nullptr))
    return parse_literal(typed);
  std::erase_if(typed, [](char c) { return std::string_view("[]'\" ").contains(c); });
  if (!setting->tried[0].is_array()) return typed;
  return typed.empty() ? Json::array() : Json::list(split(typed, ','));
}

}  // namespace

std::span<const SettingInfo> settings() {
  static const std::vector<SettingInfo> kSettings = [] {
    std::vector<SettingInfo> all = for_any_function();
    all.append_range(for_collectives());
    return all;
  }();
  return kSettings;
}

const SettingInfo& setting_named(std::string_view name) { return *find_setting(name); }

Json read_settings(const Field& object) {
  Json values = Json::object();
  std::vector<FieldName> real;
  for (const SettingInfo& setting : settings()) {
    real.push_back({setting.name});
    if (const auto value = object.find(setting.name)) values.set(setting.name, read_value(*value, setting));
  }
  // No other worker reads these, so a setting that is passed over could only be a mistake.
  for (const std::string& name : object.keys()) {
    if (std::ranges::contains(settings(), name, &SettingInfo::name)) continue;
    refuse_near_misses(object, real);
    object.fail(text("has {}, which is not a setting; see `peakfuzz list settings --suite compile`", quoted(name)));
  }
  return values;
}

Json assigned_settings(const std::vector<std::string>& names_equal_values) {
  Json object = Json::object();
  for (const std::string& assignment : names_equal_values) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw InputError(text("--set takes NAME=VALUE, not {}", quoted(assignment)));
    const std::string name = assignment.substr(0, equals);
    const SettingInfo* setting = find_setting(name);
    object.set(setting != nullptr ? setting->name : name, typed_value(assignment.substr(equals + 1), setting));
    if (setting != nullptr && !setting->needs.empty() && object.find(setting->needs) == nullptr)
      object.set(setting->needs, setting_named(setting->needs).tried[0]);
  }
  return read_settings(Field(object, "--set"));
}

}  // namespace peakfuzz::compile
