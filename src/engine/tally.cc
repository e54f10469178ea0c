#include "src/engine/tally.h"

#include <algorithm>
#include <tuple>

namespace peakfuzz {

void Tally::add(const Tally& other) {
  if (target.empty()) target = other.target;
  for (const NotTested& gap : other.not_tested) {
    if (!std::ranges::contains(not_tested, gap)) not_tested.push_back(gap);
  }
  for (const auto& [section, named] : other.counts) {
    for (const auto& [name, count] : named) counts[section][name] += count;
  }
  // A part of a patch that one worker never used is tested all the same if another did.
  if (const auto patched = counts.find("patched"); patched != counts.end()) {
    std::erase_if(not_tested, [&](const NotTested& gap) {
      return patched->second.contains(gap.what) && patched->second.at(gap.what) != 0;
    });
  }
  for (const auto& [method, gap] : other.furthest_from_optimum) {
    OptimalityGap& worst = furthest_from_optimum[method];
    if (worst.details.is_null() || gap.ratio > worst.ratio) worst = gap;
  }
  sources.insert(other.sources.begin(), other.sources.end());
  const auto place = [](const CoveragePoint& point) {
    return std::tie(point.file, point.function, point.line, point.to);
  };
  coverage.insert(coverage.end(), other.coverage.begin(), other.coverage.end());
  // Of two reports on one point, the one that reached it comes first, and stays.
  std::ranges::sort(coverage, [&](const CoveragePoint& a, const CoveragePoint& b) {
    return place(a) != place(b) ? place(a) < place(b) : a.reached && !b.reached;
  });
  coverage.erase(std::ranges::unique(coverage, {}, place).begin(), coverage.end());
}

Json Tally::json() const {
  Json gaps = Json::array();
  for (const NotTested& gap : not_tested) gaps.push(Json::object({{"what", gap.what}, {"why", gap.why}}));
  Json sections = Json::object();
  for (const auto& [section, named] : counts) {
    Json object = Json::object();
    for (const auto& [name, count] : named) object.set(name, count);
    sections.set(section, std::move(object));
  }
  Json out = Json::object({{"target", target}, {"not_tested", gaps}, {"counts", sections}});
  Json furthest = Json::array();
  for (const auto& [method, gap] : furthest_from_optimum) {
    furthest.push(Json(gap.details).set("method", method).set("ratio", gap.ratio));
  }
  out.set("furthest_from_optimum", std::move(furthest));
  Json places = Json::object();
  for (const auto& [method, source] : sources)
    places.set(method, Json::object({{"file", source.file}, {"line", source.line}}));
  out.set("sources", std::move(places));
  Json points;
  for (const CoveragePoint& point : coverage) {
    Json item = Json::object({{"file", point.file}, {"function", point.function}, {"line", point.line}});
    if (point.to != 0) item.set("to", point.to);
    points.push(item.set("reached", point.reached).set("source", point.source));
  }
  if (!points.is_null()) out.set("coverage", std::move(points));
  return out;
}

Tally Tally::from_json(const Field& object) {
  Tally tally = {.target = object.string("target", "")};
  for (const Field& gap : object.items("not_tested"))
    tally.not_tested.push_back({gap["what"].string(), gap["why"].string()});
  if (const auto sections = object.find("counts")) {
    for (const std::string& section : sections->keys()) {
      const Field named = (*sections)[section];
      for (const std::string& name : named.keys()) tally.counts[section][name] = named[name].natural();
    }
  }
  for (const Field& entry : object.items("furthest_from_optimum")) {
    tally.furthest_from_optimum[entry["method"].string()] = {entry["ratio"].number(), entry.json()};
  }
  if (const auto places = object.find("sources")) {
    for (const std::string& method : places->keys()) {
      const auto source = places->find(method);
      if (!source) continue;
      const auto line = source->find("line");
      tally.sources[method] = {(*source)["file"].string(), std::max<std::int64_t>(1, line ? line->natural() : 1)};
    }
  }
  for (const Field& point : object.items("coverage")) {
    const auto to = point.find("to");
    tally.coverage.push_back({point["file"].string(), point.string("function", ""), point["line"].integer(),
                              to ? to->integer() : 0, point.string("source", ""), point["reached"].flag()});
  }
  return tally;
}

}  // namespace peakfuzz
