#include "src/suites/schedule/shortfalls.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/graph/graph_file.h"
#include "src/oracle/optimum.h"

namespace peakfuzz {

OptimumGauge::OptimumGauge(Truth& truth, const Settings& settings) : truth_(truth), settings_(settings) {
  // Without hints, or no method could ever be seen to beat it.
  const oracle::Optimum best = oracle::optimum(truth.graph, {}, {.steps = 1'000'000});
  if (best.proved) least_ = best.peak;
}

void OptimumGauge::measure(const std::string& method, const Order& order, std::map<std::string, Shortfall>& worst) {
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
  Shortfall& furthest = worst[method];
  if (!furthest.details.is_null() && ratio <= furthest.ratio) return;
  furthest = {ratio, Json::object({{"peak", peak},
                                   {"optimum", *least_},
                                   {"nodes", truth_.graph.node_count()},
                                   {"graph", parse_json(graph_text(truth_.graph, settings_), "")}})};
}

}  // namespace peakfuzz
