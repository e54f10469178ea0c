#include "src/cli/command.h"
#include "src/cli/commands.h"

namespace peakfuzz {

void add_testing_commands(Commands& commands) {
  Options& options = commands.options;
  commands
      .add("fuzz", "Feed generated cases to a target, and minimize what fails", fuzz_command,
           {"fuzz", "fuzz --target torch --python .venv/bin/python --time 1m --known known.json",
            "fuzz --plant last-user-stale --method sink_waits_iterative --seed 1 --runs 20000"})
      .campaign()
      .one("--engine", options.engine, "NAME", "random, libfuzzer or exhaustive (default: see docs/search.md)")
      .many("--corpus", options.corpora, "DIR", "Start from these cases; new ones are kept in the first")
      .one("--shard", options.shard, "I/N", "Take one of N disjoint parts of the seed's cases")
      .flag("--fail-fast", options.fail_fast, "Stop at the first finding that fails the run")
      .flag("--profile", options.profile, "Say how the time divides: generating, the target, checking, minimizing")
      .one("--coverage", options.coverage, "FILE", "Write which lines and branches of the target were reached")
      .known()
      .ci_output()
      .target();
  commands
      .add("check", "Run every check on stored cases", check_command,
           {"check model.json.gz", "check corpus/known/cases --target torch"})
      .paths("CASE", "Case files, findings, archives, or folders; with a bare --ranks, a capture", true)
      .methods()
      .jobs()
      .out()
      .known()
      .ci_output()
      .target();
  commands
      .add("replay", "Run a finding again; exit 1 while it still fails", replay_command,
           {"replay peakfuzz-out/simple_overlap-drift-5d1c09e2", "replay FINDING --patch fix.py"})
      .paths("FINDING", "A finding's folder or archive, which names its target, or a case file")
      .methods()
      .ci_output()
      .target();
  commands
      .add("confirm", "Look for a finding's fault in a real compile; exit 1 if it shows there", confirm_command,
           {"confirm peakfuzz-out/simple_overlap-drift-5d1c09e2", "confirm FINDING --patch fix.py"})
      .paths("FINDING", "A finding's folder or archive, or a capture that was made with --save-compile")
      .one("-o,--output", options.output, "FILE", "Write the program here too")
      .one("--time", options.time, "TIME", "Give up on a compile after this long (default: 10m)")
      .target();
  commands
      .add(
          "minimize", "Shrink a failing case", minimize_command,
          {"minimize big.json --target torch -o small.json", "minimize big.json --test ./still-fails.sh -o small.json"})
      .paths("CASE_OR_FINDING", "A case file, or a finding's folder or archive")
      .one("-o,--output", options.output, "FILE", "Gets each smaller case as it is found")
      .one("--test", options.test, "COMMAND", "Gets a candidate's path as its last argument; exit 0 keeps it")
      .one("--check", options.topic, "CHECK", "Which failure to keep, if the case has several")
      .one("--time", options.time, "TIME", "Give up after this long (default: 5m)")
      .methods()
      .target();
  commands
      .add("diff", "Compare two targets on the same cases; exit 1 if the second broke something", diff_command,
           {"diff --python .venv/bin/python --patch my_change.py",
            "diff --base-python old/bin/python --python new/bin/python"})
      .campaign()
      .one("--base-target", options.base.target, "TARGET", "The target before the change (default: as --target)")
      .one("--base-python", options.base.python, "PATH", "The interpreter before the change (default: as --python)")
      .many("--base-patch", options.base.patches, "FILE.py", "A patch for the base (default: none)")
      .many("--base-plant", options.base.plants, "FAULT", "A planted fault for the base (default: none)")
      .ci_output()
      .target();
  commands
      .add("merge", "Join the findings, counts and corpora of several runs", merge_command,
           {"merge shard0 shard1 shard2 shard3 --out all", "merge downloads --out all --sarif peakfuzz.sarif"})
      .paths("DIR", "Folders of runs or of cases, or folders that hold such", true)
      .one("--out", options.out, "DIR", "Gets the findings, summary.json, index.html and corpus/")
      .ci_output();
}

}  // namespace peakfuzz
