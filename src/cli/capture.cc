#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <set>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/scratch.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/watchdog.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/worker/worker.h"

namespace peakfuzz {
namespace {

namespace intake = schedule::intake;

constexpr std::size_t kMostListed = 40;

// Takes the words after `--` away from the parser, which would split an argument such as [1,2] and drop an empty one.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (words.end() - dashes < 2) return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes + 1, words.end());
  words.emplace_back("COMMAND");
  return command;
}

void set_environment(bool save_compile, const std::string& out, const std::string& package) {
  if (package.contains(':')) throw HarnessError("PYTHONPATH can't hold a folder with a colon; set TMPDIR to another");
  const char* theirs = std::getenv("PYTHONPATH");
  const std::string ours = package + "/peakfuzz/_capture/startup";
  setenv("PYTHONPATH", (theirs != nullptr && *theirs != 0 ? ours + ":" + theirs : ours).c_str(), 1);
  setenv("PEAKFUZZ_CAPTURE_OUT", absolute_path(out).c_str(), 1);
  setenv("PEAKFUZZ_CAPTURE_SAVE_COMPILE", save_compile ? "1" : "0", 1);
}

// Runs the command as a shell would, with our terminal and streams, and returns its wait status.
int run_in_our_place(std::vector<std::string> command, bool keep_stdout_free) {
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
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, &attributes, words.data(), environ);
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
  return status;
}

std::string listing(const std::vector<intake::Compile>& made, const std::string& out) {
  if (made.empty()) {
    return "peakfuzz: NO GRAPH WAS CAPTURED. The command must run a model through torch.compile with the inductor "
           "backend, in a Python that reads PYTHONPATH (not under -E, -I or -S). Otherwise use `with "
           "peakfuzz.capture(DIR):` in the script.\n";
  }
  std::vector<std::vector<std::string>> rows;
  std::set<std::int64_t> ranks;
  for (const intake::Compile& compile : made) {
    ranks.insert(compile.rank);
    const std::string state = !compile.error.empty()      ? "the compile raised " + quoted(compile.error.substr(0, 100))
                              : !compile.problems.empty() ? quoted(compile.problems.front().substr(0, 100))
                              : !compile.finished         ? "the compile did not end"
                                                          : "";
    if (rows.size() < kMostListed || !state.empty())
      rows.push_back({display(compile.folder), counted(compile.collectives.size(), "collective"), state});
  }
  if (rows.size() < made.size()) rows.push_back({text("and {} more", made.size() - rows.size()), "", ""});
  return text("peakfuzz: captured {} of {} on PyTorch {}:\n{}Next: peakfuzz check {}{}\n",
              counted(made.size(), "graph"), counted(ranks.size(), "rank"), display(made.front().torch), table(rows),
              shell_word(out), ranks.size() > 1 ? " --ranks" : "");
}

void report(bool as_json, const std::string& out, const std::set<std::string>& earlier, int exit_code) {
  std::vector<intake::Compile> made;
  for (const std::string& file : is_folder(out) ? files_under(out) : std::vector<std::string>()) {
    if (file_name(file) != intake::kCompileFile || earlier.contains(file)) continue;
    if (auto compile = intake::read_compile(file)) made.push_back(std::move(*compile));
  }
  say(listing(made, out));
  if (!as_json) return;
  Json graphs = Json::array();
  for (const intake::Compile& compile : made) {
    const std::string path = compile.graph_path();
    graphs.push(Json::object({{"path", path_exists(path) ? Json(path) : Json()},
                              {"folder", compile.folder},
                              {"rank", compile.rank},
                              {"phase", compile.phase},
                              {"problems", Json::list(compile.problems)}}));
  }
  print(Json::object({{"exit_code", exit_code}, {"graphs", graphs}}).pretty());
}

[[noreturn]] void die_by(int number) {
  const rlimit no_core = {0, 0};  // Ours would overwrite the command's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
  _exit(128 + number);
}

ExitCode run(CommandLine& line) {
  std::vector<std::string> command;
  std::string out;
  bool save_compile = false;
  const std::vector<std::string> verbatim = take_command(line.words());
  line.many("COMMAND", command, "", "The command and its arguments, after --");
  line.out(out, "Gets a folder for each graph of each rank");
  line.flag("--save-compile", save_compile, "Also keep the FX graph and the generated code, for confirm").parse();
  if (!verbatim.empty()) command = verbatim;
  if (out.empty()) throw InputError("capture needs --out DIR");
  require_writable_folder(out);
  const std::vector<std::string> there = is_folder(out) ? files_under(out) : std::vector<std::string>();
  int status = 0;
  {
    const auto package = unpack_python_package();
    share_with_children(*package);
    set_environment(save_compile, out, package->path());
    status = run_in_our_place(command, line.output.json);
  }
  const int exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    report(line.output.json, out, {there.begin(), there.end()}, exit_code);
  } catch (const std::runtime_error& error) {
    say(text("peakfuzz: {}\n", error.what()));  // The exit code stays the command's.
  }
  if (WIFSIGNALED(status)) die_by(WTERMSIG(status));
  return static_cast<ExitCode>(exit_code);
}

}  // namespace

const Command kCaptureCommand = {
    "capture", "Run a script, and record each graph that Inductor schedules; exit as the script does", run,
    "capture --out graphs -- python train.py\n"
    "capture --out graphs --save-compile -- torchrun --nproc-per-node 4 train.py"};

}  // namespace peakfuzz
