// Planted faults in what a method or an estimator returns.
#include <algorithm>
#include <array>
#include <stdexcept>

#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/targets/faults.h"

namespace peakfuzz::schedule {
namespace {

void lose_isolated_nodes(const Plan& plan, const Request& /*request*/, Answer& answer) {
  std::erase_if(answer.order, [&](NodeId node) { return plan.needs[node].empty() && plan.successors[node].empty(); });
}

void repeat_double_reader(const Plan& plan, const Request& /*request*/, Answer& answer) {
  const Graph& graph = plan.graph;
  for (const NodeId node : graph.nodes()) {
    const auto produced = std::ranges::count_if(graph.reads(node), [&](BufferId b) { return !graph[b].is_input(); });
    if (static_cast<std::size_t>(produced) > plan.needs[node].size()) answer.order.push_back(node);
  }
}

void forget_given_order(const Plan& plan, const Request& request, Answer& answer) {
  if (answer.order != starting_order(plan.graph)) return;
  answer.order = (*find_method("lpmf"))(plan, *request.settings).order;
  answer.peak = estimate_peak(plan, answer.order);
}

void break_ties_by_name(const Plan& plan, const Request& /*request*/, Answer& answer) {
  Order& order = answer.order;
  for (std::size_t step = 1; step < order.size(); ++step) {
    if (!plan.needs[order[step - 1]].empty() || !plan.needs[order[step]].empty()) continue;
    if (plan.graph.name(order[step]) < plan.graph.name(order[step - 1])) std::swap(order[step], order[step - 1]);
  }
  answer.peak = estimate_peak(plan, order);
}

void shorten_windows(const Plan& plan, const Request& request, Answer& answer) {
  const Timeline timeline =
      estimate_timeline(plan, request.order != nullptr ? *request.order : starting_order(plan.graph));
  std::vector<Bytes> peaks;
  for (const Window window : request.windows)
    peaks.push_back(window_peak(timeline, {window.first, std::max(window.first + 1, window.last) - 1}));
  answer.estimates.back().windows = peaks;
}

void throw_on_shared_wait(const Plan& plan, const Request& /*request*/, Answer& /*answer*/) {
  for (const NodeId node : plan.graph.nodes()) {
    const auto collectives =
        std::ranges::count_if(plan.needs[node], [&](NodeId n) { return is_collective(plan.kind(n)); });
    if (plan.kind(node) == Kind::kWait && collectives > 1)
      throw std::logic_error("expected one collective for each wait");
  }
}

constexpr PlantedFault<Injection> fault(std::string_view name, std::string_view method, std::string_view check,
                                        std::string_view summary, void (*edit)(const Plan&, const Request&, Answer&)) {
  return {name, method, check, summary, {.edit_answer = edit}};
}

constexpr std::array kFaults = {
    fault("isolated-node-lost", "dfs", "permutation", "never visits a node without edges", lose_isolated_nodes),
    fault("double-reader-repeated", "bfs", "permutation",
          "schedules a node once more if it reads two outputs of another", repeat_double_reader),
    fault("given-order-forgotten", "reorder_for_peak_memory", "budget", "never keeps the given order",
          forget_given_order),
    fault("ties-by-name", "sink_waits", "metamorphic", "breaks ties by name", break_ties_by_name),
    fault("window-one-short", kEstimateMethod, "estimate", "leaves out a window's last step", shorten_windows),
    fault("shared-wait-throws", "reorder_compute_for_overlap", "crash", "throws on a wait for two collectives",
          throw_on_shared_wait),
};

}  // namespace

std::span<const PlantedFault<Injection>> answer_faults() { return kFaults; }

}  // namespace peakfuzz::schedule
