#include "src/base/clock.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace peakfuzz {
namespace {

std::atomic<bool> stop_requested;
std::atomic<double> requested_at;

void on_interrupt(int signal) {
  // `timeout` and `bazel run` deliver one request twice: to the process, and to its group.
  constexpr double kEchoSeconds = 0.5;
  if (!stop_requested) {
    requested_at = now_seconds();
    stop_requested = true;
  } else if (now_seconds() - requested_at > kEchoSeconds) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

double now_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void catch_interrupts() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

bool interrupted() { return stop_requested; }

}  // namespace peakfuzz
