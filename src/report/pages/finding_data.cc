#include "src/report/pages/finding_data.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/report/pages/page.h"
#include "src/suites/bugs.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

// A page groups findings by their harm, the worst first.
struct Severity {
  Harm mildest;  // The group takes the harms up to this one that no earlier group has.
  std::string_view name;
  std::string_view meaning;
};

constexpr auto kSeverities = std::to_array<Severity>({
    {Harm::kWrongValue, "Wrong values", "The compiled program can return wrong numbers."},
    {Harm::kCrash, "Hangs and crashes", "The compile or the program can fail, or never end."},
    {Harm::kMemory, "Too much memory", "More is held than was promised, or than is needed."},
    {Harm::kBookkeeping, "Wrong bookkeeping", "A pass decides on wrong figures or stale facts."},
    {Harm::kOther, "Other differences", "A result is not the expected one."},
});

std::size_t severity_of(const Cause& cause) {
  return std::ranges::lower_bound(kSeverities, harm_of(cause), {}, &Severity::mildest) - kSeverities.begin();
}

}  // namespace

Json entry_data(const Field& entry) {
  const Cause cause = Cause::from_json(entry);
  Json data = cause.json().set("severity", severity_of(cause)).set("known", entry.flag("known", false));
  for (const auto* key : {"id", "suite", "headline"}) data.set(key, entry.string(key, ""));
  for (const auto* key : {"nodes", "count"}) {
    if (const auto figure = entry.find(key)) data.set(key, figure->natural());
  }
  if (const Bug* bug = find_bug(cause.bug)) data.set("catalogue", bug->json());
  return data.set("realistic", entry.flag("realistic", true));
}

Json finding_data(const StoredFinding& stored, const std::string& link, std::vector<std::string>& problems) {
  const std::string& folder = stored.folder;
  const Field file = stored.fields();
  Json data = entry_data(file).set("hazard", stored.hazard).set("link", link);
  data.set("replay", replay_command(absolute_path(folder), stored.is_excerpt(), path_exists(folder + "/repro.py")));
  if (const auto versions = file.find("versions")) {
    const std::string target = versions->string("target", "");
    data.set("target", target);
    if (const Bug* bug = find_bug(stored.cause.bug))
      data.set("catalogue", bug->json().set("has_fix", Release(target).may_take_fix_of(*bug)));
  }
  data.set("plants", Json::list(stored.context.target.plants))
      .set("patches", Json::list(stored.context.target.patches));
  if (const auto settings = file.find("settings")) data.set("settings", settings->json());
  if (const auto verdict = file.find("confirm")) {
    const auto confirmed = verdict->find("confirmed");
    data.set("confirm", Json::object({{"confirmed", confirmed ? Json(confirmed->flag()) : Json()},
                                      {"why", verdict->string("why", "")}}));
  }
  Json files = Json::array();
  for (const std::string& path : files_under(folder)) {
    if (path == text("{}/{}", folder, file_name(path)) && file_name(path) != kIndexFile) files.push(file_name(path));
  }
  data.set("files", std::move(files));
  try {
    data.set("report", read_text(file_of_finding(folder, "report.txt")));
    Json picture = tools_of(stored.context.suite).picture(stored);
    if (!picture.is_null()) data.set("picture", std::move(picture));
  } catch (const InputError& error) {
    problems.emplace_back(error.what());
  }
  return data;
}

Json severities_data() {
  Json list = Json::array();
  for (const Severity& severity : kSeverities)
    list.push(Json::object({{"name", severity.name}, {"meaning", severity.meaning}}));
  return list;
}

}  // namespace peakfuzz
