#include "src/cli/watchdog.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <stop_token>
#include <utility>

#include "src/base/clock.h"
#include "src/base/scratch.h"
#include "src/cli/console.h"

namespace peakfuzz {
namespace {

constexpr double kTickSeconds = 0.02;
constexpr double kSecondsToSave = 1.4;
// Last words may block, on a full pipe for one. The kernel then needs a moment to take back a large heap.
constexpr double kSecondsForLastWords = 0.25;

struct sigaction inherited_int;
struct sigaction inherited_term;

[[noreturn]] void end_process(const std::function<void()>& last_words) {
  const std::jthread impatience = every(kSecondsForLastWords, [] { _exit(kInterrupted); });
  last_words();
  remove_scratch_before_exit();
  _exit(kInterrupted);
}

}  // namespace

Watchdog::Watchdog(std::function<void()> last_words) {
  // With SIGCHLD ignored, the kernel discards the exit status of our children.
  std::signal(SIGCHLD, SIG_DFL);
  sigaction(SIGINT, nullptr, &inherited_int);
  sigaction(SIGTERM, nullptr, &inherited_term);
  listen_for_interrupts();
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  thread_ = every(kTickSeconds, [last_words = std::move(last_words)] {
    if (seconds_since_interrupt() >= (interrupts_are_caught() ? kSecondsToSave : 0)) end_process(last_words);
  });
}

void stop_listening_for_interrupts() {
  sigaction(SIGINT, &inherited_int, nullptr);
  sigaction(SIGTERM, &inherited_term, nullptr);
}

std::jthread every(double seconds, std::function<void()> tick) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // A new thread starts with the mask of this one.
  std::jthread thread([seconds, tick = std::move(tick)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, std::chrono::duration<double>(seconds), [&] { return stop.stop_requested(); }))
      tick();
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace peakfuzz
