// The one table of tensor operations. A row names an operation, its parameters, and the rule for its result's type.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "src/tensor/tensor.h"

namespace peakfuzz {

// 2, 2.0 and true are three different literals. The first alternative is Python's None.
using Literal = std::variant<std::monostate, bool, std::int64_t, double, Dims, Dtype, Device, Format>;

// What a parameter means, which settles the literals that it takes.
enum class Role : std::uint8_t {
  kScalar,  // A number or a flag, which takes part in type promotion.
  kFlag,
  kDim,
  kIndex,
  kCount,  // A small positive number.
  kDims,   // Some of the dimensions. None means all.
  kPermutation,
  kShape,      // The same elements in another shape. One size may be -1.
  kExpansion,  // A shape to broadcast to.
  kSteps,      // A positive number for each spatial dimension.
  kPadding,
  kDtype,
  kOptionalDtype,
  kDevice,
  kFormat,
};

struct Parameter {
  std::string_view name;
  Role role;
  Literal plain;  // What a file may leave out, and what the minimizer tries.
  bool keyword = false;

  bool accepts(const Literal& literal) const;
};

// The arguments of a call, as a rule sees them.
struct Arguments {
  std::span<const Value* const> reads;
  std::span<const Literal> literals;

  const Tensor& tensor(std::size_t i = 0) const { return reads[i]->tensors.front(); }
  template <class T>
  const T& get(std::size_t i) const {
    return std::get<T>(literals[i]);
  }
  std::int64_t integer(std::size_t i) const { return get<std::int64_t>(i); }
};

// A value, or why there is none. Generators try many calls that fail, so an exception would be too slow.
struct Inferred {
  // NOLINTBEGIN(google-explicit-constructor): a rule returns any of these.
  Inferred(const Tensor& tensor) : value{{tensor}} {}
  Inferred(std::vector<Tensor> results) : value{std::move(results), true} {}
  Inferred(const char* why) : problem(why) {}
  // NOLINTEND(google-explicit-constructor)

  Value value;
  const char* problem = nullptr;
};

// Generators switch whole groups on and off.
enum class Group : std::uint8_t {
  kPointwise,
  kScalar,
  kCopy,
  kView,
  kReshape,
  kSlice,
  kReduction,
  kProduct,
  kSeveralResults,
  kDataDependent,
  kModule,
  kStructure,  // Inputs, the output and getitem.
};

// The kinds of FX node.
enum class Style : std::uint8_t { kPlaceholder, kOutput, kFunction, kMethod, kModule };

enum Trait : std::uint8_t {
  kTakesUnknownSizes = 1,  // It can be traced on sizes that depend on data.
  kReadsList = 2,          // PyTorch takes its operands as one list.
  kFallback = 4,           // Inductor calls ATen's kernel, which gives a buffer.
  kRealizesInputs = 8,     // Inductor lowers it to a kernel that reads buffers.
};

struct Operation {
  std::string_view name;
  std::string_view target;  // PyTorch's name for it.
  Group group;
  Inferred (*rule)(const Arguments& arguments);
  std::vector<Parameter> parameters;
  unsigned traits = 0;
  std::size_t least_reads = 1;
  std::size_t most_reads = 1;
  Style style = Style::kFunction;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  // Whether a node can change from one to the other and keep its arguments.
  bool is_called_like(const Operation& other) const;
};

inline constexpr std::size_t kMostOperands = 4;

std::span<const Operation> operations();
// Null if there is none.
const Operation* find_operation(std::string_view name);

// As Python spells it, without the module.
std::string literal_text(const Literal& literal);

}  // namespace peakfuzz
