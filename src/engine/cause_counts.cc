#include "src/engine/cause_counts.h"

#include <algorithm>

namespace peakfuzz {
namespace {

std::vector<std::string> chosen(const std::vector<std::string>& conditions, const std::string& bits) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (bits[i] == '1') names.push_back(conditions[i]);
  }
  return names;
}

// Ties are broken alphabetically, so that the result does not depend on the order of the cases.
bool narrower(const Cause& a, const Cause& b) {
  return std::forward_as_tuple(a.conditions.size(), a.symptom, a.method, a.conditions) >
         std::forward_as_tuple(b.conditions.size(), b.symptom, b.method, b.conditions);
}

}  // namespace

template <class Visit>
void CauseCounts::for_each(const Visit& visit) const {
  for (const auto& [key, symptom] : symptoms_) {
    for (const auto& [bits, count] : symptom.counts) {
      Cause cause = {std::get<0>(key), std::get<1>(key), std::get<2>(key), {}, std::get<3>(key)};
      cause.add_conditions(chosen(symptom.conditions, bits));
      visit(cause, count);
    }
  }
}

void CauseCounts::add(const Cause& cause, std::uint64_t count) {
  Symptom& symptom = symptoms_[{cause.method, cause.check, cause.symptom, cause.bug}];
  std::string bits;
  for (const std::string& condition : cause.conditions) {
    const std::size_t at = std::ranges::find(symptom.conditions, condition) - symptom.conditions.begin();
    if (at == symptom.conditions.size()) symptom.conditions.push_back(condition);
    if (at >= bits.size()) bits.resize(at + 1, '0');
    bits[at] = '1';
  }
  const auto [entry, is_new] = symptom.counts.try_emplace(bits);
  entry->second += count;
  combinations_ += is_new ? 1 : 0;
}

void CauseCounts::add(const CauseCounts& other) {
  other.for_each([&](const Cause& cause, std::uint64_t count) { add(cause, count); });
}

std::vector<std::uint64_t> CauseCounts::shares(std::span<const Cause> causes) const {
  std::vector<std::uint64_t> result(causes.size());
  for_each([&](const Cause& met, std::uint64_t count) {
    const Cause* best = nullptr;
    for (const Cause& cause : causes) {
      if (cause.covers(met) && (best == nullptr || narrower(cause, *best))) best = &cause;
    }
    if (best != nullptr) result[best - causes.data()] += count;
  });
  std::ranges::replace(result, 0, 1);
  return result;
}

bool CauseCounts::needs(const Cause& cause, std::span<const Cause> others) const {
  bool needed = false;
  for_each([&](const Cause& met, std::uint64_t /*count*/) {
    const auto covers = [&](const Cause& cover) { return cover.covers(met); };
    needed = needed || (covers(cause) && std::ranges::none_of(others, covers));
  });
  return needed;
}

Json CauseCounts::json() const {
  Json list = Json::array();
  for (const auto& [key, symptom] : symptoms_) {
    Json counts = Json::array();
    for (const auto& [bits, count] : symptom.counts) counts.push(Json::array({bits, count}));
    const auto& [method, check, name, bug] = key;
    list.push(Cause{method, check, name, symptom.conditions, bug}.json().set("counts", counts));
  }
  return list;
}

void CauseCounts::read(const Field& list) {
  for (const Field& symptom : list.items()) {
    const std::vector<std::string> conditions = symptom.strings("conditions");
    Cause cause = Cause::from_json(symptom);
    for (const Field& entry : symptom["counts"].items()) {
      const std::vector<Field> pair = entry.items();
      if (pair.size() != 2) entry.fail("must be a pair");
      const std::string& bits = pair[0].string();
      if (bits.size() > conditions.size() || bits.find_first_not_of("01") != std::string::npos)
        pair[0].fail("must have a 0 or a 1 for each condition, up to the last that holds");
      cause.conditions = chosen(conditions, bits);
      add(cause, pair[1].natural());
    }
  }
}

}  // namespace peakfuzz
