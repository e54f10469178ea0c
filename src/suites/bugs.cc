#include "src/suites/bugs.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>
#include <utility>

#include "src/base/text.h"
#include "src/worker/python_package.h"

namespace peakfuzz {
namespace {

Bug read_bug(const std::string& name, const Field& file) {
  file.require_format("peakfuzz.bug", 1);
  const auto beside = [&](const std::string& other) { return embedded_file(text("bugs/{}/{}", name, other)); };
  Bug bug = {.name = name,
             .title = file["title"].string(),
             .why = file["why"].string(),
             .harm = file["harm"].choice<Harm>(kHarmNames),
             .releases = file.strings("releases"),
             .fix_releases = file.strings("fix_releases"),
             .default_settings = file["default_settings"].flag(),
             .function = file["function"].string(),
             .upstream = file.string("upstream", ""),
             .program = beside("program.py"),
             .fix = beside("fix.txt")};
  for (const Field& sign : file["causes"].items())
    bug.signs.push_back({sign["suite"].string(), Cause::from_json(sign), beside(sign.string("case", ""))});
  return bug;
}

std::pair<long, long> version_of(const std::string& release) {
  char* end = nullptr;
  const long major = std::strtol(release.c_str(), &end, 10);
  return {major, *end == '.' ? std::strtol(end + 1, nullptr, 10) : 0};
}

}  // namespace

bool Bug::shows_in(std::string_view suite) const { return std::ranges::contains(signs, suite, &Sign::suite); }

Json Bug::json() const {
  return Json::object({{"name", name},
                       {"title", title},
                       {"harm", name_of(harm)},
                       {"releases", Json::list(releases)},
                       {"default_settings", default_settings},
                       {"has_fix", !fix.empty()},
                       {"function", function},
                       {"upstream", upstream.empty() ? Json() : Json(upstream)},
                       {"why", why}});
}

const std::vector<Bug>& bugs() {
  static const std::vector<Bug> kBugs = [] {
    std::vector<Bug> all;
    for (const auto& [path, content] : python_package()) {
      if (!path.ends_with("/bug.json")) continue;
      const Json json = parse_json(content, path);
      all.push_back(read_bug(split(path, '/')[1], Field(json, path)));
    }
    std::ranges::sort(all, {}, [](const Bug& bug) { return std::tuple(bug.harm, !bug.default_settings, bug.name); });
    return all;
  }();
  return kBugs;
}

const Bug* find_bug(std::string_view name) {
  if (name.empty()) return nullptr;  // So that a run without bugs never reads the catalogue.
  const auto found = std::ranges::find(bugs(), name, &Bug::name);
  return found != bugs().end() ? &*found : nullptr;
}

Release::Release(std::string_view target) : version_(split(split(target, ' ').back(), '+').front()) {
  std::map<std::pair<long, long>, std::string> listed;
  std::map<std::pair<long, long>, std::string> tested;
  for (const Bug& bug : bugs()) {
    for (const std::string& release : bug.releases) listed[version_of(release)] = release;
    for (const std::string& release : bug.fix_releases) tested[version_of(release)] = release;
  }
  const auto own = version_of(version_);
  const auto later = listed.upper_bound(own);
  listed_ = (later == listed.begin() ? later : std::prev(later))->second;
  const auto next = tested.upper_bound(own);
  if (next != tested.begin()) tested_.push_back(std::prev(next)->second);
  if (next != tested.end() && !tested.contains(own)) tested_.push_back(next->second);
}

bool Release::has(const Bug& bug) const {
  const auto lists = [&](const std::string& release) { return std::ranges::contains(bug.releases, release); };
  return lists(listed_) || std::ranges::all_of(tested_, lists);
}

bool Release::may_take_fix_of(const Bug& bug) const {
  return std::ranges::find_first_of(bug.fix_releases, tested_) != bug.fix_releases.end();
}

}  // namespace peakfuzz
