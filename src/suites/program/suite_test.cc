// The stages and the judge, on programs small enough to work out by hand.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/program/ir/program_file.h"
#include "src/suites/program/listing.h"
#include "src/suites/program/oracle/execution.h"
#include "src/suites/program/passes/pipeline.h"

namespace peakfuzz::program {
namespace {

// Each line is an input "x:4", or an operation "a:4 b:2 = kind &written read", where "!" after the kind tags it unsafe.
ProgramFile sketch(const std::vector<std::string>& lines, const std::vector<std::string>& outputs,
                   bool partitioned = false) {
  Json inputs = Json::array();
  Json operations = Json::array();
  for (const std::string& line : lines) {
    Json operation;
    Json results = Json::array();
    Json writes = Json::array();
    Json reads = Json::array();
    for (const std::string& word : split(line, ' ')) {
      if (const std::vector<std::string> parts = split(word, ':'); parts.size() == 2) {
        results.push(Json::object(
            {{"name", parts[0]}, {"elements", std::stoi(parts[1])}, {"device", partitioned ? "cuda" : "cpu"}}));
      } else if (!operation.is_null()) {
        word.starts_with('&') ? writes.push(word.substr(1)) : reads.push(word);
      } else if (word != "=") {
        operation.set("kind", word.substr(0, word.find('!'))).set("unsafe", word.ends_with('!'));
      }
    }
    if (operation.is_null()) inputs.push(results.items().front());
    if (!operation.is_null())
      operations.push(operation.set("results", results).set("writes", writes).set("reads", reads));
  }
  const Json settings = Json::object({{"reorder_for_peak_memory", false},
                                      {"graph_partition", partitioned},
                                      {"reorder_for_reducing_graph_partitions", false}});
  const Json file = Json::object({{"format", kProgramFormat},
                                  {"version", 1},
                                  {"inputs", inputs},
                                  {"operations", operations},
                                  {"outputs", Json::list(outputs)},
                                  {"settings", settings}});
  return parse_program(file.line(), "sketch");
}

std::vector<OpId> ops(std::initializer_list<int> numbers) {
  std::vector<OpId> ids;
  for (const int number : numbers) ids.push_back(static_cast<OpId>(number));
  return ids;
}

std::string code_of(const ProgramFile& file) {
  return code_listing(file.program, Pipeline().compile(file.program, file.config));
}

ProgramFile read_through_view() {
  return sketch({"x:4", "write &x", "v:4 = view x", "r:1 = fallback v", "write &x"}, {"r"});
}

TEST(Dependencies, AWriteWaitsForAReadThroughAView) {
  const Dependencies found = analyze(read_through_view().program);
  EXPECT_EQ(found.needs.back().readers, ops({1, 2}));
  EXPECT_EQ(found.suppliers(OpId{2}), ops({1, 0}));
}

TEST(Dependencies, OnlyWhatTheCallerSeesStaysAlive) {
  const Program program =
      sketch({"x:4", "a:4 = fallback x", "b:4 = fallback a", "write &a", "write &x"}, {"b"}).program;
  EXPECT_EQ(live_operations(program, analyze(program)), ops({0, 1, 3}));
}

TEST(Partitions, OneThatFreesABaseThroughItsViewIsGivenIt) {
  EXPECT_EQ(code_of(sketch({"a:4 = fallback!", "v:4 = view! a", "b:1 = fallback v", "c:1 = fallback b"}, {"c"}, true)),
            "  def call():\n"
            "      a = op0()\n"
            "      v = op1(a)\n"
            "      c = partition0(v, a), handing over v, a\n"
            "      return (c)\n"
            "  def partition0(v, a):\n"
            "      b = op2(v)\n"
            "      del v\n"
            "      del a\n"
            "      c = op3(b)\n"
            "      return (c)\n");
}

TEST(Partitions, OneKeepsATrailingAllocationThatItReturns) {
  EXPECT_TRUE(code_of(sketch({"e:4 = empty", "r:1 = fallback! e"}, {"r"}, true))
                  .contains("e = allocate(16 B)\n      return (e)"));
}

TEST(Partitions, MergingThemPutsTheMarkedOperationsTogether) {
  ProgramFile file =
      sketch({"a:1 = fallback", "b:1 = fallback!", "c:1 = fallback a", "d:1 = fallback! b", "e:1 = fallback c d"},
             {"e"}, true);
  file.config.set(Option::kPartitionReorders, true);
  EXPECT_EQ(Pipeline().compile(file.program, file.config).stages.back().order, ops({1, 3, 0, 2, 4}));
  file.config.set(Option::kPartitionBudget, 1.0);  // The peak must then fall, and it stays at three tensors.
  EXPECT_EQ(Pipeline().compile(file.program, file.config).stages.back().order, ops({1, 0, 2, 3, 4}));
}

TEST(Reuse, HappensOnlyWhereThePeakAllowsIt) {
  const auto with_gap_of = [](int elements) {
    return code_of(sketch({"p:30 = fallback", "a:8 = compute p", "b:1 = fallback a",
                           text("g:{} = fallback b", elements), "h:1 = fallback g", "c:8 = compute h"},
                          {"c"}));
  };
  // The peak is 38 elements, and the gap holds g and one more.
  EXPECT_TRUE(with_gap_of(29).contains("c = reuse(a)"));
  EXPECT_TRUE(with_gap_of(31).contains("c = allocate(32 B)"));
}

struct Execute : testing::Test {
  ProgramFile file = read_through_view();
  Compiled compiled = Pipeline().compile(file.program, file.config);
  std::vector<Line>& lines = compiled.functions.front().lines;

