#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/suites/compile/case.h"
#include "src/suites/compile/families.h"

namespace peakfuzz::compile {

// What a run wants of its cases.
struct Wishes {
  std::span<const FunctionFamily> families;
  std::size_t least = 1;  // Operations.
  std::size_t most = 1;
  Json settings = Json::object();  // Those that hold in every case.
  std::vector<const Op*> favored;
  std::vector<CasePtr> examples;  // Most cases are then variations of these.
  // One pass of the user's is under test. So any function is worth compiling, and no pass that is off is turned on.
  bool tests_one_pass = false;
};

CasePtr generate_case(const Wishes& wishes, Random& random);
CasePtr mutate_case(const FunctionCase& parent, const Wishes& wishes, Random& random);
CasePtr splice_cases(const FunctionCase& parent, const FunctionCase& donor, const Wishes& wishes, Random& random);

}  // namespace peakfuzz::compile
