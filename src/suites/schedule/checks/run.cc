#include "src/suites/schedule/checks/run.h"

#include <algorithm>
#include <utility>

#include "src/base/text.h"

namespace peakfuzz {
namespace {

void report_mishap(Run& run, const Mishap& mishap) {
  if (mishap.type == Mishap::Type::kCrash) {
    run.fail(Check::kCrash, mishap.place,
             text("{} fails on a valid case: {}.", display(run.request.method), mishap.place),
             Json::object({{"error", mishap.message}}));
  } else if (mishap.type == Mishap::Type::kTimeout) {
    run.fail(Check::kTimeout, mishap.place, text("{} hangs on a valid case.", display(run.request.method)),
             Json::object({{"error", mishap.message}, {"seconds", mishap.seconds}}));
  }
}

}  // namespace

const Failure* Run::failed(Check check) const {
  const auto found = std::ranges::find_if(failures, [&](const Failure& f) { return f.cause.check == name_of(check); });
  return found == failures.end() ? nullptr : &*found;
}

Failure& Run::fail(Check check, std::string symptom, std::string headline, Json evidence) {
  Cause cause = {std::string(request.method), std::string(name_of(check)), std::move(symptom), {}};
  return failures.emplace_back(Failure{std::move(cause), std::move(headline), std::move(evidence)});
}

std::string Run::name(NodeId node) const { return display(graph().name(node)); }

void check_run(Run& run) {
  run.applied(Check::kCrash);
  run.applied(Check::kTimeout);
  if (run.answer.mishap) return report_mishap(run, *run.answer.mishap);
  if (run.request.method == kEstimateMethod) return check_estimates(run);
  if (!check_order(run, run.answer.order, 0) || !check_fusion(run)) return;
  check_moves(run);
  check_estimates(run);
}

}  // namespace peakfuzz
