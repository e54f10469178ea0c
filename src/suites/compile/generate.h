#pragma once

#include <cstddef>
#include <span>

#include "src/engine/catalogue.h"
#include "src/suites/compile/builder.h"
#include "src/suites/compile/case.h"

namespace peakfuzz::compile {

struct Recipe {
  unsigned share;                            // Of the cases of a plain run, in percent.
  void (*adjust)(Mix& mix, Random& random);  // What sets the family apart.
  unsigned dynamic_percent = 0;
  bool repeats = false;  // It makes a short stretch, and repeats that as a model repeats a layer.
};
using FunctionFamily = Family<Recipe>;

std::span<const FunctionFamily> families();

// Each gives a case that is worth compiling, with about that many operations.
CasePtr generate_case(std::span<const FunctionFamily> among, std::size_t least, std::size_t most, Random& random);
CasePtr mutate_case(const FunctionCase& parent, std::size_t most, Random& random);
CasePtr splice_cases(const FunctionCase& parent, const FunctionCase& donor, std::size_t most, Random& random);

}  // namespace peakfuzz::compile
