#include "src/worker/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr int kTickMilliseconds = 100;
constexpr std::size_t kTailBytes = 2000;
constexpr std::size_t kChunkBytes = 1 << 16;
constexpr double kSecondsAfterInterrupt = 0.9;

// `streams` become standard input, output and error; -1 is /dev/null. A `group` of 0 starts a new one.
pid_t spawn(std::vector<std::string> command, std::array<int, 3> streams, pid_t group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; target < 3; ++target) {
    if (streams[target] < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, streams[target], target);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw HarnessError(text("cannot start {}: {}", display(command[0]), std::strerror(error)));
  return pid;
}

}  // namespace

void Process::Descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

Process::Process(Options options) : options_(std::move(options)) {
  try {
    start();
  } catch (...) {
    stop();
    throw;
  }
}

Process::~Process() { stop(); }

void Process::start() {
  std::signal(SIGPIPE, SIG_IGN);
  // Our end never blocks. Theirs is closed here once they have it.
  const auto connect = [](Descriptor& ours, Descriptor& theirs, bool we_write) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw HarnessError(text("cannot make a pipe: {}", std::strerror(errno)));
    ours.reset(ends[we_write ? 1 : 0]);
    theirs.reset(ends[we_write ? 0 : 1]);
    fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  };
  std::array<Descriptor, 4> theirs;
  connect(input_, theirs[0], true);
  connect(output_, theirs[1], false);
  connect(errors_, theirs[2], false);
  connect(lifeline_, theirs[3], true);
  // The keeper is a shell that waits on a pipe from us. That pipe closes however we end, even by SIGKILL, and the
  // keeper then kills the whole group.
  keeper_ = spawn({"/bin/sh", "-c", "read -r _; kill -s KILL 0"}, {theirs[3].get(), -1, -1}, 0);
  std::vector<std::string> command = options_.command;
  if (!options_.folder.empty()) {
    command.insert(command.begin(), {"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")", options_.folder});
  }
  child_ = spawn(std::move(command), {theirs[0].get(), theirs[1].get(), theirs[2].get()}, keeper_);
}

void Process::stop() {
  if (keeper_ == 0) return;
  kill(-keeper_, SIGKILL);
  if (child_ != 0) kill(child_, SIGKILL);  // It may have left the group.
  // Many large workers take seconds to die one after the other, and we are about to exit.
  if (interrupted()) return;
  if (child_ != 0) waitpid(child_, nullptr, 0);
  waitpid(keeper_, nullptr, 0);
}

void Process::send(std::string_view bytes) {
  outgoing_ += bytes;
  largest_message_ = std::max(largest_message_, bytes.size());
}

// A reply may list a move for each pair of nodes, so the limit grows with the square of the request. A node takes
// over 100 bytes there, which leaves over 300 for each pair.
std::size_t Process::longest_line() const {
  constexpr std::size_t kLeast = std::size_t{32} << 20;
  constexpr std::size_t kMost = std::size_t{512} << 20;
  const std::size_t eighth = std::min(largest_message_, kMost) / 8;
  return std::min(kLeast + eighth * eighth, kMost);
}

void Process::split_lines(std::string_view bytes) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
    std::string line;
    line.reserve(std::exchange(unended_bytes_, 0) + end);
    for (const std::string& piece : pieces_) line += piece;
    pieces_.clear();
    line += bytes.substr(0, end);
    if (line.find_first_not_of(" \t\r") != std::string::npos) lines_.push_back(std::move(line));
  }
  if (bytes.empty()) return;
  if (pieces_.empty() || pieces_.back().size() + bytes.size() > kChunkBytes) pieces_.emplace_back();
  pieces_.back() += bytes;
  unended_bytes_ += bytes.size();
}

bool Process::take_line(std::string& line) {
  if (lines_.empty()) return false;
  line = std::move(lines_.front());
  lines_.pop_front();
  return true;
}

