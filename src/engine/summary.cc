#include "src/engine/summary.h"

#include <algorithm>
#include <cmath>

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
  if (target.patches.empty()) return "";
  const auto patched = tally.counts.find("patched");
  if (patched == tally.counts.end())
    return "--patch changed nothing in torch._inductor, so this run says nothing about it";
  std::vector<std::string> names;
  for (const auto& [name, calls] : patched->second) {
    if (calls != 0) return "";
    names.push_back(name);
  }
  return text("no case reached the patched code ({}), so this run says nothing about --patch", join(names, ", "));
}

}  // namespace peakfuzz
