// Runs compiled code symbolically. A storage holds no numbers, only which tensor it is and who has written it, and a
// name keeps its storage alive as a Python variable does.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/base/bytes.h"
#include "src/suites/program/ir/compiled.h"
#include "src/suites/program/ir/program.h"
#include "src/suites/program/oracle/meaning.h"

namespace peakfuzz::program {

// The first thing that goes wrong.
struct Fault {
  enum class Type : std::uint8_t {
    kUnbound,      // `name` does not exist here.
    kRunsTwice,    // `operation`
    kOtherTensor,  // `name` should hold `tensor`, and holds `found`.
    kEarlyWrite,   // `operation` sees the later write `writer` of `tensor`.
    kMissedWrite,  // `operation` does not see the earlier write `writer` of `tensor`.
    kMisfit,       // `tensor` takes the storage of `found`, whose type differs.
  };
  Type type;
  std::size_t function = 0;
  std::size_t line = 0;  // One past the last is the return.
  Name name{};
  TensorId tensor = kNoTensor;
  TensorId found = kNoTensor;
  OpId operation = kNoOp;  // None for the caller.
  OpId writer = kNoOp;
  bool was_freed = false;      // An unbound name: it existed, and was deleted.
  bool was_elsewhere = false;  // An unbound name: another function had it.
};

struct Execution {
  std::optional<Fault> fault;
  std::vector<OpId> ran;
  Bytes peak = 0;                      // Inputs count only if they are freeable, and something reads them.
  std::vector<TensorId> held_at_peak;  // The owners of those storages.
  // Not returned, yet still held at the end, with the last operation that touched each.
  std::vector<std::pair<TensorId, OpId>> left_over;
};

// Without reuse, a pooled name is freed and a reuse allocates. The functions' indices and numbers must be in range.
Execution execute(const Program& program, const Meaning& meaning, const Compiled& compiled, bool with_reuse);

}  // namespace peakfuzz::program
