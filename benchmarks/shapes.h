// Generated graphs whose make-up stays the same at every size, which that of the fuzzer's families does not.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// training  a forward pass, and the backward pass that uses up what it saved
// deep      each operation reads up to three earlier results: mostly recent ones, but often any at all
// wide      ten layers, each reading the one before at random
// fan       one value read by all, which one node joins again
inline constexpr std::array<std::string_view, 4> kShapes = {"training", "deep", "wide", "fan"};

// One operation in twenty is a collective, and there are tuples, in-place writes and side inputs. Throws InputError.
Graph shaped_graph(std::string_view shape, std::size_t nodes, std::uint64_t seed);

}  // namespace peakfuzz::schedule
