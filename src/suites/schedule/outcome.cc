#include "src/suites/schedule/outcome.h"

#include "src/suites/schedule/checks/evidence.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/reorder/exposure.h"

namespace peakfuzz::schedule {

Outcome outcome_of(const std::string& method, const Graph& graph, const Settings& settings, const Order& order) {
  Outcome outcome = {.method = method,
                     .result = Json::list(names_of(graph, order)).line(),
                     .moves = order != starting_order(graph),
                     .peak = static_cast<double>(oracle::Memory(graph).peak(order))};
  const Exposure exposure(graph, settings, order);
  for (std::size_t step = 0; step < order.size(); ++step) {
    if (graph[order[step]].kind == Kind::kCollective) outcome.exposed_ns += exposure.of_collective(step).exposed_ns();
  }
  return outcome;
}

}  // namespace peakfuzz::schedule
