// Random programs and settings, valid by construction.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "src/base/random.h"
#include "src/engine/catalogue.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

struct Recipe {
  std::array<unsigned, kOpKindNames.size()> weights;  // By kind. Each case switches some off.
  unsigned partition_percent;
};
using ProgramFamily = Family<Recipe>;

std::span<const ProgramFamily> families();

// About that many operations. For a partitioned compile they run mostly on the GPU.
Program generate_program(const ProgramFamily& family, std::size_t operations, bool partitioned, Random& random);

// `passes` are the reorder methods to choose from.
Config random_config(const Program& program, bool partitioned, const std::vector<std::string>& passes, Random& random);

// Makes a few edits, and mends the result. Neither grows a program past `most_operations` by more than its waits.
Program mutate_program(Program program, std::size_t most_operations, Random& random);
Program splice_programs(Program program, const Program& donor, std::size_t most_operations, Random& random);

}  // namespace peakfuzz::program
