// All in one file, because each GoogleTest program adds many seconds to the build.
#include <gtest/gtest.h>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/tools/import.h"
#include "src/workflows/check.h"
#include "src/workflows/confirm.h"
#include "src/workflows/diff.h"
#include "src/workflows/fuzz.h"
#include "src/workflows/inspect.h"
#include "src/workflows/merge.h"

namespace peakfuzz {
namespace {

// Making both large buffers first gives a peak of 201 bytes. Finishing with one before making the other gives 102.
constexpr const char* kWastefulGraph = R"({"format": "peakfuzz.graph", "version": 1, "outputs": ["c", "d"], "nodes": [
  {"name": "A", "outputs": [{"name": "a", "size": 100}]}, {"name": "B", "outputs": [{"name": "b", "size": 100}]},
  {"name": "C", "reads": ["a"], "outputs": [{"name": "c", "size": 1}]},
  {"name": "D", "reads": ["b"], "outputs": [{"name": "d", "size": 1}]}]})";

class Workflows : public testing::Test, public Listener {
 protected:
  void note(std::string_view message) override { notes += message; }
  std::string at(std::string_view name) const { return text("{}/{}", folder.path(), name); }
  std::string write(std::string_view name, std::string_view content) const {
    make_folders(parent_folder(at(name)));
    write_file(at(name), content);
    return at(name);
  }
  RunReport fuzz_faulty_dfs(std::string_view out, CampaignChoice campaign = {.seed = 1, .runs = 300}) {
    return fuzz({.test = faulty_dfs, .campaign = campaign, .files = {.out = at(out)}}, *this);
  }
  RunReport diff_of(const TestOptions& test, const TargetChoice& base) {
    return diff({test, base, {.seed = 1, .runs = 1000}, {.out = at("diff")}}, *this);
  }

  TempFolder folder;
  std::string notes;
  TestOptions faulty_dfs = {.target = {.plants = {"isolated-node-lost"}}, .suite = {.methods = {"dfs"}}};
};

TEST_F(Workflows, DiffTellsWhatBrokeFromWhatWasFixed) {
  const RunReport worse = diff_of(faulty_dfs, {});
  ASSERT_EQ(worse.failures(), 1U);
  EXPECT_EQ(worse.entries[0].cause.check, "permutation");
  EXPECT_TRUE(Field(worse.summary, "").items("fixed").empty());
  EXPECT_EQ(replay(worse.entries[0].path, {}, *this).failures(), 1U);

  const RunReport better = diff_of({.suite = faulty_dfs.suite}, faulty_dfs.target);
  EXPECT_EQ(Field(better.summary, "").items("fixed").size(), 1U);
  EXPECT_EQ(better.failures(), 0U);
}

TEST_F(Workflows, DiffDoesNotBlameAChangeForTheBasesFault) {
  EXPECT_THROW(diff_of(faulty_dfs, faulty_dfs.target), InputError);
  TestOptions changed = faulty_dfs;
  changed.target.plants.emplace_back("ties-by-name");
  const RunReport result = diff_of(changed, faulty_dfs.target);
  EXPECT_EQ(Field(result.summary, "")["shared"].natural(), 1);
  EXPECT_TRUE(result.failures() == 0 && Field(result.summary, "").items("fixed").empty());
}

TEST_F(Workflows, MergedShardsEqualOneRunAndCountOnce) {
  const RunReport whole = fuzz_faulty_dfs("whole");
  for (const int shard : {0, 1})
    fuzz_faulty_dfs(text("shards/{}", shard), {.seed = 1, .runs = 300, .shard = {{shard, 2}}});
  merge_runs({at("shards")}, at("first"), *this);
  const RunReport merged = merge_runs({at("shards"), at("first")}, at("second"), *this);
  EXPECT_EQ(merged.cases, 300);
  ASSERT_EQ(merged.entries.size(), 1U);
  EXPECT_EQ(merged.entries[0].cause, whole.entries.at(0).cause);
  EXPECT_EQ(merged.entries[0].count, whole.entries.at(0).count);
  EXPECT_EQ(parent_folder(merged.entries[0].path), at("second"));
  EXPECT_THROW(merge_runs({parent_folder(write("other/notes.txt", ""))}, at("third"), *this), InputError);
}

