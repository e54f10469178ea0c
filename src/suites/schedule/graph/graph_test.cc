#include "src/suites/schedule/graph/graph.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/testing/graphs.h"

namespace peakfuzz::schedule {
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

std::string after_edges(const Graph& graph) {
  std::vector<std::string> edges;
  for (const NodeId node : graph.nodes()) {
    for (const BufferId after : graph.after(node)) edges.push_back(graph.name(after) + ">" + graph.name(node));
  }
  return join(edges, " ");
}

Graph parsed(std::string_view members) {
  return parse_graph(text(R"({{"format": "peakfuzz.graph", "version": 1, {}}})", members), "f").graph;
}

std::string refusal_of_node(std::string_view fields) {
  try {
    parsed(text(R"("inputs": [{{"name": "x"}}], "nodes": [{{"name": "A", "reads": ["x"], {}}}])", fields));
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(ReadDetails, AreRefusedByPlaceAndCause) {
  EXPECT_THAT(refusal_of_node(R"("read_sizes": {"y": 1})"), HasSubstr("read_sizes.y is about \"y\", which reads does"));
  EXPECT_THAT(refusal_of_node(R"("read_sizes": {"x": -1})"), HasSubstr("read_sizes.x is negative"));
  EXPECT_THAT(refusal_of_node(R"("read_sizes": [1])"), HasSubstr("read_sizes must be"));
  EXPECT_THAT(refusal_of_node(R"("weak_reads": ["y"])"), HasSubstr("weak_reads[0] is about \"y\""));
  EXPECT_THAT(refusal_of_node(R"("weak_reads": ["x"])"), HasSubstr("an input"));
  EXPECT_THAT(refusal_of_node(R"("collective": "all_reduce")"), HasSubstr("for nodes of the kind collective"));
  EXPECT_THAT(refusal_of_node(R"("kind": "collective", "collective": "sum")"), HasSubstr("not all_gather, all_reduce"));
}

TEST(ReadDetails, SurviveAFileAndADraftWhileTheirReadsDo) {
  const Graph graph = parsed(R"("inputs": [{"name": "x", "size": 8}], "nodes": [
      {"name": "A", "kind": "collective", "collective": "reduce_scatter", "reads": ["x"], "outputs": [{"name": "a"}]},
      {"name": "B", "reads": ["a", "x"], "weak_reads": ["a"], "read_sizes": {"x": 2}}])");
  const std::string written = graph_text(Draft(graph).build());
  EXPECT_THAT(written, HasSubstr(R"("weak_reads": ["a"], "read_sizes": {"x": 2})"));
  EXPECT_THAT(written, HasSubstr(R"("collective": "reduce_scatter")"));
  EXPECT_EQ(graph_text(parse_graph(written, "f").graph), written);

  Draft draft(graph);
  draft.nodes.erase(draft.nodes.begin());
  draft.buffers[draft.inputs.front()].size = 2;
  EXPECT_TRUE(draft.build().read_details(NodeId{0}).empty());
}

// B overwrites the name that A makes, but reads only the input. Whoever reads `b` keeps the bytes of `a` alive.
TEST(ImpliedEdges, KeepAMutationBehindANameThatFreesBytes) {
  constexpr std::string_view kMembers = R"("inputs": [{{"name": "x"}}], "nodes": [
      {{"name": "A", "outputs": [{{"name": "a", "mutates": "x", "size_alloc": 4, "size_free": {}}}]}},
      {{"name": "B", "reads": ["x"], "outputs": [{{"name": "b", "mutates": "a"}}]}},
      {{"name": "C", "reads": ["x"], "outputs": [{{"name": "c", "mutates": "b"}}]}}])";
  const Graph stored = parsed(text(kMembers, 4));
  EXPECT_EQ(after_edges(stored), "a>B b>C");
  EXPECT_EQ(after_edges(parsed(text(kMembers, 0))), "");

  Draft draft(stored);
  EXPECT_EQ(graph_text(draft.build()), graph_text(stored));
  draft.nodes[1].after.clear();
  EXPECT_THAT(draft.build().reads(NodeId{1}).size(), 2);
}

TEST(ImpliedEdges, KeepEffectsInOrder) {
  const Graph graph = sketch(R"(
      R random -> r:1
      S send -> s:0
      C collective -> c:1
      D collective ~c -> d:1
      Q random -> q:1
      I conditional d -> i:1
      V receive -> v:1)");
  EXPECT_EQ(after_edges(graph), "s>C c>D s>D r>Q s>I c>I i>V");
  EXPECT_EQ(graph_text(parse_graph(graph_text(graph), "f").graph), graph_text(graph));
  EXPECT_THAT(refusal("A send"), HasSubstr("node \"A\": effect needs an output"));
  EXPECT_THAT(refusal("A wait send -> a:1"), HasSubstr("effect is for nodes of the kinds"));
}

TEST(OtherRanks, FollowTheirNodesAndBuffersThroughEdits) {
  const Graph graph = parsed(R"("repeat": "in_series", "nodes": [
      {"name": "A", "outputs": [{"name": "a", "size": 1}]},
      {"name": "B", "other_runtimes_ns": [5], "outputs": [{"name": "b", "size": 2, "other_sizes": [2, 3]}],
       "origin": {"module": "mlp", "source": "/src/train.py:41"}}], "inputs": [{"name": "x", "size": 7}])");
  Draft draft(graph);
  draft.nodes.erase(draft.nodes.begin());
  draft.forget_names();
  const Graph edited = parse_graph(graph_text(draft.build()), "f").graph;
  EXPECT_EQ(edited.rank_count(), 3);
  EXPECT_EQ(edited.repeat(), Repeat::kInSeries);
  EXPECT_EQ(edited.origin(NodeId{0}), "mlp (train.py:41)");
  EXPECT_EQ(on_rank(edited, 1)[NodeId{0}].runtime_ns, 5);
  EXPECT_EQ(on_rank(edited, 2)[NodeId{0}].runtime_ns, 0);
  EXPECT_EQ(on_rank(edited, 2)[BufferId{1}].size, 3);
  EXPECT_EQ(on_rank(edited, 2).rank_count(), 1);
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
}  // namespace peakfuzz::schedule
