// The kinds of function that the suite generates.
#pragma once

#include <optional>
#include <span>

#include "src/engine/catalogue.h"
#include "src/suites/compile/builder.h"

namespace peakfuzz::compile {

struct Recipe {
  unsigned share;                            // Of the cases of a plain run, in percent.
  void (*adjust)(Mix& mix, Random& random);  // What sets the family apart.
  unsigned dynamic_percent = 0;
  bool repeats = false;                       // It makes a short stretch, and repeats that as a model repeats a layer.
  std::optional<unsigned> fx_passes_percent;  // If it has collectives: how often it turns on an FX pass for them.
  void (*spell_out)(Builder& builder, Random& random) = nullptr;  // Otherwise operations are drawn from the mix.
};
using FunctionFamily = Family<Recipe>;

std::span<const FunctionFamily> families();

// What a recipe starts from.
Mix plain_mix(Random& random);
// A mix that goes with the inputs and the operations that a function has.
Mix mix_for(const Function& function, Random& random);
// Makes about half of the operations some of these, often on other dtypes.
void favor(std::span<const Op* const> favored, Mix& mix, Random& random);

}  // namespace peakfuzz::compile
