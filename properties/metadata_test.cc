// The metadata suite's promises: valid cases, edits that can be taken back, and an updater that is right and frugal.

#include "properties/cases.h"
#include "properties/property.h"
#include "src/engine/shrinks.h"
#include "src/suites/metadata/case.h"
#include "src/suites/metadata/checks.h"
#include "src/suites/metadata/passes/updater.h"
#include "src/suites/metadata/suite.h"

namespace peakfuzz::metadata {
namespace {

const Suite& suite() {
  static const auto kSuite = suite_kind().make({.most_nodes = 20});
  return *kSuite;
}

bool holds_for_cases(int repeats, const std::function<void(const EditsCase&)>& property) {
  return rc::check([&] {
    for (int i = 0; i < repeats; ++i) {
      const CasePtr drawn = *cases_of(suite());
      RC_LOG() << drawn->text();
      property(EditsCase::of(*drawn));
    }
  });
}

void assert_survives_its_file(const Case& written) {
  const CasePtr read = suite().parse(written.text(), "sample");
  RC_ASSERT(read->text() == written.text());
  RC_ASSERT(read->complexity() == written.complexity());
  const bool same_values = EditsCase::of(*read).states.back().values == EditsCase::of(written).states.back().values;
  RC_ASSERT(same_values);
}

void assert_updates_exactly(const EditsCase& played) {
  TypedGraph graph = played.states.front().graph;
  ChangeDetector detector;
  Updater updater(graph, played.states.front().values, detector);
  for (std::size_t round = 1; round < played.states.size(); ++round) {
    for (const Step& step : played.states[round].steps) RC_ASSERT(graph.apply(step) == nullptr);
    const bool frugal = updater.update() == needed_nodes(played, round);
    const bool right = updater.values() == played.states[round].values;
    RC_ASSERT(frugal && right);
  }
}

TEST(Edits, GeneratedMutatedAndSplicedOnesAreValidAndUpdatedExactly) {
  EXPECT_TRUE(holds_for_cases(10, [](const EditsCase& parent) {
    Random random = schedule::any_random();
    const CasePtr mutant = suite().mutate(parent, random);
    const CasePtr spliced = suite().crossover(*mutant, *suite().generate(random), random);
    for (const Case* each : {static_cast<const Case*>(&parent), mutant.get(), spliced.get()}) {
      RC_ASSERT(each->nodes() <= 20U);
      assert_survives_its_file(*each);
      assert_updates_exactly(EditsCase::of(*each));
    }
  }));
}

TEST(Edits, ReductionsKeepThemValid) {
  EXPECT_TRUE(holds_for_cases(1, [](const EditsCase& whole) {
    std::size_t gains = 0;
    for (const Shrink& shrink : shrinks_of(whole, suite().reductions())) {
      const CasePtr smaller = shrink.apply(whole);
      if (smaller != nullptr && ++gains % 8 == 1) assert_survives_its_file(*smaller);
    }
    RC_ASSERT(gains > 0U);
  }));
}

TEST(Edits, UndoingThemAllRestoresTheGraphAndItsMetadata) {
  EXPECT_TRUE(holds_for_cases(10, [](const EditsCase& played) {
    EditSequence sequence = played.sequence;
    for (std::size_t number = sequence.edits.size(); number-- > 0;)
      sequence.edits.push_back({.kind = EditKind::kUndo, .index = number, .starts_round = true});
    const CasePtr undone = make_case(sequence);
    RC_ASSERT(undone != nullptr);
    const State& first = EditsCase::of(*undone).states.front();
    const State& last = EditsCase::of(*undone).states.back();
    const auto is_restored = [&](NodeId node) {
      return first.graph[node] == last.graph[node] && first.values[node] == last.values[node];
    };
    const bool restored =
        first.graph.order() == last.graph.order() && std::ranges::all_of(first.graph.order(), is_restored);
    RC_ASSERT(restored);
    assert_updates_exactly(EditsCase::of(*undone));
  }));
}

}  // namespace
}  // namespace peakfuzz::metadata
