// Ends the process within two seconds of Ctrl-C or SIGTERM, whatever the command is doing.
//
// A command that has called catch_interrupts() gets most of that time to save its work and end by itself. Any other has
// nothing to save, and is ended at once. Files are written in one step, so they are whole either way.
#pragma once

#include <functional>
#include <thread>

namespace peakfuzz {

class Watchdog {
 public:
  // Also undoes the blocked signals and the ignored SIGCHLD that our parent may have left us. `last_words` runs on
  // another thread, while the command is still at work.
  explicit Watchdog(std::function<void()> last_words);

 private:
  std::jthread thread_;
};

// Gives SIGINT and SIGTERM back the dispositions that we inherited, for a command that passes them on to a child.
void stop_listening_for_interrupts();

// A thread that calls `tick` at each interval until it is stopped. No signal is delivered to it.
std::jthread every(double seconds, std::function<void()> tick);

}  // namespace peakfuzz
