#include "src/suites/compile/function/settings.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/flag_values.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"

namespace peakfuzz::compile {

std::span<const SettingInfo> settings() {
  static const std::vector<SettingInfo> kSettings = {
      {"dynamic", "compile with symbolic sizes", {true}},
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
  };
  return kSettings;
}

Json read_settings(const Field& object) {
  Json values = Json::object();
  std::vector<FieldName> real;
  for (const SettingInfo& setting : settings()) {
    real.push_back({setting.name});
    const auto value = object.find(setting.name);
    if (!value) continue;
    const bool is_flag = setting.tried[0].as<bool>() != nullptr;
    const Json& given = value->json();
    values.set(setting.name,
               is_flag ? Json(given == Json(1) || (given != Json(0) && value->flag())) : value->natural());
  }
  refuse_near_misses(object, real);
  // No other worker reads these, so a setting that is passed over could only be a mistake.
  for (const std::string& name : object.keys()) {
    if (!std::ranges::contains(settings(), name, &SettingInfo::name))
      object.fail(text("has {}, which is not a setting; see `peakfuzz list settings --suite compile`", quoted(name)));
  }
  return values;
}

Json assigned_settings(const std::vector<std::string>& names_equal_values) {
  Json object = Json::object();
  for (const std::string& assignment : names_equal_values) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw InputError(text("--set takes NAME=VALUE, not {}", quoted(assignment)));
    object.set(assignment.substr(0, equals), parse_literal(assignment.substr(equals + 1)));
  }
  return read_settings(Field(object, "--set"));
}

}  // namespace peakfuzz::compile
