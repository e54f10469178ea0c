// Does one of two things with the first cases that a seed gives the compile suite.
//
//   functions agree PYTHON CASES SEED    Runs them in eager PyTorch, and prints each on which the interpreter
//   disagrees. functions write FOLDER CASES SEED    Writes the Python source of each.

#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/suites/compile/function/source.h"
#include "src/suites/compile/suite.h"
#include "src/suites/compile/target.h"

namespace peakfuzz::compile {
namespace {

CasePtr generated(std::uint64_t seed, std::uint64_t number) {
  static const auto kSuite = suite_kind().make({});
  Random random(seed, number);
  return kSuite->generate(random);
}

int write(const std::string& folder, std::uint64_t cases, std::uint64_t seed) {
  make_folders(folder);
  for (std::uint64_t number = 0; number < cases; ++number) {
    const CasePtr made = generated(seed, number);
    const FunctionCase& written = FunctionCase::of(*made);
    write_file(text("{}/{:06}.py", folder, number), module_source(written.function, written.meaning));
  }
  return 0;
}

int agree(const std::string& python, std::uint64_t cases, std::uint64_t seed) {
  const auto target = worker_target({.target = "torch", .python = python});
  const TempFolder scratch;
  std::map<std::string, std::uint64_t> counts;
  for (std::uint64_t number = 0; number < cases; ++number) {
    const CasePtr made = generated(seed, number);
    const FunctionCase& judged = FunctionCase::of(*made);
    const Answer answer = target->ask({.judged = &judged, .route = Route::kEager, .scratch = scratch.path()});
    // The interpreter does not know autograd's rules, or what a release allows inside a block.
    const Function& function = judged.function;
    const bool may_decline = function.trains() || function.has(Kind::kCond) || function.has(Kind::kWhile);
    const std::string problem = answer.error              ? answer.error->message
                                : answer.declined.empty() ? disagreement(judged.meaning, answer)
                                : may_decline             ? ""
                                                          : answer.detail;
    ++counts[!problem.empty() ? "differ" : answer.declined.empty() ? "agree" : answer.declined];
    if (!problem.empty()) std::fputs(text("Case {}: {}\n{}", number, problem, made->text()).c_str(), stderr);
  }
  Json result = Json::object({{"agree", 0}, {"differ", 0}});
  for (const auto& [outcome, count] : counts) result.set(outcome, count);
  std::fputs(result.pretty().c_str(), stdout);
  return counts.contains("differ") ? 1 : 0;
}

}  // namespace
}  // namespace peakfuzz::compile

int main(int argc, char** argv) try {
  const std::string_view verb = argc == 5 ? argv[1] : "";
  if (verb != "agree" && verb != "write") throw std::invalid_argument("usage: functions agree|write PATH CASES SEED");
  const auto run = verb == "agree" ? peakfuzz::compile::agree : peakfuzz::compile::write;
  return run(argv[2], std::stoull(argv[3]), std::stoull(argv[4]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
