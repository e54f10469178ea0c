#include "src/suites/compile/conditions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/text.h"
#include "src/suites/compile/function/function_file.h"

namespace peakfuzz::compile {
namespace {

using testing::ElementsAre;

std::vector<std::string> conditions(std::string_view nodes, std::string_view outputs) {
  Meaning meaning;
  const Function function = parse_function(text(R"({{"format": "peakfuzz.function", "version": 1, "outputs": [{}],
                                                     "inputs": [{{"name": "x", "shape": [4]}}], "nodes": [{}]}})",
                                                outputs, nodes),
                                           "f.json", meaning);
  return conditions_of(function, meaning);
}

TEST(Conditions, TellAValueThatOutlivesAWriteFromOneThatIsWrittenBack) {
  constexpr std::string_view kWrittenBack =
      R"({"name": "y", "op": "neg", "reads": ["x"]}, {"op": "copy_", "reads": ["x", "y"]})";
  EXPECT_THAT(conditions(kWrittenBack, ""), ElementsAre("operand from its target", "write", "write to an input"));
  EXPECT_THAT(conditions(R"({"name": "y", "op": "neg", "reads": ["x"]}, {"op": "zero_", "reads": ["x"]})", R"("y")"),
              ElementsAre("value outlives a write", "write", "write to an input"));
}

TEST(Conditions, NameAWriteThroughAView) {
  EXPECT_THAT(conditions(R"({"name": "y", "op": "neg", "reads": ["x"]}, {"name": "v", "op": "select", "reads": ["y"]},
                            {"op": "zero_", "reads": ["v"]})",
                         R"("y")"),
              ElementsAre("write", "write through a view"));
}

}  // namespace
}  // namespace peakfuzz::compile
