#include "src/workflows/inspect.h"

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/engine/finding_folder.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  InspectOptions options;
  TargetChoice target;
  line.one("GRAPH_OR_FINDING", options.path, "", "A graph file, a finding's folder, or an archive");
  line.out(options.out, "Gets index.html and a numbered folder (default: peakfuzz-debug)");
  line.flag("--archive", options.archive, "Also pack the folder into a .tar.gz that replay opens");
  line.names("--method", options.view.suite.methods, "NAME", "A method or a pipeline A+B to compare (default: all)");
  line.time(options.view.solver_seconds, "How long to search for the lower bound (default: 2s)");
  line.flag("--trust", options.trust, "Also pack the patches and links of somebody else's finding");
  line.target(target).settings(options.view.suite).parse();
  options.path = resolve_finding(options.path);
  options.view.suite.target = target.spec();
  options.view_flag = line.first_given({"--method", "--target", "--python", "--patch", "--plant", "--set", "--time"});
  Inspection result = inspect(options, console());
  if (line.output.json) {
    result.record.set("folder", result.folder).set("page", result.page).set("archive", or_null(result.archive));
    print(result.record.line() + '\n');
    return kClean;
  }
  std::vector<std::vector<std::string>> rows = {{"Page:", display(result.page)}, {"Folder:", display(result.folder)}};
  if (options.archive) rows.push_back({"Archive:", display(result.archive)});
  print(result.table + table(rows, ""));
  return kClean;
}

}  // namespace

const Command kInspectCommand = {"inspect", "Write a debug folder and a page for a graph or a finding", run,
                                 "inspect model.json.gz --out debug\n"
                                 "inspect peakfuzz-out/simple_overlap-drift-5d1c09e2 --archive"};

}  // namespace peakfuzz
