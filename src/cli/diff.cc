#include "src/workflows/diff.h"

#include "src/cli/commands.h"
#include "src/report/diff_report.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  DiffOptions options;
  line.campaign(options.test, options.campaign).run_folder(options.files.out).known(options.files, /*may_write=*/false);
  line.one("--base-target", options.base.target, "TARGET", "The target before the change (default: as --target)");
  line.one("--base-python", options.base.python, "PATH", "The interpreter before the change (default: as --python)");
  line.many("--base-patch", options.base.patches, "FILE", "A patch, a diff or a checkout for the base (default: none)");
  line.names("--base-plant", options.base.plants, "FAULT", "A planted fault for the base (default: none)");
  line.ci_files().judging(options.test).parse();
  const RunReport report = diff(options, console());
  return line.output.finish(report, diff_text(report, line.output.verbose));
}

}  // namespace

const Command kDiffCommand = {"diff", "Compare two targets on the same cases; exit 1 if the second broke something",
                              run,
                              "diff --python .venv/bin/python --patch my_change.diff\n"
                              "diff --base-python old/bin/python --python new/bin/python"};

}  // namespace peakfuzz
