#include "src/cli/script.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/scratch.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/cli/watchdog.h"
#include "src/worker/worker.h"

namespace peakfuzz {
namespace {

std::vector<std::string> environment_for(const Watching& watching, const std::string& package) {
  if (package.contains(':')) throw HarnessError("PYTHONPATH can't hold a folder with a colon; set TMPDIR to another");
  const char* theirs = std::getenv("PYTHONPATH");
  const std::string startup = package + "/peakfuzz/_capture/startup";
  const std::map<std::string, std::string> ours = {
      {"PYTHONPATH", theirs != nullptr && *theirs != 0 ? startup + ":" + theirs : startup},
      {"PEAKFUZZ_CAPTURE_OUT", absolute_path(watching.capture)},
      {"PEAKFUZZ_CAPTURE_SAVE_COMPILE", watching.save_compile ? "1" : "0"},
      {"PEAKFUZZ_DIAGNOSE_BUGS", package + "/bugs"},
      {"PEAKFUZZ_DIAGNOSE_VERDICTS", watching.verdicts}};
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!ours.contains(std::string(*entry, std::strcspn(*entry, "=")))) environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : ours) environment.push_back(text("{}={}", name, value));
  return environment;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

int run_in_our_place(std::vector<std::string> command, std::vector<std::string> environment, bool keep_stdout_free) {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) sigaddset(&awaited, number);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &awaited, &before);
  stop_listening_for_interrupts();
  hide_long_work();
  sigset_t ignored_by_us;
  sigemptyset(&ignored_by_us);
  sigaddset(&ignored_by_us, SIGXFSZ);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (keep_stdout_free) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const std::vector<char*> words = pointers_to(command);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &actions, &attributes, words.data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw HarnessError(text("cannot start {}: {}", display(command[0]), std::strerror(error)));

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t sender{};
    const int number = sigwaitinfo(&awaited, &sender);
    // A signal from the terminal goes to the whole process group, so the child already has it.
    if (number > 0 && number != SIGCHLD && sender.si_code != SI_KERNEL) kill(child, number);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status;
}

}  // namespace

std::vector<std::string> take_command(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (words.end() - dashes < 2) return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes + 1, words.end());
  words.emplace_back("COMMAND");
  return command;
}

int run_script(const std::vector<std::string>& command, const Watching& watching, bool keep_stdout_free) {
  const auto package = unpack_python_package();
  share_with_children(*package);
  return run_in_our_place(command, environment_for(watching, package->path()), keep_stdout_free);
}

int exit_code_of(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

}  // namespace peakfuzz
