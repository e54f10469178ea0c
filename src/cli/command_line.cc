// The only file that includes CLI11.
#include <CLI/CLI.hpp>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/options.h"
#include "src/engine/finding.h"

namespace peakfuzz {
namespace {

// Declares one command.
class Command {
 public:
  Command(CLI::App& app, Options& options, const char* name, const char* summary, ExitCode (*run)(const Options&),
          const std::vector<std::string>& examples)
      : command_(*app.add_subcommand(name, summary)), options_(options) {
    command_.callback([&options, run] { options.command = run; });
    command_.footer("Examples:\n  peakfuzz " + join(examples, "\n  peakfuzz "));
    flag("--json", options.json, "Print the result as one JSON value");
  }

  Command& flag(const char* name, bool& value, const char* help) {
    command_.add_flag(name, value, help);
    return *this;
  }
  Command& one(const char* name, std::string& value, const char* type, const char* help) {
    command_.add_option(name, value, help)->type_name(type)->check(not_empty());
    return *this;
  }
  Command& many(const char* name, std::vector<std::string>& values, const char* type, const char* help) {
    command_.add_option(name, values, help)->type_name(type)->allow_extra_args(false)->check(not_empty());
    return *this;
  }
  Command& paths(const char* name, const char* help, bool several = false) {
    command_.add_option(name, options_.paths, help)->type_name("")->required()->expected(1, several ? -1 : 1);
    return *this;
  }

  Command& target() {
    TargetFlags& flags = options_.target;
    one("--target", flags.target, "TARGET", "native (the default), torch or exec:COMMAND");
    one("--python", flags.python, "PATH", "The interpreter that has torch (default: python3); implies --target torch");
    many("--patch", flags.patches, "FILE.py", "Run this after torch is imported; implies --target torch");
    many("--plant", flags.plants, "FAULT", "Put a fault from `list faults` into the native target");
    many("--set", options_.settings, "NAME=VALUE", "Fix a setting from `list settings`");
    many("--fail-on", options_.fail_on, "CHECK", "Treat this check's hazards as findings");
    one("--timeout", flags.timeout, "TIME", "How long a worker may take on a small case (default: 10s)");
    one("--worker-memory", flags.worker_memory, "SIZE", "How much memory a worker may hold (default: 4G)");
    return flag("--verbose", options_.verbose, "Show what workers write to standard error");
  }
  Command& methods() {
    return many("--method", options_.methods, "NAME", "A method, a pipeline A+B, or estimate (default: all)");
  }
  Command& jobs() {
    return one("--jobs", options_.jobs, "N", "Run this many at once (default: one for each core, at most 8)");
  }
  Command& out() { return one("--out", options_.out, "DIR", "Where findings go (default: peakfuzz-out)"); }
  Command& known() {
    one("--known", options_.known, "FILE", "Findings with these causes don't fail the run");
    return one("--write-known", options_.write_known, "FILE", "Add this run's findings to a known file");
  }
  Command& cases(const char* nodes_help) {
    one("--suite", options_.suite, "NAME", "The kind of case (default: schedule)");
    one("--family", options_.family, "NAME", "One generator from `list families` (default: any)");
    one("--nodes", options_.nodes, "N|A..B", nodes_help);
    return one("--seed", options_.seed, "N", "The same seed gives the same cases (default: a fresh one)");
  }
  Command& campaign() {
    one("--time", options_.time, "TIME", "Such as 30s, 5m or 1h (default: 10s, unless --runs is given)");
    one("--runs", options_.runs, "N", "Stop after this many cases");
    return cases("The size of generated cases (default: 2..40)").methods().jobs().out();
  }

 private:
  // An unset variable in a script must not fall back to a default.
  static CLI::Validator not_empty() {
    return {[](const std::string& value) { return value.empty() ? "the value is empty" : ""; }, ""};
  }

