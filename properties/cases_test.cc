// What happens to a case apart from running it: files, edits and minimization.
#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "properties/property.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/engine/minimizer.h"
#include "src/engine/suite.h"
#include "src/suites/schedule/generate/mutator.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/suite.h"
#include "src/suites/schedule/targets/faults.h"

namespace peakfuzz::schedule {
namespace {

// Field by field, since comparing texts would miss what the writer leaves out. A file may renumber the groups.
void assert_same(const Graph& one, const Graph& other) {
  RC_ASSERT(one.node_count() == other.node_count());
  RC_ASSERT(one.buffer_count() == other.buffer_count());
  for (const NodeId id : one.nodes()) {
    RC_ASSERT(one.name(id) == other.name(id));
    RC_ASSERT((one[id].kind == other[id].kind && one[id].runtime_ns == other[id].runtime_ns));
    RC_ASSERT(std::ranges::equal(one.reads(id), other.reads(id)));
    RC_ASSERT(std::ranges::equal(one.after(id), other.after(id)));
    for (const NodeId peer : one.nodes()) {
      if ((one[id].group == one[peer].group) != (other[id].group == other[peer].group)) RC_FAIL("the groups differ");
    }
  }
  const auto fields = [](const Buffer& buffer) {
    const auto& [size, size_alloc, size_free, producer, mutates, member_of, tuple, freeable, returned] = buffer;
    return std::tuple(size, size_alloc, size_free, producer, mutates, member_of, tuple, freeable, returned);
  };
  for (const BufferId id : one.buffers()) {
    RC_ASSERT(one.name(id) == other.name(id));
    if (fields(one[id]) != fields(other[id])) RC_FAIL(one.name(id) + " differs");
  }
}

// The reader validates all that a file can get wrong.
void assert_valid(const Graph& graph, const Settings& settings) {
  const GraphFile read = parse_graph(graph_text(graph, settings), "sample");
  assert_same(graph, read.graph);
  RC_ASSERT((read.settings == settings));
}

TEST(RoundTrip, GraphText) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    Random random = any_random();
    assert_valid(sample.graph(), sample.settings());
    assert_valid(with_stated_sizes(sample.graph(), random), {});
    assert_same(sample.graph(), parse_graph(graph_line(sample.graph()), "sample").graph);
    const std::string text = sample.whole->text();
    const GraphFile read = parse_graph(text, "sample");
    RC_ASSERT(graph_text(read.graph, read.settings) == text);
  }));
}

TEST(RoundTrip, Gzip) {
  const TempFolder folder;
  const std::string path = folder.path() + "/case.json.gz";
  EXPECT_TRUE(holds({.hundreds = 1}, [&](const Sample& sample) {
    write_file(path, sample.whole->text());
    RC_ASSERT(read_text(path) == sample.whole->text());
    assert_same(sample.graph(), read_graph(path).graph);
  }));
}

TEST(RoundTrip, SettingsAsJsonAndAsFlags) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    const Settings& settings = sample.settings();
    const Json json = parse_json(settings.json().line(), "settings");
    RC_ASSERT((Settings::from_json(Field(json, "settings")) == settings));
    Settings assigned;
    for (const Setting setting : all_settings()) {
      if (settings.has(setting))
        assigned.assign(std::string(info(setting).name) + '=' + setting_json(setting, settings[setting]).line());
    }
    RC_ASSERT((assigned == settings));
  }));
}

TEST(RoundTrip, Draft) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    const Graph rebuilt = Draft(sample.graph()).build();
    assert_same(sample.graph(), rebuilt);
    RC_ASSERT(graph_text(rebuilt) == graph_text(sample.graph()));
    assert_same(sample.graph(), reordered(sample.graph(), starting_order(sample.graph())));
  }));
}

