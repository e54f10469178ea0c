#include "src/workflows/check.h"

#include <algorithm>

#include "src/cli/commands.h"
#include "src/engine/finding_folder.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

// A suite's flag for captures may come without its number. The parser would then take the folder after it for that.
void take_bare_flags(std::vector<std::string>& words, SuiteOptions& options) {
  for (const SuiteKind* suite : suites()) {
    const std::string name(tools_of(suite->name).capture_flag());
    const auto end = std::ranges::find(words, "--");
    const auto flag = std::ranges::find(words.begin(), end, name);
    if (name.empty() || flag == end) continue;
    if (flag + 1 != end && flag[1].find_first_not_of("0123456789") == std::string::npos) continue;
    options.flags[name] = "";
    words.erase(flag);
  }
}

ExitCode run(CommandLine& line) {
  CheckOptions options;
  take_bare_flags(line.words(), options.test.suite);
  line.many("CASE", options.paths, "", "Case files, findings, archives, or folders of them, such as a capture");
  line.methods(options.test.suite).jobs(options.jobs).run_folder(options.files.out).known(options.files);
  line.ci_files().judging(options.test).parse();
  for (std::string& path : options.paths) path = resolve_finding(path);
  return line.output.finish(check(options, console()));
}

}  // namespace

const Command kCheckCommand = {"check", "Run every check on stored cases", run,
                               "check model.json.gz\n"
                               "check corpus/known/cases --target torch"};

}  // namespace peakfuzz
