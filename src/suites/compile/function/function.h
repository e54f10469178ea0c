// A case of the compile suite: a Python function over tensors, its inputs, and the settings to compile it under.
#pragma once

#include <cstdint>
#include <optional>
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

struct Input {
  Id id = 0;
  Tensor type;
  Ramp data;
  std::optional<Id> shares;  // An earlier input, whose storage and data it has.
  bool requires_grad = false;
};

// Control flow is written flat, with markers, and does not nest:
//
//   cond(predicate) ... else(first result) ... end_cond(second result) -> result
//   while(initial) -> carried ... do ... end_while(next) -> result
struct Node {
  Id id = 0;
  const Op* op = nullptr;
  std::vector<Id> reads;  // Those that it writes come first.
  std::vector<Literal> literals;
  Json call;  // For an operation without a rule: its `target`, `arguments` and `keywords`.

  bool is(std::string_view name) const { return op->name == name; }
  std::size_t written() const { return op->written(reads.size()); }
};

struct Function {
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<Id> outputs;
  Json settings = Json::object();

  bool has(Kind kind) const;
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

  // Drops the inputs that nothing uses. Throws Undefined if something is read before it is made.
  void renumber();
};

// Pads `literals` with the plain ones.
Node make_node(Id id, std::string_view op, std::vector<Id> reads, std::vector<Literal> literals = {});

}  // namespace peakfuzz::compile
