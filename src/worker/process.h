#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace peakfuzz {

// A child that talks in lines. It runs in a process group of its own, which dies with this object, or with this process
// however that ends.
class Process {
 public:
  struct Options {
    std::vector<std::string> command;
    std::string folder;  // Empty means here.
    std::int64_t memory_bytes = 0;
    bool verbose = false;  // Passes its standard error on.
  };
  enum class Event : std::uint8_t { kLine, kEnded, kTimeout, kOutOfMemory, kEndlessLine };

  // Throws HarnessError if the command can't start.
  explicit Process(Options options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Queues the bytes. They are written while receive() waits, so that neither side can block the other.
  void send(std::string_view bytes);
  // Waits for a line that is not blank. Throws Interrupted when the user asks to stop, or at a time limit that cuts
  // waits. A wait that is not `interruptible` ignores such a limit, and goes on for a moment after an interrupt.
  Event receive(std::string& line, double seconds, bool interruptible);

  // After kEnded: how, such as "was killed by signal 11".
  const std::string& ending() const { return ending_; }
  // After kEnded, unless a signal killed it.
  std::optional<int> exit_code() const { return exit_code_; }
  // What kept receive() from giving a line, such as "timed out".
  std::string describe(Event event) const;
  const std::string& stderr_tail() const { return stderr_tail_; }

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { reset(-1); }
    int get() const { return number_; }
    void reset(int number);

   private:
    int number_ = -1;
  };

  void start();
  void stop();
  bool take_line(std::string& line);
  void split_lines(std::string_view bytes);
  std::size_t longest_line() const;
  void pump(int milliseconds);
  bool has_exited();
  std::int64_t resident_bytes() const;

  Options options_;
  pid_t keeper_ = 0;  // Leads the group.
  pid_t child_ = 0;
  Descriptor lifeline_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string outgoing_;
  std::size_t sent_ = 0;
  std::size_t largest_message_ = 0;  // That was sent.
  std::deque<std::string> lines_;
  // The line that has not ended yet. One string would need twice the memory each time that it grew.
  std::vector<std::string> pieces_;
  std::size_t unended_bytes_ = 0;
  std::string stderr_tail_;
  std::string ending_;
  std::optional<int> exit_code_;
  double next_inspection_ = 0;
};

}  // namespace peakfuzz
