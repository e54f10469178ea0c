// A case of the compile suite: a Python function over tensors, its inputs, and the settings to compile it under.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/suites/compile/function/operations.h"

namespace peakfuzz::compile {

inline constexpr std::size_t kMostNodes = 1000;

// Names an input or a node. In a function that was renumbered, it is a position among the inputs and then the nodes.
using Id = std::size_t;

// Element i of a storage is `start + i * step % period`, and for bool the remainder of that by 2.
struct Ramp {
  std::int64_t start = 1;
  std::int64_t step = 1;
  std::int64_t period = 0;  // 0 never wraps around.
  bool operator==(const Ramp&) const = default;
};

// On the second rank, the data is this much higher. Not in int64 and bool, which hold indices and predicates.
inline constexpr std::int64_t kRankShift = 2;

struct Input {
  Id id = 0;
  Tensor type;
  Ramp data;
  std::optional<Id> shares;  // An earlier input, whose storage and data it has.
  bool requires_grad = false;

  bool differs_by_rank() const { return type.dtype != Dtype::kInt64 && type.dtype != Dtype::kBool; }
};

// Control flow is written flat, with markers, and does not nest:
//
//   cond(predicate) ... else(first result) ... end_cond(second result) -> result
//   while(initial) -> carried ... do ... end_while(next) -> result
//
// Only a `wait_tensor` may read a collective, and each part of its result needs one in the same block.
struct Node {
  Id id = 0;
  const Op* op = nullptr;
  std::vector<Id> reads;  // Those that it writes come first.
  std::vector<Literal> literals;
  Json call;  // For an operation without a rule: the further fields of its file, such as `target` and `arguments`.

  bool is(std::string_view name) const { return op->name == name; }
  std::size_t written() const;
  // Both are for a collective.
  std::int64_t group() const { return std::get<std::int64_t>(literals[0]); }
  bool reduces_to_max() const { return literals.size() > 1 && std::get<bool>(literals[1]); }
};

struct Function {
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<Id> outputs;
  Json settings = Json::object();
  bool may_round = false;  // A value that is not exact is then taken as unknown, and compared within a tolerance.

  bool has(Kind kind) const;
  bool has_blocks() const { return has(Kind::kCond) || has(Kind::kWhile); }
  // The process groups that it needs. With any, it runs on two ranks.
  std::int64_t groups() const;
  bool trains() const;
  bool is_dynamic() const;
  // Both need a function that was renumbered.
  const Node& node(Id id) const { return nodes[id - inputs.size()]; }
  std::string name(Id id) const;
  // Whether the input is all of its storage, in order, and has it to itself.
  bool is_plain(const Input& input) const;
  // The elements of the storage of an input that shares no other's.
  std::int64_t storage_elements(const Input& owner) const;
  Id unused_id() const;
  // The waits whose result nothing reads or returns.
  std::set<Id> idle_waits() const;
  // What has an effect or is returned, and all that those need. Of the waits, only those in `kept` have an effect.
  std::set<Id> live(const std::set<Id>& kept) const;

  // Drops the inputs that nothing uses. Throws Undefined if something is read before it is made.
  void renumber();
};

// Pads `literals` with the plain ones.
Node make_node(Id id, std::string_view op, std::vector<Id> reads, std::vector<Literal> literals = {});

}  // namespace peakfuzz::compile
