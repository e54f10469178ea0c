#include "src/workflows/diff.h"

#include "src/base/text.h"
#include "src/cli/commands.h"

namespace peakfuzz {
namespace {

std::string line_of(const Finding& finding) { return finding_line(finding); }

std::string line_of(const ChangedResult& change) {
  return text("{}, {} ({})", display(change.method), counted(change.nodes, "node"), counted(change.count, "case"));
}

template <class Item>
std::string section(std::string_view title, const std::vector<Item>& items) {
  std::string out = text("\n{}:{}\n", title, items.empty() ? " nothing" : "");
  for (const Item& item : items) out += text("  {}\n    {}\n", line_of(item), display(item.path + "/report.txt"));
  return out;
}

ExitCode run(CommandLine& line) {
  DiffOptions options;
  line.campaign(options.test, options.campaign).run_folder(options.out);
  line.one("--base-target", options.base.target, "TARGET", "The target before the change (default: as --target)");
  line.one("--base-python", options.base.python, "PATH", "The interpreter before the change (default: as --python)");
  line.many("--base-patch", options.base.patches, "FILE.py", "A patch for the base (default: none)");
  line.names("--base-plant", options.base.plants, "FAULT", "A planted fault for the base (default: none)");
  line.ci_files().judging(options.test).parse();
  const Diff result = diff(options, console());
  return line.output.finish(result.report, effort_text(result.report) + section("Fixed", result.fixed) +
                                               section("Changed", result.changed) +
                                               section("New hazards", result.hazards) + section("Broke", result.broke));
}

}  // namespace

const Command kDiffCommand = {"diff", "Compare two targets on the same cases; exit 1 if the second broke something",
                              run,
                              "diff --python .venv/bin/python --patch my_change.py\n"
                              "diff --base-python old/bin/python --python new/bin/python"};

}  // namespace peakfuzz
