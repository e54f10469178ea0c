#include <tuple>

#include "fuzz/target.h"
#include "src/suites/compile/case.h"
#include "src/suites/compile/function/source.h"
#include "src/suites/compile/suite.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  static const auto kSuite = compile::suite_kind().make({});
  return {.test_bytes = [](std::string_view input) {
    const CasePtr read = kSuite->parse(input, "the input");
    const auto& [function, meaning] =
        std::tie(compile::FunctionCase::of(*read).function, compile::FunctionCase::of(*read).meaning);
    const CasePtr again = kSuite->parse(read->text(), "its own text");
    require(again->text() == read->text(), "a function changes when it is written and read");
    require(compile::FunctionCase::of(*again).meaning.looks_like(meaning),
            "its meaning changes when it is written and read");
    require(!compile::module_source(function, meaning).empty(), "it has no source");
  }};
}

}  // namespace peakfuzz
