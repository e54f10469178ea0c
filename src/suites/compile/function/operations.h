// The operations of a function. A row says how Python spells one, and what it computes.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "src/suites/compile/function/array.h"
#include "src/tensor/operation.h"
#include "src/tensor/rules.h"

namespace peakfuzz::compile {

struct Call {
  std::span<const Array> operands;
  std::span<const Literal> literals;

  const Array& operator[](std::size_t i) const { return operands[i]; }
  std::int64_t integer(std::size_t i) const { return std::get<std::int64_t>(literals[i]); }
  const Dims& dims(std::size_t i) const { return std::get<Dims>(literals[i]); }
  double scalar(std::size_t i) const;
  bool flag(std::size_t i) const { return std::get<bool>(literals[i]); }
};

// Gives the new contents of each operand that is written, and then the result if there is one. Throws Undefined.
using Compute = std::vector<Array>(const Call& call);

// Operations of one kind go the same way through a compiler. A cause names kinds, and a generator switches them.
enum class Kind : std::uint8_t {
  kView,
  kOverlappingView,
  kDtypeView,
  kPointwise,
  kCopy,
  kConstant,
  kReduction,
  kProduct,
  kCat,
  kGather,
  kScan,
  kViewScatter,
  kIndexedScatter,
  kPointwiseWrite,
  kCopyWrite,
  kIndexedWrite,
  kLibraryWrite,
  kOut,
  kForeach,
  kCustom,
  kCustomWrite,
  kDraw,
  kSizeFromData,
  kCollective,
  kWait,
  kUnevenBatch,
  kCond,
  kWhile,
  kOpaque,
};

enum Property : std::uint8_t {
  kElementwise = 1,    // It may read the very elements that it writes.
  kNoGradient = 2,     // Autograd refuses it, or splits a gradient among ties.
  kReadsLayout = 4,    // What it gives depends on its operand's strides.
  kReturnsTarget = 8,  // Its result is the operand that it writes.
  kKeepsLayout = 16,   // Its strides are right even if an operand is not contiguous.
};

struct Op {
  std::string_view name;
  // {0} is an operand, {dim} a parameter, and {list0} all the operands of one list. source.cc fills in a few more.
  std::string_view spelling;
  Kind kind;
  // A letter for each operand, which tells a generator what fits there. The opening of operands.cc lists them.
  std::string_view operands;
  std::vector<Parameter> parameters;
  Compute* compute = nullptr;
  unsigned properties = 0;
  // For a view, its result. If that is in new storage, it is a copy. For a scatter, the part that it replaces.
  rules::Rule* view = nullptr;
  std::size_t writes = 0;  // How many of the first letters stand for operands that it writes.
  std::size_t lists = 0;   // If not 0, each letter stands for a list, and all have one length.

  bool has(Property property) const { return (properties & property) != 0; }
  bool is_view() const { return view != nullptr && compute == nullptr; }
  // The markers that open, divide and close the blocks of a `cond` or a `while_loop`.
  bool is_marker() const { return kind == Kind::kCond || kind == Kind::kWhile; }
  bool takes(std::size_t operand_count) const;
  std::size_t list_length(std::size_t operand_count) const;
  std::size_t written(std::size_t operand_count) const;
};

std::span<const Op> ops();
// Null if there is none.
const Op* find_op(std::string_view name);

// Applies one of src/tensor's rules. Throws Undefined.
Tensor infer(rules::Rule* rule, std::span<const Tensor> operands, std::span<const Literal> literals);

}  // namespace peakfuzz::compile
