#include "src/engine/failure.h"

#include <algorithm>
#include <cctype>

#include "src/base/text.h"

namespace peakfuzz {

bool within_pipeline(const std::string& part, const std::string& whole) {
  if (!whole.contains('+')) return part == whole;
  const std::vector<std::string> wanted = split(part, '+');
  std::size_t found = 0;
  for (const std::string& stage : split(whole, '+')) found += found < wanted.size() && stage == wanted[found] ? 1 : 0;
  return found == wanted.size();
}

bool Cause::covers_symptom(const Cause& other) const {
  return check == other.check && within_pipeline(method, other.method) && other.symptom.starts_with(symptom) &&
         (other.symptom.size() == symptom.size() || other.symptom[symptom.size()] == ':');
}

bool Cause::covers(const Cause& other) const {
  if (bug != other.bug) return false;
  if (!bug.empty()) return check == other.check && within_pipeline(method, other.method);
  return covers_symptom(other) && std::ranges::includes(other.conditions, conditions) &&
         std::ranges::contains(conditions, kOutlivesFix) == std::ranges::contains(other.conditions, kOutlivesFix);
}

bool Cause::operator==(const Cause& other) const {
  return method == other.method && check == other.check && bug == other.bug &&
         (!bug.empty() || (symptom == other.symptom && conditions == other.conditions));
}

Cause Cause::without_bug() const {
  Cause plain = {method, check, symptom, conditions};
  std::erase(plain.conditions, kOutlivesFix);
  return plain;
}

void Cause::drop_detail() { symptom = symptom.substr(0, symptom.find(':')); }

void Cause::add_conditions(const std::vector<std::string>& more) {
  conditions.insert(conditions.end(), more.begin(), more.end());
  std::ranges::sort(conditions);
  conditions.erase(std::ranges::unique(conditions).begin(), conditions.end());
}

std::string Cause::id() const {
  // A worker may give a method any name, so the name is cut short and made safe for a path.
  std::string stem = text("{}-{}", method.substr(0, 60), check);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  if (stem.starts_with('-')) stem.front() = '_';
  return text("{}-{:08x}", stem, stable_hash(bug.empty() ? json().line() : method + bug) & 0xFFFFFFFF);
}

std::string Cause::description() const {
  return conditions.empty() ? symptom : text("{} [{}]", symptom, join(conditions, ", "));
}

Json Cause::json() const {
  Json object = Json::object(
      {{"method", method}, {"check", check}, {"symptom", symptom}, {"conditions", Json::list(conditions)}});
  return bug.empty() ? object : object.set("bug", bug);
}

Cause Cause::from_json(const Field& object) {
  Cause cause = {object["method"].string(), object["check"].string(), object["symptom"].string()};
  // In a known file, a user may have a field of that name, such as the number of a ticket.
  if (const auto bug = object.find("bug"); bug && bug->json().as<std::string>() != nullptr) cause.bug = bug->string();
  cause.add_conditions(object.strings("conditions"));
  return cause;
}

}  // namespace peakfuzz
