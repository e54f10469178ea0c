// An operation, and what it is applied to.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "src/base/ids.h"
#include "src/metadata/tensor.h"

namespace peakfuzz::metadata {

enum class NodeId : std::uint32_t {};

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

// A value, or why there is none. Generators try many calls that fail, which rules out exceptions.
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

struct Call {
  const Operation* op = nullptr;
  std::vector<NodeId> reads;
  std::vector<Literal> literals;  // One for each parameter.

  bool is(std::string_view name) const { return op->name == name; }
  bool is_input() const { return op->style == Style::kPlaceholder; }
  bool is_output() const { return op->style == Style::kOutput; }
  bool operator==(const Call&) const = default;
};

std::span<const Operation> operations();
// Null if there is none.
const Operation* find_operation(std::string_view name);

// A call of an operation that exists. Parameters beyond `literals` get their plain values.
Call make_call(std::string_view name, std::vector<NodeId> reads, std::vector<Literal> literals = {});
// An input that is laid out like `tensor`. PyTorch gives a symbolic one a symbol for each size above 1.
Call input_call(const Tensor& tensor, bool symbolic = false);
bool is_symbolic_input(const Call& call);

using Values = IdVector<NodeId, Value>;

// The value of a node, from those of the nodes that it reads. New storage is named after the node, so computing it
// again gives an equal value.
Inferred infer(NodeId node, const Call& call, const Values& values);

// As Python spells it, without the module.
std::string literal_text(const Literal& literal);

}  // namespace peakfuzz::metadata
