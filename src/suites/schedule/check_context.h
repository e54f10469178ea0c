// What the checks that run a target several times share: pipelines, ranks and cost.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/method_checker.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

// It lives for one query.
struct CheckContext {
  Target& target;
  MethodChecker& checker;
  const Settings& pinned;
  bool tests_estimators;
  Query query;
  Counts& counts;
  std::vector<Failure>& failures;

  Settings requested(const ScheduleCase& of) const { return of.settings.overridden_by(pinned); }
  Promises promises(const std::string& method, const ScheduleCase& of) const {
    return target.capabilities().find(method)->promises(target.capabilities().effective(requested(of)));
  }

  // Puts a case that was derived from the judged one through one method. Its failures are that method's own, with that
  // case as their reproducer, so they have the causes that a plain run would give them.
  void check(const CasePtr& derived, const std::string& method);

  // Drops each stage of the failure's pipeline without which `attempt` still gives that symptom. A campaign leaves this
  // to the minimizer.
  Failure with_fewest_stages(Failure failure,
                             const std::function<std::optional<Failure>(const std::string&)>& attempt) const;
};

}  // namespace peakfuzz::schedule