TEST(Edits, MutantsAreValid) {
  EXPECT_TRUE(holds({.hundreds = 5}, [](const Sample& sample) {
    constexpr std::size_t kMostNodes = 30;
    Random random = any_random();
    GraphFile file = {sample.graph(), sample.settings()};
    for (int generation = 0; generation < 5; ++generation) {
      file = mutate_graph(file.graph, file.settings, kMostNodes, random);
      RC_ASSERT(file.graph.node_count() >= 1U);
      RC_ASSERT(file.graph.node_count() <= kMostNodes);
      assert_valid(file.graph, file.settings);
    }
  }));
}

TEST(Edits, CrossoversAreValid) {
  EXPECT_TRUE(holds({}, [](const Sample& sample) {
    constexpr std::size_t kMostNodes = 32;
    const Sample donor = *samples(kMostNodes);
    Random random = any_random();
    const Graph child = splice_graphs(sample.graph(), donor.graph(), kMostNodes, random);
    RC_ASSERT(child.node_count() >= 1U);
    RC_ASSERT(child.node_count() <= kMostNodes);
    assert_valid(child, {});
  }));
}

TEST(Edits, ReductionsAreValid) {
  EXPECT_TRUE(holds({.hundreds = 1, .most_nodes = 10}, [](const Sample& sample) {
    for (const Shrink& shrink : shrinks_of(*sample.whole)) {
      if (const Sample smaller = {shrink.apply(*sample.whole)}; smaller.whole != nullptr)
        assert_valid(smaller.graph(), smaller.settings());
    }
  }));
}

// Returns whether the sample failed at all.
bool assert_minimizes(const Suite& suite, Judge& judge, const PlantedFault<Injection>& fault, const Sample& sample) {
  std::vector<Failure> failures = judge.judge(*sample.whole, {});
  const auto found = std::ranges::find_if(
      failures, [&](const Failure& failure) { return failure.cause.check == fault.check && !failure.reproducer; });
  if (found == failures.end()) return false;
  FailingCase failing = {sample.whole, *found};
  const Minimized result = minimize_failure(suite, judge, failing, {.seconds = 600});
  RC_ASSERT(result.complete);
  RC_ASSERT((result.smallest->complexity() <= sample.whole->complexity()));

  const Cause& cause = failing.failure.cause;
  RC_ASSERT(cause.covers(found->cause));
  RC_ASSERT(reproduce(judge, *suite.parse(result.smallest->text(), "minimized"), cause).has_value());

  for (const Shrink& shrink : shrinks_of(*result.smallest)) {
    const CasePtr smaller = shrink.end - shrink.begin == 1 ? shrink.apply(*result.smallest) : nullptr;
    if (smaller == nullptr) continue;
    for (const Failure& failure : judge.judge(*smaller, {.focus = &cause})) {
      if (!failure.reproducer && failure.cause.covers(cause)) RC_FAIL("it shrinks further, to " + smaller->text());
    }
  }
  return true;
}

TEST(Minimizer, KeepsTheFaultAndLeavesNoSingleStep) {
  const auto faults = planted_faults();
  for (const std::string_view name : {"lpmf-ignores-guards", "collective-chain-ignored", "members-allocate",
                                      "last-user-stale", "prediction-after-freeing", "double-reader-repeated"}) {
    const auto fault = std::ranges::find(faults, name, &PlantedFault<Injection>::name);
    ASSERT_NE(fault, faults.end()) << name;
    const std::unique_ptr<Suite> suite =
        suite_kind().make({.target = {.plants = {std::string(name)}}, .methods = {std::string(fault->method)}});
    const std::unique_ptr<Judge> judge = suite->new_judge();
    int minimized = 0;
    EXPECT_TRUE(holds({.hundreds = 5, .most_nodes = 20}, [&](const Sample& sample) {
      if (assert_minimizes(*suite, *judge, *fault, sample)) ++minimized;
    })) << name;
    EXPECT_GT(minimized, 0) << name;
  }
}

}  // namespace
}  // namespace peakfuzz::schedule