  CLI::App& command_;
  Options& options_;
};

void add_testing_commands(CLI::App& app, Options& options) {
  Command(app, options, "fuzz", "Feed generated cases to a target, and minimize what fails", fuzz_command,
          {"fuzz", "fuzz --target torch --python .venv/bin/python --time 1m --known known.json",
           "fuzz --plant last-user-stale --method sink_waits_iterative --seed 1 --runs 20000"})
      .campaign()
      .one("--engine", options.engine, "NAME", "random, libfuzzer or exhaustive (default: see docs/search.md)")
      .many("--corpus", options.corpora, "DIR", "Start from these cases; new ones are kept in the first")
      .one("--shard", options.shard, "I/N", "Take one of N disjoint parts of the seed's cases")
      .flag("--fail-fast", options.fail_fast, "Stop at the first finding that fails the run")
      .one("--coverage", options.coverage, "FILE", "Write which lines and branches of the target were reached")
      .known()
      .target();
  Command(app, options, "check", "Run every check on stored cases", check_command,
          {"check model.json.gz", "check corpus/known/cases --target torch"})
      .paths("CASE", "Case files, findings, or folders of them", true)
      .methods()
      .jobs()
      .out()
      .known()
      .target();
  Command(app, options, "replay", "Run a finding again; exit 1 while it still fails", replay_command,
          {"replay peakfuzz-out/simple_overlap-drift-5d1c09e2", "replay FINDING --patch fix.py"})
      .paths("FINDING", "A finding's folder, or a case file")
      .methods()
      .target();
  Command(app, options, "minimize", "Shrink a failing case", minimize_command,
          {"minimize big.json --target torch -o small.json", "minimize big.json --test ./still-fails.sh -o small.json"})
      .paths("CASE_OR_FINDING", "A case file, or a finding's folder")
      .one("-o,--output", options.output, "FILE", "Gets each smaller case as it is found")
      .one("--test", options.test, "COMMAND", "Gets a candidate's path as its last argument; exit 0 keeps it")
      .one("--check", options.topic, "CHECK", "Which failure to keep, if the case has several")
      .one("--time", options.time, "TIME", "Give up after this long (default: 5m)")
      .methods()
      .target();
  Command(app, options, "diff", "Compare two targets on the same cases; exit 1 if the second broke something",
          diff_command,
          {"diff --python .venv/bin/python --patch my_change.py",
           "diff --base-python old/bin/python --python new/bin/python"})
      .campaign()
      .one("--base-target", options.base.target, "TARGET", "The target before the change (default: as --target)")
      .one("--base-python", options.base.python, "PATH", "The interpreter before the change (default: as --python)")
      .many("--base-patch", options.base.patches, "FILE.py", "A patch for the base (default: none)")
      .many("--base-plant", options.base.plants, "FAULT", "A planted fault for the base (default: none)")
      .target();
}

void add_tool_commands(CLI::App& app, Options& options) {
  Command(app, options, "estimate", "Print a graph's peak and timeline", estimate_command,
          {"estimate model.json.gz --json"})
      .paths("GRAPH", "A graph file, or - for standard input")
      .target();
  Command(app, options, "reorder", "Print the order that a method gives a graph", reorder_command,
          {"reorder model.json.gz --method lpmf", "reorder model.json.gz --method lpmf+simple_overlap --json"})
      .paths("GRAPH", "A graph file, or - for standard input")
      .many("--method", options.methods, "NAME", "A method, a pipeline A+B, or optimal")
      .one("--time", options.time, "TIME", "How long optimal may search (default: 10s)")
      .target();
  Command(app, options, "generate", "Print a random case", generate_command,
          {"generate --family sharded --nodes 30 --seed 7"})
      .cases("Its size (default: 2..40)")
      .one("-o,--output", options.output, "FILE", "Write it there, gzipped if the name ends in .gz");
  Command(app, options, "corpus", "Merge corpora, or prune one to the cases that reach something of their own",
          corpus_command, {"corpus merge night1 night2 --out all", "corpus prune all --target torch"})
      .paths("ACTION_AND_DIRS", "merge DIR... or prune DIR", true)
      .one("--out", options.out, "DIR", "The corpus that merge adds to")
      .one("--suite", options.suite, "NAME", "The kind of case (default: schedule)")
      .methods()
      .target();
  Command(app, options, "list", "List what peakfuzz has", list_command, {"list faults", "list methods --json"})
      .paths("TOPIC", "methods, checks, families, faults or settings")
      .one("--suite", options.suite, "NAME", "Only this suite's");
}

}  // namespace

std::optional<Options> parse_command_line(int argc, char** argv) {
  Options options;
  CLI::App app("Fuzzes the compiler passes that reorder operations to save memory or to overlap communication.",
               "peakfuzz");
  app.set_version_flag("--version", text("peakfuzz {}", kVersion));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->right_column_width(84);
  add_testing_commands(app, options);
  add_tool_commands(app, options);
  app.footer(
      "Examples:\n  peakfuzz fuzz\n  peakfuzz fuzz --target torch --time 1m\n  peakfuzz COMMAND --help\n\n"
      "Exit codes: 0 clean, 1 findings, 2 bad usage or input, 3 the harness or the target could not run.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    std::ostringstream out;
    app.exit(done, out, out);
    print(out.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw InputError(
        text("{}; see `peakfuzz {}--help`", error.what(), chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  if (options.command == nullptr) throw InputError("no command given; see `peakfuzz --help`");
  return options;
}

}  // namespace peakfuzz
