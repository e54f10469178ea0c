#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/script.h"
#include "src/suites/schedule/intake/capture_folder.h"

namespace peakfuzz {
namespace {

namespace intake = schedule::intake;

constexpr std::size_t kMostListed = 40;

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
  return text(
      "peakfuzz: captured {} of {} on PyTorch {}:\n{}Next: peakfuzz check {}\nTo compare values with eager mode, run "
      "the command under `peakfuzz diagnose`.\n",
      counted(made.size(), "graph"), counted(ranks.size(), "rank"), display(made.front().torch), table(rows),
      shell_word(out));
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
  const int status = run_script(command, {.capture = out, .save_compile = save_compile}, line.output.json);
  const int exit_code = exit_code_of(status);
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
