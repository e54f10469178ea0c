// Random programs and settings, valid by construction.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/random.h"
#include "src/program/config.h"
#include "src/program/program.h"

namespace peakfuzz::program {

struct Family {
  std::string_view name;
  std::string_view summary;
  std::array<unsigned, kOpKindNames.size()> weights;  // By kind. Each case switches some off.
  unsigned partition_percent;
};

std::span<const Family> families();
// Throws InputError.
const Family& family_named(std::string_view name);

// About that many operations. For a partitioned compile they run mostly on the GPU.
Program generate_program(const Family& family, std::size_t operations, bool partitioned, Random& random);

// `passes` are the reorder methods to choose from.
Config random_config(const Program& program, bool partitioned, const std::vector<std::string>& passes, Random& random);

// Makes a few edits, and mends the result. Neither grows a program past `most_operations` by more than its waits.
Program mutate_program(Program program, std::size_t most_operations, Random& random);
Program splice_programs(Program program, const Program& donor, std::size_t most_operations, Random& random);

}  // namespace peakfuzz::program
