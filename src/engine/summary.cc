#include "src/engine/summary.h"

#include <algorithm>
#include <cmath>

#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {

bool Summary::failed() const { return std::ranges::any_of(findings, &Finding::fails_run); }

Json Summary::json() const {
  Json listed = Json::array();
  Json hazards = Json::array();
  for (const Finding& finding : findings)
    (finding.hazard ? hazards : listed).push(finding_json(finding, context.suite));
  Json stale = Json::array();
  for (const KnownEntry& entry : stale_known) stale.push(entry.cause.json().set("note", entry.note));
  Json json = Json::object({{"cases", cases},
                            {"seconds", std::round(seconds * 1000) / 1000},
                            {"findings", listed},
                            {"hazards", hazards},
                            {"suite", context.suite},
                            {"cases_by_suite", Json::object({{context.suite, cases}})},
                            {"seed", context.seed ? Json(*context.seed) : Json()},
                            {"engine", engine.empty() ? Json() : Json(engine)},
                            {"interrupted", interrupted},
                            {"stale_known", stale}});
  for (const Json& more : {tally.json(), extras}) {
    if (more.is_null()) continue;
    for (const Json::MemberView& member : more.members()) json.set(member.key, member.value);
  }
  return json;
}

std::string why_patch_untested(const TargetSpec& target, const Tally& tally) {
  const auto by_file = tally.counts.find("patches");
  for (const std::string& patch : target.patches) {
    const std::string file = absolute_path(patch);
    if (by_file == tally.counts.end() || !by_file->second.contains(file))
      return text("--patch {} changed nothing in PyTorch, so this run says nothing about it", display(patch));
    if (by_file->second.at(file) != 0) continue;
    std::vector<std::string> unused;
    for (const auto& [name, uses] : tally.counts.at("patched")) {
      if (uses == 0) unused.push_back(display(name));
    }
    return text("no case reached the patched code ({}), so this run says nothing about --patch {}", join(unused, ", "),
                display(patch));
  }
  return "";
}

TargetSpec without_checkouts(TargetSpec base) {
  std::erase_if(base.patches, is_folder);
  return base;
}

}  // namespace peakfuzz
