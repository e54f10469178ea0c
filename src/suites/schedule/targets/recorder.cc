#include "src/suites/schedule/targets/recorder.h"

#include <algorithm>
#include <span>

namespace peakfuzz::schedule {

void Recorder::start(const Plan& plan) {
  ForwardingTracker::start(plan);
  recorded_ = timeline();
  answer_.start = timeline();
}

const Preview& Recorder::preview(Move move) {
  flush();
  candidate_ = order()[move.candidate_step()];
  pending_ = &ForwardingTracker::preview(move);
  return *pending_;
}

void Recorder::commit(const Preview& preview) {
  pending_ = nullptr;
  ForwardingTracker::commit(preview);
  const Timeline& now = timeline();
  Window changed = preview.move.window;
  const Window written = tracked().take_written().value_or(changed);
  for (std::size_t step = written.first; step <= written.last; ++step) {
    if (now[step] == recorded_[step]) continue;
    recorded_[step] = now[step];
    changed = {std::min(changed.first, step), std::max(changed.last, step)};
  }
  answer_.moves.add({.from = changed.first,
                     .order = std::span(order()).subspan(changed.first, changed.size()),
                     .timeline = std::span(now).subspan(changed.first, changed.size()),
                     .predicted = preview.peak,
                     .candidate = candidate_});
}

void Recorder::flush() {
  if (pending_ == nullptr) return;
  answer_.moves.add({.from = pending_->move.window.first,
                     .order = pending_->order,
                     .taken = false,
                     .predicted = pending_->peak,
                     .candidate = candidate_});
  pending_ = nullptr;
}

}  // namespace peakfuzz::schedule
