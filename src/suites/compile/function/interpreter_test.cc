#include "src/suites/compile/function/interpreter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/compile/function/function_file.h"

namespace peakfuzz::compile {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Parsed {
  Meaning meaning;
  Function function;
};

// The input `x` is [1, 2, 3, 4].
Parsed parsed(std::string_view nodes, std::string_view outputs = "") {
  Parsed result;
  result.function = parse_function(text(R"({{"format": "peakfuzz.function", "version": 1, "outputs": [{}],
                                             "inputs": [{{"name": "x", "shape": [4]}}], "nodes": [{}]}})",
                                        outputs, nodes),
                                   "f.json", result.meaning);
  return result;
}

std::string refusal(std::string_view nodes) {
  try {
    parsed(nodes);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

constexpr std::string_view kHalves = R"({"name": "a", "op": "slice", "reads": ["x"], "end": 3},
                                        {"name": "b", "op": "slice", "reads": ["x"], "start": 1},)";

TEST(Interpreter, AWriteThroughAViewShowsInItsBaseAndNotInACopy) {
  const Meaning meaning = parsed(text(R"({} {{"name": "c", "op": "clone", "reads": ["a"]}},
                                            {{"op": "copy_", "reads": ["b", "c"]}})",
                                      kHalves),
                                 R"("c", "b")")
                              .meaning;
  EXPECT_THAT(meaning.observed[0].arrays[0].values, ElementsAre(1, 2, 3));
  EXPECT_THAT(meaning.observed[2].arrays[0].values, ElementsAre(1, 1, 2, 3));
  EXPECT_THAT(meaning.sharing, ElementsAre(std::pair<std::size_t, std::size_t>(1, 2)));
  EXPECT_EQ(meaning.peak_bytes, 16 + 12);
}

TEST(Interpreter, RefusesWhatEagerModeLeavesOpenOrMayRound) {
  EXPECT_THAT(refusal(text(R"({} {{"op": "copy_", "reads": ["a", "b"]}})", kHalves)),
              HasSubstr("nodes[2] has no exact meaning in eager mode: an operand overlaps"));
  EXPECT_THAT(refusal(R"({"name": "w", "op": "unfold", "reads": ["x"], "length": 2}, {"op": "zero_", "reads": ["w"]})"),
              HasSubstr("elements overlap"));
  EXPECT_THAT(
      refusal(
          R"({"name": "i", "op": "indices", "items": [1, 1]}, {"op": "index_fill_", "reads": ["x", "i"], "value": 1})"),
      HasSubstr("twice"));
  EXPECT_THAT(refusal(R"({"name": "m", "op": "greater_scalar", "reads": ["x"], "value": 3},
                         {"op": "masked_select", "reads": ["x", "m"]})"),
              HasSubstr("comes from data is 1"));
  EXPECT_THAT(refusal(R"({"name": "w", "op": "unfold", "reads": ["x"], "length": 2},
                         {"name": "row", "op": "select", "reads": ["w"]}, {"op": "select_scatter", "reads": ["w", "row"]})"),
              HasSubstr("elements overlap"));
  EXPECT_THAT(refusal(R"({"op": "mul_scalar_", "reads": ["x"], "value": 1000000})"), HasSubstr("exactly"));
  EXPECT_THAT(
      refusal(R"({"op": "zero_", "reads": ["x"]}, {"name": "v", "op": "view_dtype", "reads": ["x"], "dtype": "int32"},
                         {"op": "clone", "reads": ["v"]})"),
      HasSubstr("sign of a zero"));
}

TEST(FunctionFile, RefusesASlipThatWouldTestAnotherFunction) {
  EXPECT_THAT(refusal(R"({"op": "select", "reads": ["x"], "idx": 2})"),
              HasSubstr(R"("idx", and lacks "dim", "index")"));
  EXPECT_THAT(refusal(R"({"op": "mul_scalar_", "reads": ["x"]})"), HasSubstr("value"));
  EXPECT_THAT(refusal(R"({"op": "clonee", "reads": ["x"]})"), HasSubstr(R"(did you mean "clone")"));
  EXPECT_THAT(refusal(R"({"op": "neg", "reads": ["x"]})"), HasSubstr("nothing to compare"));
}

