// The families of cases, and the mutator. All that they give is valid.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "src/base/random.h"
#include "src/engine/catalogue.h"
#include "src/engine/failure.h"
#include "src/suites/metadata/case.h"
#include "src/suites/metadata/sequence_builder.h"

namespace peakfuzz::metadata {

struct Recipe {
  unsigned weight;
  // Half of its operations, or of its edits, are of this kind.
  std::optional<Group> group = {};
  std::optional<Change> change = {};
  bool symbolic = false;
};
using EditsFamily = Family<Recipe>;

std::span<const EditsFamily> families();
const EditsFamily& random_family(Random& random);

// With between `least` and `most` operations, those that edits add included.
CasePtr generate_case(const EditsFamily& family, std::size_t least, std::size_t most, Random& random);

// Neither gives more than `most` operations, unless the parent has more.
CasePtr mutate_case(const EditsCase& parent, std::size_t most, Random& random);
CasePtr splice_cases(const EditsCase& parent, const EditsCase& donor, std::size_t most, Random& random);

}  // namespace peakfuzz::metadata
