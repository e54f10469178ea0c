#include "peakfuzz/fuzzer.h"

#include <cstdio>
#include <cstdlib>

#include "src/api/internal.h"
#include "src/engine/guided/libfuzzer.h"

namespace peakfuzz::api {

void fuzz(const Scheduler& scheduler, int argc, char** argv) {
  const std::unique_ptr<Suite> suite = outsiders_suite(24);
  const auto test = [&](std::string_view input) {
    const CasePtr parsed = case_of_input(*suite, input);
    if (parsed == nullptr) return false;
    const Graph graph = Internal::graph_of(parsed);
    std::vector<std::uint32_t> features;
    const std::string fault = fault_report(scheduler, graph, &features);
    report_features(features);
    if (fault.empty()) return true;
    const Graph small = minimize(scheduler, graph);
    const std::string report = find_fault(scheduler, small);
    // A scheduler that depends on chance may not fail again.
    std::fprintf(stderr, "\n%s\nThe graph:\n%s\n", (report.empty() ? fault : report).c_str(),
                 (report.empty() ? graph : small).json().c_str());
    std::abort();
  };
  std::vector<std::string> arguments(argv, argv + argc);
  // A graph's text is longer than libFuzzer's default limit. A later flag overrides this one.
  arguments.insert(arguments.begin() + 1, "-max_len=32768");
  run_libfuzzer({.suite = suite.get(), .test = test}, std::move(arguments));
}

}  // namespace peakfuzz::api
