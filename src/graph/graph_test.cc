#include "src/graph/graph.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/error.h"
#include "src/graph/draft.h"
#include "src/graph/graph_file.h"
#include "src/graph/settings.h"
#include "src/testing/graphs.h"

namespace peakfuzz {
namespace {

using testing::HasSubstr;

std::string refusal(std::string_view lines) {
  try {
    sketch(lines);
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Validation, NamesTheNodeAndTheField) {
  EXPECT_THAT(refusal("A c -> a:1\nB a -> b:1\nC b -> c:1"), HasSubstr("cycle: A -> C -> B -> A"));
  EXPECT_THAT(refusal("A ~a -> a:1"), HasSubstr("after names \"a\", which closes a cycle: A -> A"));
  EXPECT_THAT(refusal("A b -> a:1\nB -> b:1"), HasSubstr("node \"A\": reads names \"b\", which the later node \"B\""));
  EXPECT_THAT(refusal("A -> a:1\nA -> b:1"), HasSubstr("node \"A\": name is repeated"));
  EXPECT_THAT(refusal("input a:1\nA -> a:1"), HasSubstr("outputs[0].name \"a\" is repeated"));
  EXPECT_THAT(refusal("A x -> a:1"), HasSubstr("node \"A\": reads names the unknown buffer \"x\""));
  EXPECT_THAT(refusal("A -> a:1\nreturn b"), HasSubstr("outputs[0] names the unknown buffer"));
  EXPECT_THAT(refusal("A -> a:-1"), HasSubstr("node \"A\": outputs[0].size is negative"));
  EXPECT_THAT(refusal("A -> a:1\nB -> b=a"), HasSubstr("reads must name that storage"));
  EXPECT_THAT(refusal("A -> a:1\nB a -> b:1<a"), HasSubstr("not a tuple"));
}

TEST(Validation, AllowsSizesUpToTheLimit) {
  EXPECT_EQ(refusal("A -> a:4611686018427387903 b:1"), "accepted");
  EXPECT_THAT(refusal("A -> a:4611686018427387903 b:2"), HasSubstr("output \"b\": size overflows"));
}

TEST(Validation, BlamesANewerVersionBeforeItsContent) {
  const auto read = [] { parse_graph(R"({"format": "peakfuzz.graph", "nodes": [7], "version": 2})", "f"); };
  EXPECT_THAT(read, testing::ThrowsMessage<InputError>(HasSubstr("version 2 of peakfuzz.graph is newer")));
}

TEST(Draft, MendsWhatAnEditBroke) {
  Draft draft(sketch("T -> t:tuple\nM t -> m:4<t\nA -> a:2\nW a m -> w=a"));
  draft.nodes.erase(draft.nodes.begin());
  draft.nodes.back().reads.clear();
  // The member has lost its tuple, and the write gets its read back.
  EXPECT_EQ(graph_text(draft.build()), graph_text(sketch("M -> m:4\nA -> a:2\nW a -> w=a")));
}

TEST(Settings, TakePythonsSpellingsAndRefuseNonsense) {
  Settings settings;
  settings.assign("reorder_iterative_unsafe_collectives_reorder=False");
  settings.assign("reorder_iterative_debug_limit_to_reorder=None");
  EXPECT_FALSE(settings.on(Setting::kRaiseUnsafe));
  EXPECT_EQ(settings[Setting::kRaiseLimit], kNoLimit);
  EXPECT_EQ(settings[Setting::kSinkBudget], 0.2);
  for (const char* bad : {"nonsense=1", "sink_iterative_peak_memory_budget=-1", "sink_iterative_peak_memory_budget"}) {
    EXPECT_THROW(settings.assign(bad), InputError) << bad;
  }
}

}  // namespace
}  // namespace peakfuzz
