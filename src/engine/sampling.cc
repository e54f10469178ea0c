#include "src/engine/sampling.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace peakfuzz {

bool FailureSample::takes(const Cause& cause, bool hazard, std::uint64_t case_number) {
  Seen& seen = symptoms_[{cause.method, cause.check, cause.symptom, hazard}];
  ++seen.failures;
  // Only two hazards of a symptom are minimized, because on a slow target more would crowd out the search for faults.
  if (hazard) return seen.failures <= 2;
  const int stretch = (std::bit_width(case_number) + 1) / 4;  // Each is 16 times as long as the one before.
  const bool is_first_there = stretch > std::max(seen.stretch, 1);
  seen.stretch = std::max(seen.stretch, stretch);
  return seen.failures <= 4 || is_first_there;
}

Json Minimization::json() const {
  return Json::object(
      {{"case", case_number}, {"from", from.json()}, {"to", to.json()}, {"hazard", hazard}, {"sampled", sampled}});
}

Minimization Minimization::from_json(const Field& object) {
  return {static_cast<std::uint64_t>(object["case"].natural()), Cause::from_json(object["from"]),
          Cause::from_json(object["to"]), object["hazard"].flag(), object["sampled"].flag()};
}

std::vector<Cause> causes_of_one_run(std::vector<Minimization> of_shards) {
  std::ranges::stable_sort(of_shards, {}, &Minimization::case_number);
  FailureSample sample;
  std::vector<Cause> causes;
  for (Minimization& minimization : of_shards) {
    const bool sampled =
        minimization.sampled && sample.takes(minimization.from, minimization.hazard, minimization.case_number);
    if (sampled || std::ranges::none_of(causes, [&](const Cause& cause) { return cause.covers(minimization.from); }))
      causes.push_back(std::move(minimization.to));
  }
  return causes;
}

}  // namespace peakfuzz
