// permutation, dependency, ordering and collective-order.
#include <algorithm>
#include <limits>
#include <optional>

#include "src/base/text.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/hangs.h"

namespace peakfuzz::schedule {
namespace {

using oracle::EdgeKind;

constexpr std::string_view kGuardBroken = "a value guard is broken";
constexpr std::size_t kNoStep = std::numeric_limits<std::size_t>::max();

std::string when(std::size_t move) { return move == 0 ? "" : text(" after move {}", move); }

OrderEvidence evidence_of(const Run& run, const Order& order, std::size_t move) {
  return {names_of(run.graph(), order), move == 0 ? std::nullopt : std::optional(move)};
}

bool find_steps(Run& run, const Order& order, std::size_t move, IdVector<NodeId, std::size_t>& step_of) {
  const auto fail = [&](std::string_view what, const std::string& who) {
    run.fail("permutation", text("a node is {}", what), text("{} is {}{}.", who, what, when(move)),
             make_evidence(evidence_of(run, order, move)));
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

struct EffectWords {
  std::string_view symptom;
  std::string_view why;
};

// Describes an edge that orders two side effects. Returns nothing for any other edge.
std::optional<EffectWords> effect_behind(const Node& earlier, const Node& later) {
  if (earlier.effect == Effect::kRandom && later.effect == Effect::kRandom) {
    return EffectWords{"a value guard is broken: random draws change order",
                       "both draw random numbers, so each now gets the other's"};
  }
  const auto talks = [](const Node& node) { return communicates(node.effect) || is_collective(node.kind); };
  if (!talks(earlier) || !talks(later) || !(communicates(earlier.effect) || communicates(later.effect)))
    return std::nullopt;
  // Inductor orders conditionals, and sends and receives, by separate code, so they get separate causes.
  if (earlier.effect == Effect::kConditional && later.effect == Effect::kConditional) {
    return EffectWords{kConditionalsSwapped,
                       "both are conditionals with collectives inside, and ranks that disagree on their order hang"};
  }
  const auto has_peer = [](const Node& node) {
    return node.effect == Effect::kSend || node.effect == Effect::kReceive;
  };
  if (has_peer(earlier) && has_peer(later)) {
    return EffectWords{kSendsSwapped, "both send or receive, and their peers rely on this order, so the job can hang"};
  }
  return EffectWords{kCommunicationMoved,
                     has_peer(earlier) || has_peer(later)
                         ? "one is a send or a receive, whose peer relies on this order, so the job can hang"
                         : "one is a conditional with collectives inside, and ranks that disagree on their order hang"};
}

void report_edge(Run& run, oracle::Edge edge, const Order& order, std::size_t move) {
  const Graph& graph = run.graph();
  if (edge.kind == EdgeKind::kRead && graph.is_weak(edge.later, edge.through)) edge.kind = EdgeKind::kValueGuard;
  Check check = Check("collective-order");
  std::string_view symptom = "a collective passes a wait that it is chained to";
  std::string_view why = "it is chained to that wait";
  const bool allowed = edge.kind == EdgeKind::kCollectiveOrder && run.promises.may_reorder_collectives;
  const auto effect =
      edge.kind == EdgeKind::kValueGuard ? effect_behind(graph[edge.earlier], graph[edge.later]) : std::nullopt;
  // The plain case: no effect is involved, and the edge does not look like part of the chain of collectives.
  const bool chain_like = is_communication(graph[edge.earlier].kind) && is_collective(graph[edge.later].kind);
  const bool plain_guard = edge.kind == EdgeKind::kValueGuard && !effect && !chain_like;
  if (effect) {
    check = Check("ordering");
    symptom = effect->symptom;
    why = effect->why;
  } else if (edge.kind == EdgeKind::kRead) {
    check = Check("dependency");
    symptom = "a node runs before its producer";
    why = "it reads that node's output";
  } else if (edge.kind == EdgeKind::kValueGuard) {
    check = Check("ordering");
    symptom = chain_like ? "a value guard between collectives is broken" : kGuardBroken;
    why = "an edge guards a value between them, so the program can compute a wrong result";
  } else if (edge.kind == EdgeKind::kCollectiveOrder) {
    symptom = allowed ? "collectives change order, as a setting allows" : "collectives change order";
    why = "they are chained collectives, and ranks that disagree on their order hang";
  }
  if (std::ranges::any_of(run.failures, [&](const Failure& failure) { return failure.cause.symptom == symptom; }))
    return;
  EdgeEvidence broken = {graph.name(edge.earlier), graph.name(edge.later), graph.name(edge.through)};
  if (check == Check("ordering"))
    broken.may_change_a_value = effect ? graph[edge.later].effect == Effect::kRandom : plain_guard;
  Json evidence = make_evidence(evidence_of(run, order, move), std::move(broken));
  const std::string headline =
      text("{} runs before {}{}, though {}.", run.name(edge.later), run.name(edge.earlier), when(move), why);
  Failure& failure = run.fail(check, std::string(symptom), headline, std::move(evidence));
  failure.hazard = allowed;
  // It gets no other condition, so that a method which ignores every such edge has one cause for them all.
  if (effect) failure.cause.conditions = {"after edge"};
  // A method that is known to ignore all guards is bound to ignore these too.
  if (check == Check("ordering") && !plain_guard) {
    failure.root = Cause{failure.cause.method, failure.cause.check, std::string(kGuardBroken), {}};
  }
}

}  // namespace

std::optional<Failure> why_order_cannot_run(const Request& request, const Answer& answer) {
  Truth truth(*request.graph);
  CheckCounts uncounted;
  Run run = {truth, request, answer, {}, uncounted, {}};
  return check_order(run, answer.order, 0) ? std::nullopt : std::optional(run.failures.front());
}

bool check_fusion(Run& run) {
  if (run.answer.fused.empty()) return true;
  const Order& order = run.answer.order;
  IdVector<NodeId, std::size_t> kernel_of(order.size(), kNoStep);
  for (const Window window : run.answer.fused) {
    for (const NodeId node : std::span(order).subspan(window.first, window.size())) kernel_of[node] = window.first;
  }
  const auto inside = std::ranges::find_if(run.truth.edges, [&](const oracle::Edge& edge) {
    return kernel_of[edge.earlier] != kNoStep && kernel_of[edge.earlier] == kernel_of[edge.later];
  });
  if (inside == run.truth.edges.end()) return true;
  run.fail(
      "dependency", "a node is fused with one that it needs",
      text("{} runs in one kernel with {}, which it must follow.", run.name(inside->later), run.name(inside->earlier)),
      make_evidence(evidence_of(run, order, 0),
                    EdgeEvidence{run.graph().name(inside->earlier), run.graph().name(inside->later)}));
  return false;
}

bool check_order(Run& run, const Order& order, std::size_t move) {
  thread_local IdVector<NodeId, std::size_t> step_of;
  run.applied("permutation");
  if (!find_steps(run, order, move, step_of)) return false;

  std::array<const oracle::Edge*, 4> broken{};
  std::array<bool, 4> present{};
  for (const oracle::Edge& edge : run.truth.edges) {
    present[index_of(edge.kind)] = true;
    if (step_of[edge.earlier] > step_of[edge.later] && broken[index_of(edge.kind)] == nullptr)
      broken[index_of(edge.kind)] = &edge;
  }
  if (present[index_of(EdgeKind::kRead)]) run.applied("dependency");
  if (const oracle::Edge* read = broken[index_of(EdgeKind::kRead)]) {
    report_edge(run, *read, order, move);
    return false;
  }
  if (present[index_of(EdgeKind::kValueGuard)]) run.applied("ordering");
  if (const oracle::Edge* guard = broken[index_of(EdgeKind::kValueGuard)]) report_edge(run, *guard, order, move);
  if (move != 0) return true;

  if (present[index_of(EdgeKind::kCollectiveOrder)] || present[index_of(EdgeKind::kWaitOrder)])
    run.applied("collective-order");
  if (const oracle::Edge* chain = broken[index_of(EdgeKind::kCollectiveOrder)]) {
    report_edge(run, *chain, order, move);
  } else if (const oracle::Edge* wait = broken[index_of(EdgeKind::kWaitOrder)];
             wait != nullptr && !run.promises.may_pass_waits) {
    report_edge(run, *wait, order, move);
  }
  return true;
}

}  // namespace peakfuzz::schedule
