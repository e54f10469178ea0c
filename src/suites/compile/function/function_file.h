// The `peakfuzz.function` format.
#pragma once

#include <string>
#include <string_view>

#include "src/suites/compile/function/interpreter.h"

namespace peakfuzz::compile {

inline constexpr std::string_view kFunctionFormat = "peakfuzz.function";

// Gives a renumbered function and its meaning. Throws InputError.
Function parse_function(std::string_view json_text, std::string_view source, Meaning& meaning);
std::string function_text(const Function& function);

}  // namespace peakfuzz::compile
