#include <sched.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "src/base/error.h"
#include "src/base/flag_values.h"
#include "src/base/text.h"
#include "src/cli/command_line.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

constexpr std::uint64_t kMostCount = std::numeric_limits<std::int64_t>::max();

}  // namespace

CommandLine& CommandLine::flag(const std::string& name, bool& value, const std::string& help) {
  flags_.push_back({name, &value, "", help});
  return *this;
}

CommandLine& CommandLine::one(const std::string& name, std::string& value, const std::string& value_name,
                              const std::string& help) {
  flags_.push_back({name, &value, value_name, help});
  return *this;
}

CommandLine& CommandLine::many(const std::string& name, std::vector<std::string>& values, const std::string& value_name,
                               const std::string& help) {
  flags_.push_back({name, &values, value_name, help});
  return *this;
}

CommandLine& CommandLine::names(const std::string& name, std::vector<std::string>& values,
                                const std::string& value_name, const std::string& help) {
  after_parsing_.emplace_back([&values, name] {
    for (const std::string& list : std::exchange(values, {})) {
      values.append_range(split(list, ','));
      if (std::ranges::contains(values, "")) throw InputError(text("{}: {} has an empty name", name, quoted(list)));
    }
  });
  return many(name, values, value_name + ",...", help);
}

CommandLine& CommandLine::typed(const std::string& name, const std::string& value_name, const std::string& help,
                                Reader read) {
  std::string& value = typed_values_[name];
  after_parsing_.emplace_back([&value, read = std::move(read)] {
    if (!value.empty()) read(value);
  });
  return one(name, value, value_name, help);
}

CommandLine& CommandLine::target(TargetChoice& choice, bool with_plants) {
  one("--target", choice.target, "TARGET", "native, torch or exec:COMMAND (default: a finding's own, or native)");
  one("--python", choice.python, "PATH",
      "The interpreter that has torch (default: a wheel's own, or python3); implies --target torch");
  many("--patch", choice.patches, "FILE",
       "A Python file to run first, a diff, or a checkout of PyTorch; implies --target torch");
  if (with_plants) names("--plant", choice.plants, "FAULT", "Put a fault from `list faults` into the native target");
  typed("--timeout", "TIME", "How long a worker may take on a small case (default: 10s)",
        [&](const std::string& value) { choice.timeout_seconds = parse_seconds("--timeout", value); });
  typed("--worker-memory", "SIZE", "How much memory a worker may hold (default: 4G)",
        [&](const std::string& value) { choice.memory_bytes = parse_bytes("--worker-memory", value); });
  after_parsing_.emplace_back([&] { choice.verbose = output.verbose; });
  return flag("--verbose", output.verbose, "Show a run's counters, and what workers write to standard error");
}

CommandLine& CommandLine::settings(SuiteOptions& suite) {
  return many("--set", suite.settings, "NAME=VALUE", "Fix a setting from `list settings`");
}

CommandLine& CommandLine::judging(TestOptions& test, bool with_plants) {
  target(test.target, with_plants).settings(test.suite);
  names("--fail-on", test.fail_on, "CHECK", "Treat this check's hazards as findings");
  after_parsing_.emplace_back([&] {
    for (const std::string& name : test.fail_on) {
      if (find_check(name) == nullptr)
        throw InputError(text("--fail-on: no check is named {}; see `peakfuzz list checks`", quoted(name)));
    }
  });
  return *this;
}

// Also declares the flags that only one suite has. make_suite() refuses those of another suite than the run's.
CommandLine& CommandLine::methods(SuiteOptions& suite, bool in_campaign) {
  names("--method", suite.methods, "NAME", "A method, a pipeline A+B, or estimate (default: all)");
  for (const SuiteKind* kind : suites()) {
    for (const SuiteFlag& own : kind->flags) {
      if (own.campaigns_only && !in_campaign) continue;
      if (!own.value_name.empty()) {
        typed(own.name, own.value_name, own.help, [&](const std::string& value) { suite.flags[own.name] = value; });
        continue;
      }
      flag(own.name, switches_[own.name], own.help);
      after_parsing_.emplace_back([&] {
        if (switches_[own.name]) suite.flags[own.name] = "";
      });
    }
  }
  return *this;
}

CommandLine& CommandLine::cases(TestOptions& test, std::optional<std::uint64_t>& seed, const char* nodes_help) {
  names("--suite", test.suite_names, "NAME",
        "The kind of case (default: each that a search's target has, or schedule)");
  one("--family", test.suite.family, "NAME", "One generator from `list families` (default: any)");
  typed("--nodes", "N|A..B", nodes_help, [&](const std::string& value) {
    std::tie(test.suite.least_nodes, test.suite.most_nodes) = parse_range("--nodes", value, 5'000'000);
  });
  return typed("--seed", "N", "The same seed gives the same cases (default: a fresh one)",
               [&](const std::string& value) { seed = parse_count("--seed", value, 0, kMostCount); });
}

CommandLine& CommandLine::campaign(TestOptions& test, CampaignChoice& choice) {
  typed("--time", "TIME",
        "Such as 30s, 5m or 1h30m (default without --runs: 90s for all suites on PyTorch, 1m for compile, else 10s)",
        [&](const std::string& value) { choice.seconds = parse_seconds("--time", value); });
  typed("--runs", "N", "Stop after this many cases",
        [&](const std::string& value) { choice.runs = parse_count("--runs", value, 1, kMostCount); });
  cases(test, choice.seed, "The size of generated cases (default: 2..40)");
  return methods(test.suite, true).jobs(choice.jobs);
}

CommandLine& CommandLine::time(double& seconds, const char* help) {
  return typed("--time", "TIME", help, [&](const std::string& value) { seconds = parse_seconds("--time", value); });
}

CommandLine& CommandLine::jobs(std::size_t& count) {
  cpu_set_t cores;
  count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? std::clamp(CPU_COUNT(&cores), 1, 8) : 1;
  return typed("--jobs", "N", "Run this many at once (default: one for each core, at most 8)",
               [&](const std::string& value) { count = parse_count("--jobs", value, 1, 1024); });
}

CommandLine& CommandLine::out(std::string& folder, const char* help) {
  return typed("--out", "DIR", help, [&](const std::string& value) {
    if (value == "-") throw InputError("--out takes a folder, and can't write to standard output");
    folder = without_final_slash(value);
  });
}

CommandLine& CommandLine::run_folder(std::string& folder, const char* help) {
  default_run_folder_ = folder;
  return out(folder, help);
}

CommandLine& CommandLine::known(FindingFiles& files, bool may_write) {
  many("--known", known_, "FILE|stock", "Findings with these causes, or the bugs of `list bugs`, don't fail the run");
  after_parsing_.emplace_back([&] {
    files.knows_stock = std::erase(known_, "stock") != 0;
    if (known_.size() > 1) throw InputError("--known takes one file, and `stock` beside it");
    if (!known_.empty()) files.known = known_.front();
  });
  if (!may_write) return *this;
  return one("--write-known", files.write_known, "FILE", "Add this run's findings to a known file");
}

CommandLine& CommandLine::trust(bool& given) {
  return flag("--trust", given, "Let somebody else's finding or capture run what it names");
}

CommandLine& CommandLine::ci_files() {
  report_file("--junit", output.junit, "Write the result as JUnit XML");
  report_file("--sarif", output.sarif, "Write it as SARIF 2.1.0, for code scanning");
  return report_file("--markdown", output.markdown, "Write it as Markdown, for a job's page");
}

}  // namespace peakfuzz
