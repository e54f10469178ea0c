// Sizes as PyTorch prints them, which may be expressions in the symbols of dynamic shapes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "src/base/bytes.h"

namespace peakfuzz::schedule::intake {

using Symbols = std::map<std::string, std::int64_t, std::less<>>;

// Such as 4 for "torch.float32", and for "f32", as an FX graph spells it. Throws InputError.
Bytes item_bytes(std::string_view dtype);

// `factor` times the product of a list such as "2, s77, (s27 + 1)//2". A size that depends on data has a symbol such as
// u0, and counts as 0 unless `symbols` has it. Throws InputError, without a place.
Bytes product_of(std::string_view sizes, Bytes factor, const Symbols& symbols);

// What the FX graphs and the code that accompany a scheduler's dump add to it.
struct Hints {
  struct Tensor {
    std::string dtype;
    std::string sizes;
  };

  Symbols symbols;
  std::map<std::string, Tensor, std::less<>> inputs;
  std::string release;
  std::set<std::string, std::less<>> returned;  // The words in the generated code's return statements.

  // Takes what it recognizes in fx_graph_runnable.py, or in a printed graph. A later value never replaces an earlier
  // one.
  void learn(std::string_view python);
  // Takes `returned` from output_code.py.
  void learn_returned(std::string_view python);
  // PyTorch frees a backward graph's tangents up to release 2.9. A dump does not show this, so `release` decides.
  bool frees_tangents() const;
};

}  // namespace peakfuzz::schedule::intake
