#include "src/base/clock.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <limits>

namespace peakfuzz {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

std::atomic<bool> caught;
std::atomic<bool> stop_requested;
std::atomic<double> requested_at = kNever;

constinit thread_local double work_deadline = kNever;
constinit thread_local double wait_deadline = kNever;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void on_interrupt(int signal) {
  // `timeout` and `bazel run` deliver one request twice: to the process, and to its group.
  constexpr double kEchoSeconds = 0.5;
  if (!stop_requested) {
    requested_at = now_seconds();
    stop_requested = true;
  } else if (seconds_since_interrupt() > kEchoSeconds) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void stop_at(double deadline) {
  // The coarse clock is the same one, a few milliseconds behind and several times quicker to read.
  if (stop_requested || (deadline != kNever && seconds_on(CLOCK_MONOTONIC_COARSE) > deadline)) throw Interrupted();
}

}  // namespace

double now_seconds() { return seconds_on(CLOCK_MONOTONIC); }

void listen_for_interrupts() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

void catch_interrupts() {
  caught = true;
  listen_for_interrupts();
}

bool interrupts_are_caught() { return caught; }

bool interrupted() { return stop_requested; }

double seconds_since_interrupt() { return now_seconds() - requested_at; }

TimeLimit::TimeLimit(double seconds, Cuts cuts) : outer_work_(work_deadline), outer_wait_(wait_deadline) {
  const double deadline = seconds == kNever ? kNever : now_seconds() + seconds;
  work_deadline = std::min(work_deadline, deadline);
  if (cuts == Cuts::kWaitsToo) wait_deadline = std::min(wait_deadline, deadline);
}

TimeLimit::~TimeLimit() {
  work_deadline = outer_work_;
  wait_deadline = outer_wait_;
}

void stop_if_due() { stop_at(work_deadline); }

void stop_waiting_if_due() { stop_at(wait_deadline); }

}  // namespace peakfuzz
