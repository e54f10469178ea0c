// What a program means, from its source order alone. It shares no code with any compiler.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

// What a read must find: a storage, after the first `writes` of its writers.
struct ExpectedRead {
  TensorId tensor;
  std::size_t writes;
};

struct Meaning {
  explicit Meaning(const Program& program);

  IdVector<TensorId, TensorId> base;              // Itself, unless it is a view.
  IdVector<TensorId, OpId> producer;              // None for an input.
  IdVector<TensorId, std::vector<OpId>> writers;  // Of each base, in order.
  IdVector<OpId, std::vector<ExpectedRead>>
      expected_reads;            // Of its arguments. A wait also sees what its all-gather reads.
  IdVector<OpId, char> matters;  // Whether the caller could tell if it went wrong.
};

// Two operations whose order decides a value.
struct Precedence {
  enum class Reason : std::uint8_t { kProduces, kWritesBeforeRead, kReadsBeforeWrite };
  OpId earlier;
  OpId later;
  TensorId tensor;
  Reason reason;
};

// Any order that keeps these pairs computes the same values. Readers whose results are dead are left out.
std::vector<Precedence> precedences(const Program& program, const Meaning& meaning);

enum class Place : std::uint8_t { kInPartition, kOutside, kEither };
// Where the settings put an operation.
Place place_of(const Program& program, OpId operation, const Config& config);

}  // namespace peakfuzz::program
