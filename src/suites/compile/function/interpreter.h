// What a function means: its values, which tensors share memory, and how many bytes are alive.
//
// It can also run a function with one slip of the kind that a compiler makes. That tells which functions are worth
// compiling, and which read and write lie behind a wrong result.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/suites/compile/function/function.h"

namespace peakfuzz::compile {

struct Slip {
  enum class Type : std::uint8_t {
    kLateRead,   // `reader` sees the storage as the later `writer` leaves it.
    kEarlyRead,  // `reader` sees it as the earlier `writer` found it.
    kInPlace,    // `writer` puts its result into its first operand, which others may still read.
  };
  Type type;
  Id reader = 0;
  Id writer = 0;
  std::uint32_t storage = 0;
  auto operator<=>(const Slip&) const = default;
};

// A tensor that the caller can see after the call.
struct Observed {
  std::string name;
  PerRank arrays;  // An element that is not known, since it may round, is NaN.

  bool is_known() const;
};

struct Meaning {
  std::vector<Observed> observed;                            // The results, the inputs, and their storages.
  std::vector<std::pair<std::size_t, std::size_t>> sharing;  // The pairs of those that overlap.
  std::int64_t peak_bytes = 0;                               // If each tensor dies after its last use.
  std::map<Id, Tensor> types;                                // Of the inputs, and of the nodes that have a result.
  std::vector<Slip> slips;                                   // Those that could happen. Not all change anything.

  bool looks_like(const Meaning& other) const;
};

// An Undefined, with its place.
struct Flaw {
  std::optional<Id> at;
  const char* why;
};

// The function must be renumbered. Throws Flaw.
Meaning interpret(const Function& function);
// Nothing if the slip leaves the function without a meaning.
std::optional<Meaning> interpret(const Function& function, const Slip& slip);

}  // namespace peakfuzz::compile
