// Operations on storage, in source order. A program has no ordering edges: drawing them is the compiler's job.
//
//   write(x)            A compiler must keep `r` between the two writes, though it never names `x`.
//   v = view(x)
//   r = fallback(v)
//   write(x)
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/bytes.h"
#include "src/base/ids.h"
#include "src/tensor/dtype.h"

namespace peakfuzz::program {

// In a valid program, tensors are numbered inputs first, then in the order of their operations.
enum class TensorId : std::uint32_t {};
enum class OpId : std::uint32_t {};
inline constexpr auto kNoTensor = static_cast<TensorId>(-1);
inline constexpr auto kNoOp = static_cast<OpId>(-1);

inline constexpr std::size_t kMostOperations = 5'000;
inline constexpr std::int64_t kMostElements = std::int64_t{1} << 40;
inline constexpr std::int64_t kWorldSize = 2;

enum class Device : std::uint8_t { kCpu, kCuda };
inline constexpr std::array<std::string_view, 2> kDeviceNames = {"cpu", "cuda"};

// The dtypes that a program may have. The minimizer prefers the earlier ones.
inline constexpr std::array kDtypes = {Dtype::kFloat32, Dtype::kInt32, Dtype::kFloat16, Dtype::kFloat64};

// Two tensors of one type can stand in the same storage.
struct Type {
  std::int64_t elements = 1;  // With a symbol, its value in this run.
  std::string symbol;         // Empty if the size is static.
  Dtype dtype = Dtype::kFloat32;
  Device device = Device::kCpu;

  Bytes bytes() const { return elements * element_bytes(dtype); }
  bool operator==(const Type&) const = default;
};

struct Tensor : Type {
  std::string name;       // Empty stands for a default name.
  bool freeable = false;  // An input that the program owns, such as a saved activation.
  bool constant = false;  // An input that is visible everywhere without being passed.
};

// The simplest come first.
enum class OpKind : std::uint8_t {
  kFallback,  // Allocates its own results. With several, it returns a tuple.
  kWrite,     // Changes tensors in place, and may return a result too.
  kCompute,   // Fills a buffer that the compiled code allocates.
  kView,
  kEmpty,  // An allocation with no kernel.
  kIndexPut,
  kCopy,  // To the other device.
  kCond,
  kAllGather,
  kAllReduce,
  kWait,
};
inline constexpr std::array<std::string_view, 11> kOpKindNames = {
    "fallback", "write", "compute", "view", "empty", "index_put", "copy", "cond", "all_gather", "all_reduce", "wait"};

constexpr bool is_collective(OpKind kind) { return kind == OpKind::kAllGather || kind == OpKind::kAllReduce; }
// Only a custom operation has a name of its own, and can be tagged.
constexpr bool is_custom(OpKind kind) {
  return kind == OpKind::kFallback || kind == OpKind::kWrite || kind == OpKind::kView;
}
constexpr bool is_allocated(OpKind kind) {
  return kind == OpKind::kCompute || kind == OpKind::kEmpty || kind == OpKind::kCopy;
}

struct Operation {
  OpKind kind = OpKind::kFallback;
  std::vector<TensorId> writes;  // Each is read as well.
  std::vector<TensorId> reads;
  std::vector<TensorId> results;
  std::string custom_name;  // Empty stands for the kind's name.
  bool unsafe = false;      // Tagged as unfit for a CUDA graph.

  // Its writes, then its reads.
  std::vector<TensorId> arguments() const;
  std::string_view operator_name() const { return custom_name.empty() ? kOpKindNames[index_of(kind)] : custom_name; }
};

// Plain data, free to edit. rules.h makes it valid, and everything else takes it to be.
struct Program {
  IdVector<TensorId, Tensor> tensors;
  std::vector<TensorId> inputs;
  IdVector<OpId, Operation> operations;
  std::vector<TensorId> outputs;

  bool is_input(TensorId tensor) const { return index_of(tensor) < inputs.size(); }
  Device device(OpId operation) const;
  // The symbol whose value the operation's data decides. Empty if there is none.
  std::string_view defined_symbol(OpId operation) const;

  std::string name(TensorId tensor) const;
  // Such as "op2 (write)".
  std::string name(OpId operation) const;
};

}  // namespace peakfuzz::program
