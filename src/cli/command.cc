#include "src/cli/command.h"

#include <utility>

namespace peakfuzz {

Command& Commands::add(const char* name, const char* summary, ExitCode (*run)(const Options&),
                       std::vector<std::string> examples) {
  all.push_back({options, name, summary, run, std::move(examples), {}});
  return all.back().flag("--json", options.json, "Print the result as one JSON value");
}

Command& Command::flag(const char* spelling, bool& value, const char* help) {
  flags.push_back({spelling, &value, "", help});
  return *this;
}

Command& Command::one(const char* spelling, std::string& value, const char* type, const char* help) {
  flags.push_back({spelling, &value, type, help});
  return *this;
}

Command& Command::many(const char* spelling, std::vector<std::string>& values, const char* type, const char* help) {
  flags.push_back({spelling, &values, type, help});
  return *this;
}

Command& Command::paths(const char* spelling, const char* help, bool several) {
  flags.push_back({spelling, &options.paths, "", help, several ? -1 : 1});
  return *this;
}

Command& Command::target() {
  TargetFlags& chosen = options.target;
  one("--target", chosen.target, "TARGET", "native, torch or exec:COMMAND (default: a finding's own, or native)");
  one("--python", chosen.python, "PATH",
      "The interpreter that has torch (default: a wheel's own, or python3); implies --target torch");
  many("--patch", chosen.patches, "FILE.py", "Run this after torch is imported; implies --target torch");
  many("--plant", chosen.plants, "FAULT", "Put a fault from `list faults` into the native target");
  many("--set", options.settings, "NAME=VALUE", "Fix a setting from `list settings`");
  many("--fail-on", options.fail_on, "CHECK", "Treat this check's hazards as findings");
  one("--timeout", chosen.timeout, "TIME", "How long a worker may take on a small case (default: 10s)");
  one("--worker-memory", chosen.worker_memory, "SIZE", "How much memory a worker may hold (default: 4G)");
  return flag("--verbose", options.verbose, "Show what workers write to standard error");
}

Command& Command::methods() {
  many("--method", options.methods, "NAME", "A method, a pipeline A+B, or estimate (default: all)");
  return one("--ranks", options.ranks, "N", "Compare the order of collectives on N ranks whose figures differ");
}

Command& Command::jobs() {
  return one("--jobs", options.jobs, "N", "Run this many at once (default: one for each core, at most 8)");
}

Command& Command::out() { return one("--out", options.out, "DIR", "Where findings go (default: peakfuzz-out)"); }

Command& Command::known() {
  one("--known", options.known, "FILE", "Findings with these causes don't fail the run");
  return one("--write-known", options.write_known, "FILE", "Add this run's findings to a known file");
}

Command& Command::ci_output() {
  one("--junit", options.junit, "FILE", "Write the result as JUnit XML");
  one("--sarif", options.sarif, "FILE", "Write it as SARIF 2.1.0, for code scanning");
  return one("--markdown", options.markdown, "FILE", "Write it as Markdown, for a job's page");
}

Command& Command::cases(const char* nodes_help) {
  one("--suite", options.suite, "NAME", "The kind of case (default: schedule)");
  one("--family", options.family, "NAME", "One generator from `list families` (default: any)");
  one("--nodes", options.nodes, "N|A..B", nodes_help);
  return one("--seed", options.seed, "N", "The same seed gives the same cases (default: a fresh one)");
}

Command& Command::campaign() {
  one("--time", options.time, "TIME", "Such as 30s, 5m or 1h (default: 10s, unless --runs is given)");
  one("--runs", options.runs, "N", "Stop after this many cases");
  flag("--cost", options.cost, "Measure each method's growth and stack depth on every case, not on a sample");
  return cases("The size of generated cases (default: 2..40)").methods().jobs().out();
}

}  // namespace peakfuzz
