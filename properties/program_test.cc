// The program suite's promises: valid cases, a clean native pipeline, and a judge that renaming and scaling don't sway.
#include <algorithm>
#include <vector>

#include "properties/property.h"
#include "src/engine/minimizer.h"
#include "src/engine/suite.h"
#include "src/suites/program/case.h"
#include "src/suites/program/passes/pipeline.h"
#include "src/suites/program/suite.h"

namespace peakfuzz::program {
namespace {

const Suite& suite() {
  static const auto kSuite = suite_kind().make({.most_nodes = 20});
  return *kSuite;
}

// Programs shrink by the suite's reductions, applied to one place at a time.
rc::Gen<CasePtr> programs() {
  return [](rc::Random source, int /*size*/) {
    Random random(source.next());
    return rc::shrinkable::shrinkRecur(suite().generate(random), [](const CasePtr& whole) {
      std::vector<CasePtr> smaller;
      for (const Reduction& reduction : suite().reductions()) {
        for (std::size_t place = 0; place < reduction.count(*whole); ++place) {
          CasePtr candidate = reduction.apply(*whole, place, place + 1);
          if (candidate != nullptr && candidate->complexity() < whole->complexity())
            smaller.push_back(std::move(candidate));
        }
      }
      return rc::seq::fromContainer(std::move(smaller));
    });
  };
}

bool holds_for_programs(const std::function<void(const Case&)>& property, int repeats = 1) {
  const auto trial = [&] {
    for (int i = 0; i < repeats; ++i) {
      const CasePtr drawn = *programs();
      RC_LOG() << drawn->text();
      property(*drawn);
    }
  };
  return rc::check(trial);
}

// The reader refuses any program that is not valid, so writing and reading it is a full check.
void assert_valid(const Case& any) { RC_ASSERT(suite().parse(any.text(), "sample")->text() == any.text()); }

TEST(Programs, GeneratedMutatedAndSplicedOnesAreValidAndCompileRight) {
  const auto judge = suite().new_judge();
  const auto property = [&](const Case& parent) {
    Random random = schedule::any_random();
    const CasePtr mutant = suite().mutate(parent, random);
    const CasePtr spliced = suite().crossover(*mutant, *suite().generate(random), random);
    for (const Case* each : {&parent, mutant.get(), spliced.get()}) {
      assert_valid(*each);
      for (const Failure& failure : judge->judge(*each, {})) RC_FAIL(failure.headline + "\n" + each->text());
    }
  };
  EXPECT_TRUE(holds_for_programs(property, 10));
}

TEST(Programs, ReductionsKeepThemValidAndAddNoDeadCode) {
  EXPECT_TRUE(holds_for_programs([](const Case& whole) {
    for (const Reduction& reduction : suite().reductions()) {
      const std::size_t places = reduction.count(whole);
      for (std::size_t begin = 0; begin < places; ++begin) {
        const CasePtr reduced = reduction.apply(whole, begin, std::min(places, begin + 1 + begin % 3));
        if (reduced == nullptr) continue;
        assert_valid(*reduced);
        RC_ASSERT(reduced->realistic() || !whole.realistic());
      }
    }
  }));
}

TEST(Programs, ReuseChangesNeitherTheOrderNorTheEstimate) {
  const auto property = [](const Case& any) {
    const ProgramCase& sample = ProgramCase::of(any);
    const Compiled with = Pipeline().compile(sample.program, Config(sample.config).set(Option::kReuse, true));
    const Compiled without = Pipeline().compile(sample.program, Config(sample.config).set(Option::kReuse, false));
    RC_ASSERT((with.stages.back().order == without.stages.back().order));
    RC_ASSERT(with.estimated_peak.value() == without.estimated_peak.value());
  };
  EXPECT_TRUE(holds_for_programs(property, 5));
}

TEST(Programs, TheMinimizerKeepsTheFaultAndLeavesNoStepToTake) {
  const auto planted = suite_kind().make({.target = {.plants = {"view-keeps-nothing"}}});
  const auto judge = planted->new_judge();
  int minimized = 0;
  const auto property = [&](const Case& any) {
    std::vector<Failure> failures = judge->judge(any, {});
    if (failures.empty()) return;
    const Cause first = failures.front().cause;
    FailingCase failing = {suite().standalone(any), std::move(failures.front())};
    RC_ASSERT(minimize_failure(*planted, *judge, failing, {.seconds = 600}).complete);
    RC_ASSERT(reproduce(*judge, *failing.shown_by, first).has_value());
    const CasePtr smallest = failing.shown_by;
    minimize_failure(*planted, *judge, failing, {.seconds = 600});
    RC_ASSERT(failing.shown_by->text() == smallest->text());
    ++minimized;
  };
  EXPECT_TRUE(holds_for_programs(property, 30));
  EXPECT_GT(minimized, 3);
}

}  // namespace
}  // namespace peakfuzz::program
