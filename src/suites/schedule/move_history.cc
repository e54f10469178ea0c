#include "src/suites/schedule/move_history.h"

#include <algorithm>
#include <array>
#include <span>

#include "src/base/clock.h"
#include "src/suites/schedule/checks/move_replay.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kMostNodes = 100;
constexpr std::size_t kMovesBefore = 40;
constexpr std::size_t kMovesAfter = 10;
constexpr std::array kChecksOnMoves = {Check("dependency"), Check("ordering"),   Check("collective-order"),
                                       Check("drift"),      Check("prediction"), Check("budget")};

MoveHistory::Move describe(const Graph& graph, const MoveReplay& replay) {
  const MoveLog::Move& move = replay.move();
  MoveHistory::Move entry = {.move = replay.number(),
                             .taken = move.taken,
                             .order = names_of(graph, replay.after()),
                             .window = replay.window().transform(range_of),
                             .predicted = move.predicted};
  if (replay.candidate() != kNoNode) entry.candidate = graph.name(replay.candidate());
  if (move.taken && move.tracked) entry.timeline = figures_of(replay.tracked());
  return entry;
}

}  // namespace

std::optional<MoveHistory> move_history(Target& target, const Request& request, const Failure& failure) {
  const Graph& graph = *request.graph;
  if (graph.node_count() > kMostNodes || interrupted()) return {};
  if (!std::ranges::contains(kChecksOnMoves, failure.cause.check, &Check::name)) return {};
  Answer answer;
  const Request plain = {.graph = request.graph, .settings = request.settings, .method = request.method};
  target.run(std::span(&plain, 1), std::span(&answer, 1), false);
  if (answer.error || answer.moves.size() == 0) return {};

  const std::size_t focus = evidence_as<OrderEvidence>(failure).value().move.value_or(answer.moves.size());
  const Order start = starting_order(graph);
  Truth truth(graph);
  MoveHistory history = {answer.moves.size()};
  if (!answer.start.empty()) history.start = figures_of(answer.start);
  for (MoveReplay replay(truth, answer); replay.next() && replay.number() <= focus + kMovesAfter;) {
    if (!std::ranges::is_permutation(replay.after(), start)) {
      if (replay.move().taken) break;
    } else if (replay.number() + kMovesBefore >= focus) {
      history.moves.push_back(describe(graph, replay));
    }
  }
  return history;
}

}  // namespace peakfuzz::schedule
