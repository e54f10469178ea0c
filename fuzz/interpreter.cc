#include "fuzz/target.h"
#include "src/suites/compile/case.h"
#include "src/suites/compile/suite.h"

namespace peakfuzz {
namespace {

void interpret_every_way(const Suite& suite, const Case& input) {
  const compile::FunctionCase& whole = compile::FunctionCase::of(input);
  require(interpret(whole.function).looks_like(whole.meaning), "a function has two meanings");
  for (const compile::Slip& slip : whole.meaning.slips) {
    const auto slipped = interpret(whole.function, slip);
    require(!slipped || slipped->observed.size() == whole.meaning.observed.size(), "a slip changes what can be seen");
  }
  for (const Reduction& reduction : suite.reductions()) {
    const std::size_t places = reduction.count(whole);
    const CasePtr smaller = places == 0 ? nullptr : reduction.apply(whole, places - 1, places);
    require(smaller == nullptr || smaller->nodes() <= whole.nodes(), "a reduction adds nodes");
  }
}

}  // namespace

FuzzTarget fuzz_target() { return {.test_case = interpret_every_way, .suite = &compile::suite_kind()}; }

}  // namespace peakfuzz
