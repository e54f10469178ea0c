#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/base/json.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule {

// The conditions of a move.
inline constexpr std::string_view kInputsAtFirstStep = "first step moves with inputs live";
inline constexpr std::string_view kLargeGroup = "group of several nodes";
inline constexpr std::string_view kLastUserChanges = "last user changes";
inline constexpr std::string_view kMovedBefore = "group has moved before";
inline constexpr std::string_view kLastUserChangedEarlier = "last user changed earlier";

// Steps through a target's moves, and keeps the whole order and the whole tracked timeline that they amount to.
class MoveReplay {
 public:
  MoveReplay(Truth& truth, const Answer& answer);

  // Goes to the next move. False at the end. The move before must have given a permutation. Throws
  // Interrupted.
  bool next();

  std::size_t number() const { return number_; }  // From 1.
  const MoveLog::Move& move() const { return move_; }
  const Order& before() const { return before_; }
  const Order& after() const { return after_; }  // For a declined move, what would have been.
  const Timeline& tracked() const { return tracked_; }
  // From the first step that the move changes to the last. None if it changes nothing.
  const std::optional<Window>& window() const { return window_; }

  // The rest needs after() to be a permutation.

  // None unless the move takes a group past one node.
  NodeId candidate() const;
  // The nodes of the window, without the candidate.
  Order group() const;
  // What is special about this move, and about the moves before it.
  std::vector<std::string> conditions() const;
  // The evidence of a failure at this move, with the part that the failing check adds.
  template <class Part>
  Json evidence(Part part) const {
    return make_evidence(OrderEvidence{names_of(truth_.graph, after_), number_}, move_evidence(), timelines(),
                         std::move(part));
  }

 private:
  MoveEvidence move_evidence() const;
  TimelineEvidence timelines() const;
  bool window_uses(BufferId buffer) const;

  Truth& truth_;
  const Answer& answer_;
  std::size_t number_ = 0;
  MoveLog::Move move_;
  Order before_;
  Order after_;
  Timeline tracked_;
  bool outdated_ = false;
  std::optional<Window> window_;
};

}  // namespace peakfuzz::schedule
