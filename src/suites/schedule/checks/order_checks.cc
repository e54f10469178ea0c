// permutation, dependency, ordering and collective-order.
#include <algorithm>
#include <limits>

#include "src/base/text.h"
#include "src/graph/graph_file.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz {
namespace {

using oracle::Bond;

constexpr std::string_view kGuardBroken = "a value guard is broken";
constexpr std::size_t kNoStep = std::numeric_limits<std::size_t>::max();

std::string when(std::size_t move) { return move == 0 ? "" : text(" after move {}", move); }

Json evidence_of(const Run& run, const Order& order, std::size_t move) {
  Json evidence = Json::object({{"order", order_json(run.graph(), order)}});
  if (move != 0) evidence.set("move", move);
  return evidence;
}

bool find_steps(Run& run, const Order& order, std::size_t move, IdVector<NodeId, std::size_t>& step_of) {
  const auto fail = [&](std::string_view what, const std::string& who) {
    run.fail(Check::kPermutation, text("a node is {}", what), text("{} is {}{}.", who, what, when(move)),
             evidence_of(run, order, move));
    return false;
  };
  step_of.assign(run.graph().node_count(), kNoStep);
  for (std::size_t step = 0; step < order.size(); ++step) {
    if (index_of(order[step]) >= step_of.size()) return fail("unknown", text("The node in step {}", step));
    if (step_of[order[step]] != kNoStep) return fail("repeated", run.name(order[step]));
    step_of[order[step]] = step;
  }
  if (order.size() == step_of.size()) return true;
  return fail("lost", run.name(static_cast<NodeId>(std::ranges::find(step_of, kNoStep) - step_of.begin())));
}

void report_edge(Run& run, const oracle::Edge& edge, const Order& order, std::size_t move) {
  const Graph& graph = run.graph();
  Check check = Check::kCollectiveOrder;
  std::string_view symptom = "a collective passes a wait that it is chained to";
  std::string_view why = "it is chained to that wait";
  const bool allowed = edge.bond == Bond::kCollectiveOrder && run.promises.may_reorder_collectives;
  if (edge.bond == Bond::kRead) {
    check = Check::kDependency;
    symptom = "a node runs before its producer";
    why = "it reads that node's output";
  } else if (edge.bond == Bond::kValueGuard) {
    check = Check::kOrdering;
    const bool chain_like = is_communication(graph[edge.earlier].kind) && is_collective(graph[edge.later].kind);
    symptom = chain_like ? "a value guard between collectives is broken" : kGuardBroken;
    why = "an `after` edge guards a value between them, so the program can compute a wrong result";
  } else if (edge.bond == Bond::kCollectiveOrder) {
    symptom = allowed ? "collectives change order, as a setting allows" : "collectives change order";
    why = "they are chained collectives, and ranks that disagree on their order hang";
  }
  if (std::ranges::any_of(run.failures, [&](const Failure& failure) { return failure.cause.symptom == symptom; }))
    return;
  Json evidence = evidence_of(run, order, move);
  evidence.set("earlier", graph.name(edge.earlier))
      .set("later", graph.name(edge.later))
      .set("buffer", graph.name(edge.through));
  const std::string headline =
      text("{} runs before {}{}, though {}.", run.name(edge.later), run.name(edge.earlier), when(move), why);
  Failure& failure = run.fail(check, std::string(symptom), headline, std::move(evidence));
  failure.hazard = allowed;
  // A method that is known to ignore all guards is bound to ignore these too.
  if (check == Check::kOrdering && symptom != kGuardBroken) {
    failure.root = Cause{failure.cause.method, failure.cause.check, std::string(kGuardBroken), {}};
  }
}

}  // namespace

bool check_order(Run& run, const Order& order, std::size_t move) {
  thread_local IdVector<NodeId, std::size_t> step_of;
  run.applied(Check::kPermutation);
  if (!find_steps(run, order, move, step_of)) return false;

  std::array<const oracle::Edge*, 4> broken{};
  std::array<bool, 4> present{};
  for (const oracle::Edge& edge : run.truth.edges) {
    present[index_of(edge.bond)] = true;
    if (step_of[edge.earlier] > step_of[edge.later] && broken[index_of(edge.bond)] == nullptr)
      broken[index_of(edge.bond)] = &edge;
  }
  if (present[index_of(Bond::kRead)]) run.applied(Check::kDependency);
  if (const oracle::Edge* read = broken[index_of(Bond::kRead)]) {
    report_edge(run, *read, order, move);
    return false;
  }
  if (present[index_of(Bond::kValueGuard)]) run.applied(Check::kOrdering);
  if (const oracle::Edge* guard = broken[index_of(Bond::kValueGuard)]) report_edge(run, *guard, order, move);
  if (move != 0) return true;

  if (present[index_of(Bond::kCollectiveOrder)] || present[index_of(Bond::kWaitOrder)])
    run.applied(Check::kCollectiveOrder);
  if (const oracle::Edge* chain = broken[index_of(Bond::kCollectiveOrder)]) {
    report_edge(run, *chain, order, move);
  } else if (const oracle::Edge* wait = broken[index_of(Bond::kWaitOrder)];
             wait != nullptr && !run.promises.may_pass_waits) {
    report_edge(run, *wait, order, move);
  }
  return true;
}

}  // namespace peakfuzz
