#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "src/base/files.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/generate/families.h"
#include "src/suites/schedule/generate/small_graphs.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/realism.h"
#include "src/suites/schedule/suite.h"
#include "src/suites/schedule/testing/graphs.h"

namespace peakfuzz::schedule {
namespace {

using testing::HasSubstr;

TEST(Families, MakeExactlyTheNodesAskedFor) {
  for (const GraphFamily& family : families()) {
    for (std::size_t nodes = 1; nodes < 200; ++nodes) {
      Random random(nodes);
      ASSERT_EQ(generate_graph(family, nodes, random).node_count(), nodes) << family.name;
    }
  }
}

TEST(Generator, SwitchesEachFeatureOnAndOffInBothKindsOfShape) {
  const auto suite = suite_kind().make({});
  constexpr int kCases = 3000;
  std::map<std::string, int> in_any;
  std::map<std::string, int> in_realistic;
  int realistic = 0;
  for (int number = 0; number < kCases; ++number) {
    Random random(1, number);
    const CasePtr generated = suite->generate(random);
    realistic += generated->realistic() ? 1 : 0;
    for (const std::string& condition : ScheduleCase::of(*generated).conditions({})) {
      ++in_any[condition];
      if (generated->realistic()) ++in_realistic[condition];
    }
  }
  EXPECT_EQ(in_any.size(), 19 + kSettingCount);
  for (const auto& [condition, cases] : in_any) EXPECT_LT(cases, kCases * 9 / 10) << condition;
  // Inductor has no stated sizes, no node without outputs, and no `after` edge on an input.
  EXPECT_EQ(in_realistic.size(), in_any.size() - 3);
  EXPECT_GT(realistic, kCases * 4 / 10);
  EXPECT_LT(realistic, kCases * 8 / 10);
}

TEST(SmallGraphs, NeverRepeat) {
  std::set<std::string> seen;
  for (std::uint64_t number = 0; number < count_small_graphs(2); ++number)
    seen.insert(graph_text(small_graph(2, number)));
  EXPECT_EQ(seen.size(), 12U * 12 * 3 * 2);
}

TEST(Shapes, OfRealGraphsAreRealistic) {
  const std::vector<std::string> paths = files_under("corpus/real");
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) EXPECT_EQ(first_unrealistic_shape(read_graph(path).graph), "") << path;
}

TEST(Shapes, ThatInductorNeverEmitsAreNamed) {
  EXPECT_THAT(first_unrealistic_shape(sketch("weight x:1\nC collective x -> c:1")), HasSubstr("without a wait"));
  EXPECT_THAT(first_unrealistic_shape(sketch("weight x:1\nC collective x -> c:1\nW wait c -> w=c")),
              HasSubstr("collective's input"));
  EXPECT_THAT(first_unrealistic_shape(sketch("A -> a:1\nB ~a -> b:1")), HasSubstr("guards no write"));
  EXPECT_THAT(first_unrealistic_shape(sketch("A -> a:1\nB a -> b:1\nM a -> m=a")),
              HasSubstr("no edge from its reader"));
  EXPECT_EQ(first_unrealistic_shape(sketch("A -> a:1\nB a -> b:1\nM a ~b -> m=a")), "");
}

}  // namespace
}  // namespace peakfuzz::schedule
