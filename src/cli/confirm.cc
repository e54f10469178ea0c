#include "src/workflows/confirm.h"

#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/engine/finding_folder.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  ConfirmOptions options;
  line.one("FINDING", options.path, "",
           "A finding's folder or archive, the --out of a run, or a capture that was made with --save-compile");
  line.report_file("-o,--output", options.output, "Write the program here too");
  line.time(options.seconds, "Give up on a compile after this long (default: 10m)");
  line.judging(options.test, /*with_plants=*/false).trust(options.test.trust).parse();
  options.path = resolve_finding(options.path);
  Json compiles;
  options.on_compile = [&](const ConfirmedCompile& compile) {
    const auto& [folder, finding, confirmation] = compile;
    const std::string see = finding.empty() || finding == folder ? "" : " See " + display(finding + "/report.txt");
    line.output.tell(text("{}: {}{}\n", display(folder), confirmation.sentence(), see));
    compiles.push(confirmation.json().set("folder", folder).set("finding", or_null(finding)));
  };
  const ConfirmResult result = confirm(options, console());
  Json json = result.confirmation.json();
  if (!result.compiles.empty()) {
    if (line.output.json) print(json.set("compiles", compiles).pretty());
  } else if (line.output.json) {
    print(json.set("program", or_null(result.program)).set("stored", result.stored).pretty());
  } else {
    line.output.tell(result.confirmation.sentence() + '\n');
    if (!result.program.empty() && !line.output.stdout_is_taken)
      print(text("The program is {}\n", shell_word(result.program)));
  }
  return !result.confirmation.confirmed ? kCouldNotRun : result.confirmation.shows_fault() ? kFindings : kClean;
}

}  // namespace

const Command kConfirmCommand = {"confirm", "Look for a finding's fault in a real compile; exit 1 if it shows there",
                                 run,
                                 "confirm peakfuzz-out/simple_overlap-drift-5d1c09e2\n"
                                 "confirm FINDING --patch fix.py"};

}  // namespace peakfuzz
