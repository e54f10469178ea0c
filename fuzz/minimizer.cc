// Plants a fault that follows from the case, and minimizes whatever that breaks.
#include "src/engine/minimizer.h"

#include "fuzz/target.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/suite.h"

namespace peakfuzz::schedule {
namespace {

void minimize_planted_fault(const Suite& mutator, const Case& input) {
  static const std::vector<CatalogueEntry> kFaults = suite_kind().faults;
  const std::string original = input.text();
  const CatalogueEntry& fault = kFaults[scramble(stable_hash(original)) % kFaults.size()];
  const auto suite = suite_kind().make(
      {.target = {.plants = {fault.name}}, .methods = {*fault.more.find("method")->as<std::string>()}});
  const auto judge = suite->new_judge();
  std::vector<Failure> failures = judge->judge(input, {.thorough = true});
  if (failures.empty()) return;

  const Cause cause = failures.front().cause;
  const CasePtr start = failures.front().reproducer ? failures.front().reproducer : mutator.parse(original, "");
  FailingCase failing = {start, std::move(failures.front())};
  minimize_failure(*suite, *judge, failing, {});
  require(failing.shown_by->complexity() <= start->complexity(), "the result is no larger");
  require(generalize(*suite, *judge, failing).covers(cause), "the cause covers the original failure");
  const CasePtr stored = suite->parse(failing.shown_by->text(), "");
  require(reproduce(*judge, *stored, cause).has_value(), "the result still fails, from its file");
  judge->explain(*failing.shown_by, failing.failure);
}

}  // namespace
}  // namespace peakfuzz::schedule

peakfuzz::FuzzTarget peakfuzz::fuzz_target() { return {.test_case = schedule::minimize_planted_fault}; }
