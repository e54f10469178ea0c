// The compile suite's promises: cases that have one exact meaning, that are worth a compile, and that shrink.

#include <set>

#include "properties/cases.h"
#include "properties/property.h"
#include "src/engine/shrinks.h"
#include "src/suites/compile/case.h"
#include "src/suites/compile/suite.h"

namespace peakfuzz::compile {
namespace {

const Suite& suite() {
  static const auto kSuite = suite_kind().make({.most_nodes = 20});
  return *kSuite;
}

bool holds_for_cases(const std::function<void(const FunctionCase&)>& property) {
  return rc::check([&] {
    const CasePtr drawn = *cases_of(suite());
    RC_LOG() << drawn->text();
    property(FunctionCase::of(*drawn));
  });
}

void assert_survives_its_file(const Case& written) {
  const CasePtr read = suite().parse(written.text(), "sample");
  RC_ASSERT(read->text() == written.text());
  RC_ASSERT(FunctionCase::of(*read).meaning.looks_like(FunctionCase::of(written).meaning));
}

TEST(Functions, SurviveTheirFiles) { EXPECT_TRUE(holds_for_cases(assert_survives_its_file)); }

TEST(Functions, MutateIntoOnesThatAreWorthCompiling) {
  EXPECT_TRUE(holds_for_cases([](const FunctionCase& parent) {
    Random random = schedule::any_random();
    const CasePtr donor = suite().generate(random);
    for (const CasePtr& child : {donor, suite().mutate(parent, random), suite().crossover(parent, *donor, random)}) {
      RC_ASSERT(FunctionCase::of(*child).is_worth_compiling());
      assert_survives_its_file(*child);
    }
  }));
}

TEST(Functions, ShrinkWithoutGainingAConditionOrLosingTheirMeaning) {
  EXPECT_TRUE(holds_for_cases([](const FunctionCase& whole) {
    for (const Shrink& shrink : shrinks_of(whole, suite().reductions())) {
      const CasePtr smaller = shrink.apply(whole);
      if (smaller == nullptr) continue;
      RC_ASSERT(std::ranges::includes(whole.conditions(), FunctionCase::of(*smaller).conditions()));
      assert_survives_its_file(*smaller);
    }
  }));
}

TEST(Functions, UseEveryOperation) {
  std::set<std::string_view> missing;
  for (const Op& op : ops()) missing.insert(op.name);
  for (std::uint64_t number = 0; number < 5000 && missing.size() > 1; ++number) {
    Random random(1, number);
    const CasePtr made = suite().generate(random);
    for (const Node& node : FunctionCase::of(*made).function.nodes) missing.erase(node.op->name);
  }
  EXPECT_EQ(missing, std::set<std::string_view>{"call"});
}

}  // namespace
}  // namespace peakfuzz::compile
