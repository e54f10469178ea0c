#include "src/suites/schedule/checks/run.h"

#include <algorithm>
#include <utility>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/engine/target.h"

namespace peakfuzz::schedule {

const Failure* Run::failed(Check check) const {
  const auto found = std::ranges::find_if(failures, [&](const Failure& f) { return f.cause.check == check; });
  return found == failures.end() ? nullptr : &*found;
}

Failure& Run::fail(Check check, std::string symptom, std::string headline, Json evidence) {
  Cause cause = {std::string(request.method), std::string(check.name()), std::move(symptom), {}};
  return failures.emplace_back(Failure{std::move(cause), std::move(headline), std::move(evidence)});
}

std::string Run::name(NodeId node) const { return display(graph().name(node)); }

void check_run(Run& run) {
  stop_if_due();
  run.applied("crash");
  run.applied("timeout");
  if (run.answer.error) {
    if (auto failure = failure_of(*run.answer.error, run.request.method)) run.failures.push_back(std::move(*failure));
    return;
  }
  if (run.request.method == kEstimateMethod) return check_estimates(run);
  if (!check_order(run, run.answer.order, 0) || !check_fusion(run)) return;
  check_moves(run);
  check_estimates(run);
}

}  // namespace peakfuzz::schedule
