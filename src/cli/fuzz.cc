#include "src/workflows/fuzz.h"

#include "src/base/flag_values.h"
#include "src/cli/commands.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  FuzzOptions options;
  line.campaign(options.test, options.campaign).run_folder(options.files.out);
  line.one("--engine", options.engine, "NAME", "random, libfuzzer or exhaustive (default: see docs/fuzz.md)");
  line.many("--corpus", options.corpora, "DIR", "Start from these cases; new ones are kept in the first");
  line.typed("--shard", "I/N", "Take one of N disjoint parts of the seed's cases",
             [&](const std::string& value) { options.campaign.shard = parse_shard(value); });
  line.flag("--fail-fast", options.fail_fast, "Stop at the first finding that fails the run");
  line.flag("--profile", options.profile, "Say how the time divides: generating, the target, checking, minimizing");
  line.report_file("--coverage", options.coverage_file, "Write which lines and branches of the target were reached");
  line.known(options.files).ci_files().judging(options.test).parse();
  // For the exhaustive engine, a single number means all sizes up to it.
  if (line.given("--nodes").contains("..")) options.least_enumerated = options.test.suite.least_nodes;
  if (!line.given("--nodes").empty()) options.most_enumerated = options.test.suite.most_nodes;
  return line.output.finish(fuzz(options, console()));
}

}  // namespace

const Command kFuzzCommand = {"fuzz", "Feed generated cases to a target, and minimize what fails", run,
                              "fuzz\n"
                              "fuzz --target torch --python .venv/bin/python --known stock\n"
                              "fuzz --plant last-user-stale --method sink_waits_iterative --seed 1 --runs 20000"};

}  // namespace peakfuzz
