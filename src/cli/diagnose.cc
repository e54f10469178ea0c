#include "src/workflows/diagnose.h"

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/script.h"
#include "src/report/model_report.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::vector<std::string> command;
  FindingFiles files;
  const std::vector<std::string> verbatim = take_command(line.words());
  line.many("COMMAND", command, "", "The command and its arguments, after --");
  line.run_folder(files.out, "Gets the findings, the capture and the page (default: peakfuzz-out)");
  line.known(files).ci_files().flag("--verbose", line.output.verbose, "Show the counters too").parse();
  if (!verbatim.empty()) command = verbatim;
  if (files.out.empty()) throw InputError("diagnose needs a folder for --out");
  const auto run_it = [&](const std::string& capture, const std::string& verdicts) {
    return exit_code_of(run_script(command, {.capture = capture, .verdicts = verdicts}, line.output.stdout_is_taken));
  };
  const RunReport report = diagnose(files, run_it, console());
  const std::string graphs = graphs_text(record_in<ModelFacts>(Field(report.summary, "the summary")));
  return line.output.finish(report, text("\n{}{}", graphs, run_text(report, line.output.verbose)));
}

}  // namespace

const Command kDiagnoseCommand = {"diagnose", "Run a script, and compare each graph that it compiles with eager mode",
                                  run,
                                  "diagnose -- python train.py\n"
                                  "diagnose --out report -- torchrun --nproc-per-node 2 train.py"};

}  // namespace peakfuzz