void Process::pump(int milliseconds) {
  std::array<pollfd, 3> polled = {{{output_.get(), POLLIN, 0},
                                   {errors_.get(), POLLIN, 0},
                                   {sent_ < outgoing_.size() ? input_.get() : -1, POLLOUT, 0}}};
  if (poll(polled.data(), polled.size(), milliseconds) <= 0) return;
  if (polled[2].revents != 0) {
    const ssize_t count = write(input_.get(), outgoing_.data() + sent_, outgoing_.size() - sent_);
    if (count > 0) sent_ += count;
    if (sent_ == outgoing_.size() || (count < 0 && errno == EPIPE)) {
      outgoing_.clear();
      sent_ = 0;
    }
  }
  std::array<char, kChunkBytes> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const auto drain = [&](Descriptor& from, const pollfd& state) {
    const ssize_t count = state.revents != 0 ? read(from.get(), chunk.data(), chunk.size()) : -1;
    if (count == 0) from.reset(-1);
    return std::string_view(chunk.data(), count > 0 ? count : 0);
  };
  split_lines(drain(output_, polled[0]));
  const std::string_view said = drain(errors_, polled[1]);
  if (options_.verbose && !said.empty()) std::fwrite(said.data(), 1, said.size(), stderr);
  stderr_tail_ += said;
  if (stderr_tail_.size() > kTailBytes) stderr_tail_.erase(0, stderr_tail_.size() - kTailBytes);
}

bool Process::has_exited() {
  int status = 0;
  if (child_ != 0 && waitpid(child_, &status, WNOHANG) == child_) {
    child_ = 0;
    if (WIFEXITED(status)) exit_code_ = WEXITSTATUS(status);
    ending_ = WIFSIGNALED(status) ? text("was killed by signal {}", WTERMSIG(status))
                                  : text("exited with code {}", WEXITSTATUS(status));
  }
  return child_ == 0;
}

std::string Process::describe(Event event) const {
  if (event == Event::kEndlessLine) return text("printed a line of over {} MiB", longest_line() >> 20);
  return event == Event::kEnded ? ending_ : event == Event::kOutOfMemory ? "passed --worker-memory" : "timed out";
}

// A limit on address space would break workers that reserve far more than they use, such as CUDA and the JVM.
std::int64_t Process::resident_bytes() const {
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(opendir("/proc"), closedir);
  std::int64_t pages = 0;
  while (const dirent* entry = processes != nullptr ? readdir(processes.get()) : nullptr) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (pid <= 0 || getpgid(pid) != keeper_) continue;
    Descriptor statm;
    statm.reset(open(text("/proc/{}/statm", pid).c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 128> fields{};
    if (statm.get() < 0 || read(statm.get(), fields.data(), fields.size() - 1) <= 0) continue;
    if (const char* second = std::strchr(fields.data(), ' ')) pages += std::strtoll(second, nullptr, 10);
  }
  return pages * sysconf(_SC_PAGESIZE);
}

Process::Event Process::receive(std::string& line, double seconds, bool interruptible) {
  const double deadline = now_seconds() + seconds;
  while (!take_line(line)) {
    if (interruptible) stop_waiting_if_due();
    if (seconds_since_interrupt() > kSecondsAfterInterrupt) throw Interrupted();
    if (unended_bytes_ > longest_line()) return Event::kEndlessLine;
    const double now = now_seconds();
    const bool inspect = now > next_inspection_;
    if (inspect) next_inspection_ = now + kTickMilliseconds * 1e-3;
    if ((inspect || output_.get() < 0) && has_exited()) {
      // The process has exited, but its last output may still be in the pipes.
      pump(0);
      return take_line(line) ? Event::kLine : Event::kEnded;
    }
    if (inspect && options_.memory_bytes > 0 && resident_bytes() > options_.memory_bytes) return Event::kOutOfMemory;
    if (now > deadline) {
      // Read once more before giving up, because it may be this process that was stalled, and not the worker.
      pump(0);
      return take_line(line) ? Event::kLine : Event::kTimeout;
    }
    pump(output_.get() < 0 ? 1 : kTickMilliseconds);
  }
  return Event::kLine;
}

}  // namespace peakfuzz
