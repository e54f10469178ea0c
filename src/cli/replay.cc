#include "src/cli/commands.h"
#include "src/engine/finding_folder.h"
#include "src/workflows/check.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::string path;
  TestOptions test;
  line.one("FINDING", path, "", "A finding's folder or archive, which names its target, or a case file");
  line.methods(test.suite).ci_files().judging(test).trust(test.trust).parse();
  const RunReport report = replay(resolve_finding(path), test, console());
  return line.output.finish(report, replay_text(report, line.output.verbose));
}

}  // namespace

const Command kReplayCommand = {"replay", "Run a finding again; exit 1 while it still fails", run,
                                "replay peakfuzz-out/simple_overlap-drift-5d1c09e2\n"
                                "replay FINDING --patch fix.py"};

}  // namespace peakfuzz