TEST(Interpreter, ALateReadSeesTheWriteAndAnEarlyOneMissesIt) {
  const auto [meaning, function] =
      parsed(R"({"name": "before", "op": "neg", "reads": ["x"]}, {"op": "fill_", "reads": ["x"], "value": 7},
                                             {"name": "after", "op": "neg", "reads": ["x"]})",
             R"("before", "after")");
  ASSERT_EQ(meaning.slips.size(), 2);
  EXPECT_THAT(interpret(function, meaning.slips[0]).value().observed[0].arrays[0].values, ElementsAre(-7, -7, -7, -7));
  EXPECT_THAT(interpret(function, meaning.slips[1]).value().observed[1].arrays[0].values, ElementsAre(-1, -2, -3, -4));
}

TEST(Interpreter, ALoopRunsItsTestOnceMoreThanItsBody) {
  const Meaning meaning =
      parsed(
          R"({"name": "start", "op": "neg", "reads": ["x"]}, {"name": "v", "op": "while", "reads": ["start"], "trips": 2},
                                    {"op": "add_scalar_", "reads": ["x"], "value": 10}, {"op": "do"},
                                    {"name": "next", "op": "mul_scalar", "reads": ["v"], "value": 2},
                                    {"name": "end", "op": "end_while", "reads": ["next"]})",
          R"("end")")
          .meaning;
  EXPECT_THAT(meaning.observed[0].arrays[0].values, ElementsAre(-4, -8, -12, -16));
  EXPECT_THAT(meaning.observed[1].arrays[0].values, ElementsAre(31, 32, 33, 34));
}

constexpr std::string_view kScatter = R"({"name": "start", "op": "reduce_scatter_tensor", "reads": ["x"]},)";
constexpr std::string_view kWait = R"({"name": "shard", "op": "wait_tensor", "reads": ["start"]})";

TEST(Interpreter, EachRankHasItsOwnDataAndGetsItsOwnShard) {
  const Meaning meaning = parsed(text("{} {}", kScatter, kWait), R"("shard")").meaning;
  EXPECT_THAT(meaning.observed[1].arrays[1].values, ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(meaning.observed[0].arrays[0].values, ElementsAre(4, 6));
  EXPECT_THAT(meaning.observed[0].arrays[1].values, ElementsAre(8, 10));
}

TEST(Interpreter, RefusesARaceWithACollective) {
  constexpr std::string_view kWrite = R"({"op": "zero_", "reads": ["x"]})";
  EXPECT_THAT(refusal(text("{} {}, {}", kScatter, kWrite, kWait)), HasSubstr("a collective in flight reads"));
  EXPECT_THAT(refusal(text(R"({} {{"op": "neg", "reads": ["start"]}})", kScatter)), HasSubstr("only wait_tensor"));
  EXPECT_THAT(refusal(text(R"({} {{"op": "neg", "reads": ["x"]}})", kScatter)), HasSubstr("nodes[0] has no exact"));
  EXPECT_EQ(refusal(text("{} {}, {}", kScatter, kWait, kWrite)), "");
}

TEST(Interpreter, AnOperationWithoutARuleHasATypeAndNoValues) {
  const auto call = [](std::string_view target, std::string_view argument) {
    return text(R"({{"name": "s", "op": "call", "target": "{}", "reads": ["x"], "arguments": [{}], "shape": [4]}})",
                target, argument);
  };
  const Meaning meaning = parsed(call("aten.sin.default", R"({"read": 0})"), R"("s")").meaning;
  EXPECT_FALSE(meaning.observed[0].is_known());
  EXPECT_TRUE(meaning.observed[1].is_known());
  EXPECT_THAT(refusal(call("aten.from_file.default", R"("/etc/passwd")")), HasSubstr("is a string"));
  EXPECT_THAT(refusal(call("aten.sin(); print(1); x.y", "1")), HasSubstr("target must be"));
}

}  // namespace
}  // namespace peakfuzz::compile
