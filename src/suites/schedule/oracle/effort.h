#pragma once

#include <algorithm>
#include <cstdint>

#include "src/base/clock.h"

namespace peakfuzz::schedule::oracle {

// Counts work against the limits of a whole search, and of the turn that one strategy has in it. Turns are measured in
// work alone, so the clock decides only where a search ends, never which way it goes.
class Effort {
 public:
  Effort(double seconds, std::uint64_t steps) : deadline_(now_seconds() + seconds), most_(steps), turn_end_(steps) {}

  void start_turn(std::uint64_t steps) { turn_end_ = exhausted() ? 0 : spent_ + std::min(steps, most_ - spent_); }

  // Returns whether the turn goes on.
  bool spend(std::uint64_t steps) {
    spent_ += steps;
    if (spent_ >= next_look_) {
      next_look_ = spent_ + kStepsBetweenLooks;
      if (interrupted() || now_seconds() >= deadline_) most_ = turn_end_ = 0;
    }
    return !turn_over();
  }

  bool turn_over() const { return spent_ >= turn_end_; }
  bool exhausted() const { return spent_ >= most_; }

 private:
  static constexpr std::uint64_t kStepsBetweenLooks = 1 << 14;

  double deadline_;
  std::uint64_t most_;
  std::uint64_t turn_end_;
  std::uint64_t spent_ = 0;
  std::uint64_t next_look_ = 0;
};

}  // namespace peakfuzz::schedule::oracle
