#include "src/workflows/fix.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/near_miss.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/cli/commands.h"

namespace peakfuzz {
namespace {

std::vector<const Bug*> bugs_named(const std::vector<std::string>& names) {
  std::vector<const Bug*> chosen;
  for (const std::string& name : names) {
    if (find_bug(name) != nullptr) continue;
    const auto meant = std::ranges::find_if(bugs(), [&](const Bug& bug) { return is_near_miss(name, bug.name); });
    throw InputError(text("no bug is named {}; {}", quoted(name),
                          meant != bugs().end() ? text("did you mean {}?", meant->name) : "see `peakfuzz list bugs`"));
  }
  for (const Bug& bug : bugs()) {
    if (names.empty() ? !bug.fix.empty() : std::ranges::contains(names, bug.name)) chosen.push_back(&bug);
  }
  return chosen;
}

// The bugs that an earlier module at that path mends. Throws InputError if the file is something else.
std::vector<std::string> bugs_of_module(const std::string& path) {
  const std::string content = is_stream(path) || !path_exists(path) ? "" : read_bytes(path);
  if (!content.empty() && !content.starts_with(kFixModuleMark))
    throw InputError(text("-o: {} is no module of fixes, and must not be replaced", display(path)));
  std::vector<std::string> names;
  for (const Bug& bug : bugs()) {
    if (content.contains(text("\n#   {}: ", bug.name))) names.push_back(bug.name);
  }
  return names;
}

ExitCode run(CommandLine& line) {
  std::vector<std::string> names;
  TargetChoice target;
  std::string output;
  bool as_diff = false;
  line.many("[BUG]", names, "", "The names of `list bugs` (default: all that have a fix)");
  line.one("--python", target.python, "PATH", "The interpreter that has torch (default: a wheel's own, or python3)");
  line.report_file("-o,--output", output,
                   "Write a module that applies them when it is imported; it keeps the fixes that it has");
  line.flag("--diff", as_diff, "Print a diff for the install instead").parse();
  if (as_diff == !output.empty())
    throw InputError("fix needs either -o FILE.py or --diff, which prints to standard output");
  std::vector<std::string> wanted = as_diff ? std::vector<std::string>() : bugs_of_module(output);
  wanted.append_range(names);

  const BugTrials result = try_bugs(bugs_named(names.empty() ? names : wanted), target,
                                    as_diff ? Trying::kFixesForDiff : Trying::kFixes, console());
  const std::vector<const Bug*> mended = result.mended();
  Json fixed = Json::array();
  Json left_out = Json::array();
  std::vector<std::vector<std::string>> rows;
  std::string gaps;
  bool fails = mended.empty();
  for (const auto& [bug, shows, obstacle] : result.trials) {
    if (obstacle.empty()) {
      fixed.push(bug->name);
      rows.push_back({bug->name, bug->title});
      continue;
    }
    left_out.push(Json::object({{"name", bug->name}, {"shows", shows}, {"why", obstacle}}));
    gaps += text("Left out {}: {}.\n", bug->name, obstacle);
    fails = fails || (shows && std::ranges::contains(names, bug->name));
  }
  std::string readable = text("{} for {}{}\n{}{}", mended.size() == 1 ? "1 fix" : text("{} fixes", mended.size()),
                              result.target, rows.empty() ? "." : ":", rows.empty() ? "" : table(rows), gaps);
  if (!as_diff && !mended.empty()) {
    write_file(output, fix_module(mended, result.target));
    if (!is_stream(output))
      readable += text("\nImport {} before you compile, or give it to `fuzz` as a --patch.\n", display(output));
  }
  Json json = Json::object({{"target", result.target}, {"fixed", fixed}, {"left_out", left_out}});
  if (as_diff && !line.output.json) print(result.diff);
  line.output.stdout_is_taken = line.output.stdout_is_taken || as_diff;
  line.output.show(as_diff ? json.set("diff", result.diff) : json, readable);
  if (!result.error.empty()) throw HarnessError(result.error);
  return fails ? kCouldNotRun : kClean;
}

}  // namespace

const Command kFixCommand = {"fix", "Write our fixes for PyTorch's bugs, as a module to import or as a diff", run,
                             "fix --python .venv/bin/python -o fixes.py\n"
                             "fix stale-group-peak --python .venv/bin/python --diff"};

}  // namespace peakfuzz
