#include "src/suites/schedule/check_context.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/text.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz::schedule {
namespace {

bool may_stem_from_the_estimators(const Failure& failure) {
  constexpr std::array kIndependent = {Check("prediction"), Check("drift"), Check("ordering"),
                                       Check("collective-order")};
  return !std::ranges::contains(kIndependent, failure.cause.check, &Check::name);
}

}  // namespace

void CheckContext::check(const CasePtr& derived, const std::string& method) {
  std::vector<Failure> found;
  checker.check(ScheduleCase::of(*derived), std::span(&method, 1), query, counts, found);
  if (tests_estimators && query.focus == nullptr && std::ranges::any_of(found, may_stem_from_the_estimators)) {
    Counts uncounted;
    found.clear();
    checker.check(ScheduleCase::of(*derived), std::array{std::string(kEstimateMethod), method},
                  {.thorough = query.thorough}, uncounted, found);
  }
  for (Failure& failure : found) {
    if (failure.reproducer == nullptr) failure.reproducer = derived;
    failures.push_back(std::move(failure));
  }
}

Failure CheckContext::with_fewest_stages(
    Failure failure, const std::function<std::optional<Failure>(const std::string&)>& attempt) const {
  if (query.focus == nullptr && !query.thorough) return failure;
  std::vector<std::string> stages = split(failure.cause.method, '+');
  for (std::size_t left = stages.size(); left > 0 && stages.size() > 1; --left) {
    std::vector<std::string> fewer = stages;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(left - 1));
    std::optional<Failure> still = attempt(join(fewer, "+"));
    if (!still || still->cause.symptom != failure.cause.symptom) continue;
    failure = std::move(*still);
    stages = std::move(fewer);
    left = stages.size() + 1;
  }
  return failure;
}

}  // namespace peakfuzz::schedule
