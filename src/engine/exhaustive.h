// The `exhaustive` engine: all of a suite's small cases, smallest first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

class Enumeration {
 public:
  // Throws InputError if the suite can't number its cases of those sizes.
  Enumeration(const Suite& suite, std::size_t least_nodes, std::size_t most_nodes);

  std::uint64_t size() const { return ends_.back(); }
  CasePtr operator[](std::uint64_t number) const;
  // The largest size whose cases, and all smaller ones, are among the first `cases`. 0 if there is none.
  std::size_t nodes_covered_by(std::uint64_t cases) const;

 private:
  const Suite& suite_;
  std::size_t least_nodes_;
  std::vector<std::uint64_t> ends_;  // For each size, the number after its last case.
};

}  // namespace peakfuzz
