// Reductions as a list of single steps, for a library that does its own searching, such as RapidCheck.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

// A reduction, on a range of its places.
struct Shrink {
  const Reduction* reduction;
  std::size_t begin;
  std::size_t end;

  // Null unless the result is simpler, and has a node.
  CasePtr apply(const Case& whole) const;
};

// For each reduction, from the widest range down to every single place.
std::vector<Shrink> shrinks_of(const Case& whole, std::span<const Reduction> reductions);

}  // namespace peakfuzz
