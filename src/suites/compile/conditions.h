// What a cause says of its minimized function. Known files store these words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/suites/compile/function/interpreter.h"

namespace peakfuzz::compile {

inline constexpr std::string_view kReturnedArgument = "returned argument";

// Empty for elementwise work, since that is what a minimizer turns the rest into.
std::string_view condition_of(Kind kind);
bool changes_nothing(const Node& node);
// Sorted.
std::vector<std::string> conditions_of(const Function& function, const Meaning& meaning);

}  // namespace peakfuzz::compile
