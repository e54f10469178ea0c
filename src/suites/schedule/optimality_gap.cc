#include "src/suites/schedule/optimality_gap.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/oracle/optimum.h"

namespace peakfuzz::schedule {

GapMeter::GapMeter(Truth& truth, const Settings& settings) : truth_(truth), settings_(settings) {
  // The solver gets no method's order as a hint, so that a method which beats it still exposes a wrong oracle.
  const oracle::Optimum best = oracle::optimum(truth.graph, {}, {.steps = 1'000'000});
  if (best.proved) least_ = best.peak;
}

void GapMeter::measure(const std::string& method, const Order& order, std::map<std::string, OptimalityGap>& worst) {
  const auto holds = [&](const oracle::Edge& edge) {
    return std::ranges::find(order, edge.earlier) < std::ranges::find(order, edge.later);
  };
  if (!least_ || !std::ranges::all_of(truth_.edges, holds)) return;
  const Bytes peak = truth_.memory.peak(order);
  if (peak < *least_) {
    throw HarnessError(text("a fault in peakfuzz: {} reaches a peak of {}, below the proved optimum of {}, on\n{}",
                            display(method), peak, *least_, graph_text(truth_.graph, settings_)));
  }
  if (*least_ == 0) return;
  const double ratio = static_cast<double>(peak) / static_cast<double>(*least_);
  OptimalityGap& furthest = worst[method];
  if (!furthest.details.is_null() && ratio <= furthest.ratio) return;
  furthest = {ratio, Json::object({{"peak", peak},
                                   {"optimum", *least_},
                                   {"nodes", truth_.graph.node_count()},
                                   {"graph", parse_json(graph_text(truth_.graph, settings_), "")}})};
}

}  // namespace peakfuzz::schedule
