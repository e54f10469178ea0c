// The `peakfuzz.program` format, which docs/formats.md describes.
#pragma once

#include <string_view>

#include "src/base/json.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

inline constexpr std::string_view kProgramFormat = "peakfuzz.program";

struct ProgramFile {
  Program program;
  Config config;
};

// Throws an InputError that starts with `source`.
ProgramFile parse_program(std::string_view text, std::string_view source);
Json program_json(const Program& program, const Config& config);

}  // namespace peakfuzz::program
