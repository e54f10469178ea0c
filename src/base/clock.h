// The clock, and the two things that cut work short: an interrupt, and a time limit.
#pragma once

#include <cstdint>

namespace peakfuzz {

// Seconds on a clock that never goes back.
double now_seconds();

// Makes SIGINT and SIGTERM set interrupted(). A second one ends the process.
void listen_for_interrupts();
// The same, for a caller that then ends by itself, and has work to save on the way.
void catch_interrupts();
bool interrupts_are_caught();
bool interrupted();
// Negative before an interrupt.
double seconds_since_interrupt();

// Thrown out of work that an interrupt or a time limit cut short.
struct Interrupted {};

// Limits this thread's work while it lives. Its owner catches Interrupted. An outer limit still holds.
class TimeLimit {
 public:
  // A worker whose answer is not awaited stays busy, so only a caller that is done with it may cut waits short.
  enum class Cuts : std::uint8_t { kOwnWork, kWaitsToo };

  explicit TimeLimit(double seconds, Cuts cuts = Cuts::kOwnWork);
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit();

 private:
  double outer_work_;
  double outer_wait_;
};

// Throws Interrupted after an interrupt, or past a time limit. It takes nanoseconds. A loop that can take more than
// linear time calls it, so that the run can still save its work. The rest is left to the watchdog in src/cli.
void stop_if_due();
// The same, in a wait for another process.
void stop_waiting_if_due();

}  // namespace peakfuzz
