#include "src/suites/schedule/move_history.h"

#include <algorithm>
#include <array>
#include <span>

#include "src/base/clock.h"
#include "src/base/field.h"
#include "src/suites/schedule/checks/move_replay.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/graph_file.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kMostNodes = 100;
constexpr std::size_t kMovesBefore = 40;
constexpr std::size_t kMovesAfter = 10;
constexpr std::array kChecksOnMoves = {Check("dependency"), Check("ordering"),   Check("collective-order"),
                                       Check("drift"),      Check("prediction"), Check("budget")};

Json move_json(const Graph& graph, const MoveReplay& replay) {
  const MoveLog::Move& move = replay.move();
  Json json =
      Json::object({{"move", replay.number()}, {"taken", move.taken}, {"order", order_json(graph, replay.after())}});
  if (replay.candidate() != kNoNode) json.set("candidate", graph.name(replay.candidate()));
  if (const auto& window = replay.window()) json.set("window", Json::array({window->first, window->last}));
  if (move.taken && move.tracked) json.set("timeline", timeline_json(replay.tracked()));
  if (move.predicted) json.set("predicted", *move.predicted);
  return json;
}

}  // namespace

Json move_history(Target& target, const Request& request, const Failure& failure) {
  const Graph& graph = *request.graph;
  if (graph.node_count() > kMostNodes || interrupted()) return {};
  if (!std::ranges::contains(kChecksOnMoves, failure.cause.check, &Check::name)) return {};
  Answer answer;
  const Request plain = {.graph = request.graph, .settings = request.settings, .method = request.method};
  target.run(std::span(&plain, 1), std::span(&answer, 1), false);
  if (answer.error || answer.moves.size() == 0) return {};

  const auto failing = Field(failure.evidence, "the evidence").find("move");
  const std::size_t focus = failing ? failing->natural() : answer.moves.size();
  const Order start = starting_order(graph);
  Truth truth(graph);
  Json moves = Json::array();
  for (MoveReplay replay(truth, answer); replay.next() && replay.number() <= focus + kMovesAfter;) {
    if (!std::ranges::is_permutation(replay.after(), start)) {
      if (replay.move().taken) break;
    } else if (replay.number() + kMovesBefore >= focus) {
      moves.push(move_json(graph, replay));
    }
  }
  Json history = Json::object({{"total", answer.moves.size()}, {"moves", moves}});
  return answer.start.empty() ? history : history.set("start", timeline_json(answer.start));
}

}  // namespace peakfuzz::schedule