TEST_F(Workflows, ImportOverwritesNothingAndGoesOnPastABadFile) {
  const std::string good =
      write("g.json", R"({"nodes": [{"name": "A", "buffer_names": ["a"]}], "buffers": [{"name": "a",
    "size": 8, "size_alloc": 8, "size_free": 8, "is_input": false, "is_output": true, "deps": [], "unmet_deps": []}]})");
  const std::string bad = write("bad.json", R"({"nodes": [{"name": "A", "buffer_names": ["a"]}], "buffers": []})");
  const schedule::Import result = schedule::import_graphs({.paths = {good, bad, good}, .out = at("graphs")});
  ASSERT_EQ(result.graphs.size(), 2U);
  EXPECT_NE(result.graphs[0].path, result.graphs[1].path);
  ASSERT_EQ(result.errors.size(), 1U);
  EXPECT_TRUE(result.errors[0].contains("bad.json"));
  EXPECT_EQ(check({.paths = {at("graphs")}, .files = {.out = at("out")}}, *this).cases, 2);
}

TEST_F(Workflows, InspectComparesMethodsInANewFolderEachTime) {
  const InspectOptions options = {write("g.json", kWastefulGraph), at("debug"), {.suite = {.methods = {"lpmf"}}}};
  const Inspection result = inspect(options, *this);
  std::vector<std::string> peaks;
  for (const Field& row : Field(result.record, "").items("methods"))
    peaks.push_back(text("{} {}", row["method"].string(), row["peak"].integer()));
  EXPECT_EQ(join(peaks, ", "), "given 201, lpmf 102, optimal 102");
  EXPECT_EQ(result.folder, at("debug/001-g"));
  EXPECT_EQ(inspect(options, *this).folder, at("debug/002-g"));
}

TEST_F(Workflows, AnInspectedFindingReplaysFromItsArchive) {
  const std::string finding = fuzz_faulty_dfs("out").entries.at(0).path;
  const Inspection result = inspect({.path = finding, .out = at("debug"), .archive = true}, *this);
  remove_finding(finding);
  EXPECT_EQ(replay(result.archive, {}, *this).failures(), 1U);
}

TEST_F(Workflows, ConfirmStoresOnlyAnAnswerAboutTheFindingAsItIs) {
  const std::string finding = fuzz_faulty_dfs("out").entries.at(0).path;
  const TestOptions other = {.suite = {.settings = {"reorder_iterative_peak_memory_budget=0.5"}}};
  EXPECT_FALSE(confirm({.path = finding, .test = other}, *this).stored);
  EXPECT_TRUE(notes.contains("other settings"));
  EXPECT_FALSE(load_finding(finding).fields().find("confirm"));

  EXPECT_EQ(confirm({.path = finding}, *this).confirmation.confirmed, std::nullopt);
  EXPECT_TRUE(load_finding(finding).fields()["confirm"]["why"].string().contains("native passes"));
  EXPECT_THROW(confirm({.path = finding + "/case.json"}, *this), InputError);
}

TEST_F(Workflows, ConfirmNeedsASavedCompileOfBuiltInPasses) {
  write("capture/rank0/000/compile.json", R"({"format": "peakfuzz.compile", "version": 1, "versions": {"torch": "2"},
    "rank": 0, "world_size": 1, "phase": "forward", "passes": [{"method": "train.my_pass"}]})");
  EXPECT_THROW(confirm({.path = at("capture")}, *this), InputError);
  write("capture/rank0/000/fx_graph.pickle", "");
  const ConfirmResult result = confirm({.path = at("capture")}, *this);
  EXPECT_EQ(result.compiles.size(), 1U);
  EXPECT_TRUE(result.confirmation.why.contains("script's own"));
}

}  // namespace
}  // namespace peakfuzz
