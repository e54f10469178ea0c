#include "src/cli/command.h"
#include "src/cli/commands.h"

namespace peakfuzz {
namespace {

void add_intake_commands(Commands& commands) {
  Options& options = commands.options;
  commands
      .add("capture", "Run a script, and record each graph that Inductor schedules; exit as the script does",
           capture_command,
           {"capture --out graphs -- python train.py",
            "capture --out graphs --save-compile -- torchrun --nproc-per-node 4 train.py"})
      .paths("COMMAND", "The command and its arguments, after --", true)
      .one("--out", options.out, "DIR", "Gets a folder for each graph of each rank")
      .flag("--save-compile", options.save_compile, "Also keep the FX graph and the generated code, for confirm");
  commands
      .add("import", "Turn PyTorch's logs and debug folders into graph files", import_command,
           {"import trace-logs --out graphs", "import torch_compile_debug --out graphs",
            "import drift.log --out graphs --python .venv/bin/python"})
      .paths("FILE_OR_DIR", "A TORCH_TRACE log, simulator JSON, ir_*_fusion.txt, a folder of them, or -", true)
      .one("--out", options.out, "DIR", "Gets the graphs, and import.txt")
      .many("--set", options.settings, "NAME=VALUE", "A dynamic size such as s77, or a setting that the run had")
      .one("--python", options.target.python, "PATH", "The PyTorch on which to minimize a logged drift")
      .many("--patch", options.target.patches, "FILE.py", "Run this after torch is imported")
      .flag("--verbose", options.verbose, "Show what that PyTorch writes to standard error");
  commands
      .add("export", "Print a graph as the JSON of PyTorch's memory simulator", export_command,
           {"export model.json.gz -o simulator.json"})
      .paths("GRAPH", "A graph file, or - for standard input")
      .one("-o,--output,--out", options.output, "FILE", "Write it there, gzipped if the name ends in .gz");
}

}  // namespace

void add_tool_commands(Commands& commands) {
  add_intake_commands(commands);
  Options& options = commands.options;
  commands.add("estimate", "Print a graph's peak and timeline", estimate_command, {"estimate model.json.gz --json"})
      .paths("GRAPH", "A graph file, or - for standard input")
      .target();
  commands
      .add("reorder", "Print the order that a method gives a graph", reorder_command,
           {"reorder model.json.gz --method lpmf", "reorder model.json.gz --method lpmf+simple_overlap --json"})
      .paths("GRAPH", "A graph file, or - for standard input")
      .many("--method", options.methods, "NAME", "A method, a pipeline A+B, or optimal")
      .one("--time", options.time, "TIME", "How long optimal may search (default: 10s)")
      .target();
  commands
      .add("inspect", "Write a debug folder and a page for a graph or a finding", inspect_command,
           {"inspect model.json.gz --out debug", "inspect peakfuzz-out/simple_overlap-drift-5d1c09e2 --archive"})
      .paths("GRAPH_OR_FINDING", "A graph file, a finding's folder, or an archive")
      .one("--out", options.out, "DIR", "Gets index.html and a numbered folder (default: peakfuzz-debug)")
      .flag("--archive", options.archive, "Also pack the folder into a .tar.gz that replay opens")
      .many("--method", options.methods, "NAME", "A method or a pipeline A+B to compare (default: all)")
      .one("--time", options.time, "TIME", "How long to search for the lower bound (default: 2s)")
      .target();
  commands.add("report", "Write index.html for the findings in a folder", report_command, {"report peakfuzz-out"})
      .paths("DIR", "The --out of a run, or a finding's folder");
  commands.add("generate", "Print a random case", generate_command, {"generate --family sharded --nodes 30 --seed 7"})
      .cases("Its size (default: 2..40)")
      .one("-o,--output", options.output, "FILE", "Write it there, gzipped if the name ends in .gz");
  commands
      .add("corpus", "Merge corpora, or prune one to the cases that reach something of their own", corpus_command,
           {"corpus merge night1 night2 --out all", "corpus prune all --target torch"})
      .paths("ACTION_AND_DIRS", "merge DIR... or prune DIR", true)
      .one("--out", options.out, "DIR", "The corpus that merge adds to")
      .one("--suite", options.suite, "NAME", "The kind of case (default: schedule)")
      .methods()
      .target();
  commands.add("list", "List what peakfuzz has", list_command, {"list faults", "list methods --json"})
      .paths("TOPIC", "methods, checks, families, faults or settings")
      .one("--suite", options.suite, "NAME", "Only this suite's");
}

}  // namespace peakfuzz
