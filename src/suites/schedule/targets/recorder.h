#pragma once

#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/memory/tracker.h"

namespace peakfuzz::schedule {

// Writes what a pass does with its tracker into an answer. It looks at every step that was written, and so also records
// damage outside the move's window.
class Recorder final : public ForwardingTracker {
 public:
  Recorder(Tracker& inner, Answer& answer) : ForwardingTracker(inner), answer_(answer) {}

  void start(const Plan& plan) override;
  const Preview& preview(Move move) override;
  void commit(const Preview& preview) override;
  // Records a preview that was not committed. Call it when the pass has ended.
  void flush();

 private:
  Answer& answer_;
  const Preview* pending_ = nullptr;
  NodeId candidate_ = kNoNode;
  Timeline recorded_;
};

}  // namespace peakfuzz::schedule
