// What the engine asks of each suite, on the native target: generating, parsing, minimizing and whole campaigns.
// Names are WORK/SUITE/NODES.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/engine/campaign.h"
#include "src/engine/minimizer.h"
#include "src/engine/suite.h"
#include "src/engine/triage.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kCasesInTurn = 32;

CasePtr numbered_case(const Suite& suite, std::uint64_t number) {
  Random random(1, number);
  return suite.generate(random);
}

SuiteOptions of_size(benchmark::State& state) {
  state.SetComplexityN(state.range());
  const auto nodes = static_cast<std::size_t>(state.range());
  return {.least_nodes = nodes, .most_nodes = nodes};
}

void generate(benchmark::State& state, const SuiteKind* kind, const std::string& family) {
  SuiteOptions options = of_size(state);
  options.family = family;
  const auto suite = kind->make(options);
  for (std::uint64_t number = 0; [[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(numbered_case(*suite, number++));
  }
}

void mutate(benchmark::State& state, const SuiteKind* kind) {
  const auto suite = kind->make(of_size(state));
  std::vector<CasePtr> parents;
  while (parents.size() < kCasesInTurn) parents.push_back(numbered_case(*suite, parents.size()));
  for (Random random(1); [[maybe_unused]] auto iteration : state) {
    const Case& parent = *random.pick(parents);
    benchmark::DoNotOptimize(suite->mutate(parent, random));
  }
}

void parse(benchmark::State& state, const SuiteKind* kind) {
  const auto suite = kind->make(of_size(state));
  std::vector<std::string> files;
  while (files.size() < kCasesInTurn) files.push_back(numbered_case(*suite, files.size())->text());
  std::int64_t bytes = 0;
  for (std::size_t number = 0; [[maybe_unused]] auto iteration : state) {
    const std::string& file = files[number++ % files.size()];
    benchmark::DoNotOptimize(suite->parse(file, ""));
    bytes += std::ssize(file);
  }
  state.SetBytesProcessed(bytes);
}

// Returns false, without measuring, if few cases show the fault.
bool minimize_planted(benchmark::State& state, const SuiteKind* kind, const std::string& fault) {
  constexpr std::size_t kFailures = 8;
  constexpr std::uint64_t kMostCases = 200;
  SuiteOptions options = of_size(state);
  options.target.plants = {fault};
  const auto suite = kind->make(options);
  const auto judge = suite->new_judge();
  std::vector<FailingCase> failing;
  for (std::uint64_t number = 0; number < kMostCases && failing.size() < kFailures; ++number) {
    const CasePtr judged = numbered_case(*suite, number);
    std::vector<Failure> failures = judge->judge(*judged, {});
    const auto found = std::ranges::find_if(failures, [](const Failure& f) { return !f.hazard && !f.reproducer; });
    if (found != failures.end()) failing.push_back({judged, std::move(*found)});
  }
  if (failing.size() < kFailures) return false;
  while (state.KeepRunningBatch(kFailures)) {
    for (FailingCase one : failing) benchmark::DoNotOptimize(minimize_failure(*suite, *judge, one, {}));
  }
  return true;
}

void minimize_first_common_fault(benchmark::State& state, const SuiteKind* kind) {
  for (const CatalogueEntry& fault : kind->faults) {
    if (minimize_planted(state, kind, fault.name)) return state.SetLabel(fault.name);
  }
  state.SkipWithError("too few cases show any planted fault");
}

// Of cases from 2 nodes up, through every method and check and the triage. An iteration is a case.
void campaign(benchmark::State& state, const SuiteKind* kind) {
  constexpr std::uint64_t kBatch = 1024;
  const auto suite = kind->make({.most_nodes = of_size(state).most_nodes});
  const Judges judges = start_judges(*suite, 1);
  Triage triage(*suite, {.context = {.suite = std::string(kind->name)}});
  for (std::uint64_t first = 0; state.KeepRunningBatch(kBatch); first += kBatch) {
    run_campaign([&](std::uint64_t number) { return numbered_case(*suite, first + number); }, judges, triage,
                 {.runs = kBatch, .block = 64});
  }
  state.SetItemsProcessed(state.iterations());
}

void register_suite(const SuiteKind* kind) {
  const auto add = [&](std::string_view work, std::int64_t most_nodes, auto function, const auto&... more) {
    return benchmark::RegisterBenchmark(text("{}/{}", work, kind->name), function, kind, more...)
        ->RangeMultiplier(4)
        ->Range(16, most_nodes)
        ->Complexity();
  };
  for (const CatalogueEntry& family : kind->families) {
    add("generate_" + family.name, 256, generate, family.name);
  }
  add("mutate", 256, mutate);
  add("parse", 256, parse);
  add("minimize", 128, minimize_first_common_fault);
  add("campaign", 128, campaign)->MeasureProcessCPUTime();
}

}  // namespace
}  // namespace peakfuzz

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::ranges::for_each(peakfuzz::suites(), peakfuzz::register_suite);
  benchmark::RunSpecifiedBenchmarks();
}
