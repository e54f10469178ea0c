#include "src/suites/schedule/oracle/optimum.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/suites/schedule/oracle/effort.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/oracle/pin_search.h"
#include "src/suites/schedule/oracle/problem.h"
#include "src/suites/schedule/oracle/step_search.h"

namespace peakfuzz::schedule::oracle {
namespace {

constexpr std::uint64_t kFirstTurn = 2048;
// These keep the searches to about 512 MiB.
constexpr std::size_t kMostNodes = 1'250'000;
constexpr std::size_t kLargestExtent = 8'000'000;

template <class Measure>
Bounds best_given(const Graph& graph, std::span<const Order> hints, Measure peak_of) {
  Bounds bounds = {.order = starting_order(graph)};
  bounds.upper = peak_of(bounds.order);
  for (const Order& hint : hints) {
    if (honours_every_edge(graph, hint)) bounds.offer(hint, peak_of(hint));
  }
  return bounds;
}

// Asks "is there an order within this limit?" for as long as the turn lasts. A limit at the lower bound prunes the
// most, and ends everything if it can be met. One just below the upper bound does if it can't.
template <class Search>
void give_turns(Search& search, std::uint64_t turn, Bounds& bounds, Effort& effort) {
  effort.start_turn(turn);
  for (Bytes reach = 0; !bounds.met() && !effort.turn_over();) {
    const Bytes gap = bounds.upper - bounds.lower;
    const Bytes limit = bounds.lower + std::min(reach, (gap - 1) / 2);
    search.decide(limit, bounds, effort);
    if (bounds.lower <= limit && bounds.upper > limit) break;
    // After each refuted limit the next one jumps further, so that the lower bound does not rise a byte at a time.
    reach = bounds.lower > limit ? 2 * (std::min(reach, gap / 4) + 1) + gap / 64 : 0;
  }
  effort.start_turn(turn);
  while (!bounds.met() && !effort.turn_over()) {
    const Bytes before = bounds.upper;
    search.decide(before - 1, bounds, effort);
    if (bounds.upper == before) break;
  }
}

// No strategy suits every graph, so each gets turns that double in length.
void narrow(const Problem& problem, Bounds& bounds, Effort& effort) {
  StepSearch forward(problem, StepSearch::From::kFirstStep);
  std::uint64_t turn = kFirstTurn + 4 * problem.extent();
  // This settles most small graphs, before the others are even set up.
  give_turns(forward, turn, bounds, effort);
  if (bounds.met() || effort.exhausted()) return;

  StepSearch backward(problem, StepSearch::From::kLastStep);
  PinSearch pins(problem);
  for (; !bounds.met() && !effort.exhausted(); turn *= 2) {
    effort.start_turn(4 * turn);
    pins.pin_each(bounds, effort);
    give_turns(backward, turn, bounds, effort);
    give_turns(pins, 4 * turn, bounds, effort);
    give_turns(forward, turn, bounds, effort);
  }
}

Optimum result_of(Bounds bounds) { return {std::move(bounds.order), bounds.upper, bounds.lower, bounds.met()}; }

}  // namespace

Optimum optimum(const Graph& graph, std::span<const Order> hints, OptimumLimits limits) {
  if (graph.node_count() == 0) return {.proved = true};
  Effort effort(limits.seconds, limits.steps);
  const std::optional<Problem> problem = Problem::of(graph);
  if (!problem) {
    Memory memory(graph);
    Bounds bounds = best_given(graph, hints, [&](const Order& order) { return memory.peak(order); });
    bounds.lower = memory.live_inputs();
    return result_of(std::move(bounds));
  }
  IdVector<NodeId, Bytes> heights;
  Bounds bounds = best_given(graph, hints, [&](const Order& order) { return problem->measure(order, heights); });
  bounds.lower = std::max(problem->start, problem->end);
  if (problem->size() <= kMostNodes && problem->extent() <= kLargestExtent) narrow(*problem, bounds, effort);
  return result_of(std::move(bounds));
}

}  // namespace peakfuzz::schedule::oracle
