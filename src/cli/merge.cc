#include "src/workflows/merge.h"

#include "src/base/error.h"
#include "src/cli/commands.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::vector<std::string> folders;
  std::string out;
  line.many("DIR", folders, "", "Folders or archives that hold runs or cases, at any depth");
  line.run_folder(out, "Gets the findings, summary.json, index.html and corpus/").ci_files();
  line.flag("--verbose", line.output.verbose, "Show the counters too").parse();
  if (out.empty()) throw InputError("merge needs --out DIR");
  return line.output.finish(merge_runs(folders, out, console()));
}

}  // namespace

const Command kMergeCommand = {"merge", "Join the findings, counts and corpora of several runs", run,
                               "merge shard0 shard1 shard2 shard3 --out all\n"
                               "merge downloads --out all --sarif peakfuzz.sarif"};

}  // namespace peakfuzz