  Execution run() const { return execute(file.program, Meaning(file.program), compiled, true); }
  auto kernel(int number) { return std::ranges::find(lines, static_cast<OpId>(number), &Line::operation); }
};

TEST_F(Execute, PassesRightCodeAndCountsOnlyWhatItAllocates) {
  EXPECT_FALSE(run().fault);
  EXPECT_EQ(run().peak, 4);
}

TEST_F(Execute, SeesAWriteThatComesTooEarly) {
  std::rotate(kernel(2), kernel(3), kernel(3) + 1);
  ASSERT_TRUE(run().fault);
  EXPECT_EQ(run().fault->type, Fault::Type::kEarlyWrite);
  EXPECT_EQ(run().fault->operation, OpId{2});
  EXPECT_EQ(run().fault->writer, OpId{3});
}

TEST_F(Execute, SeesALostWriteToAnInput) {
  lines.erase(kernel(3));
  ASSERT_TRUE(run().fault);
  EXPECT_EQ(run().fault->type, Fault::Type::kMissedWrite);
  EXPECT_EQ(run().fault->operation, kNoOp);
}

TEST_F(Execute, SeesAnOperationThatRunsTwice) {
  lines.insert(kernel(1), Line(*kernel(0)));
  ASSERT_TRUE(run().fault);
  EXPECT_EQ(run().fault->type, Fault::Type::kRunsTwice);
}

TEST(Reader, NamesThePlaceAndTheCause) {
  const auto refusal = [](const std::vector<std::string>& lines) -> std::string {
    try {
      sketch(lines, {});
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  };
  EXPECT_EQ(refusal({"x:4", "v:4 = view x", "write &v"}),
            "sketch: operations[1].writes: \"v\" is a view: write its base");
  EXPECT_EQ(refusal({"x:4", "v:4 = view x", "write &x", "r:1 = fallback v"}),
            "sketch: operations[2].reads: \"v\" is a view from before a write: take it again");
  EXPECT_EQ(refusal({"x:4", "all_reduce &x"}), "sketch: tensor: \"x\" has no wait after its collective");
  EXPECT_EQ(refusal({"x:4", "g:8 = all_gather x", "write &x"}),
            "sketch: operations[1].writes: \"x\" is read by an all-gather until its wait");
  EXPECT_EQ(refusal({"x:4", "v:2 = view x"}),
            "sketch: operations[0].results: \"v\" has a type that does not follow from the arguments");
  EXPECT_EQ(refusal({"e:1 = view"}), "sketch: operations[0].reads: view takes 1, not 0");
  EXPECT_TRUE(refusal({"a:1 = fallback b"}).contains("operations[0].reads[0] names \"b\""));
}

}  // namespace
}  // namespace peakfuzz::program
