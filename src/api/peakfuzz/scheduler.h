// peakfuzz's checks, for a scheduler in your own process. docs/passes.md is the manual.
//
// The headers in this folder are the whole public interface, and need only C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace peakfuzz::api {

using Bytes = std::int64_t;

// Nodes and buffers go by their index in the graph. The nodes stand in their starting order.
using Order = std::vector<std::size_t>;

enum class Kind : std::uint8_t { kCompute, kGemm, kCollective, kSyncCollective, kWait };

struct Node {
  std::string name;
  Kind kind = Kind::kCompute;
  std::uint32_t group = 0;  // A collective's process group.
  double runtime_ns = 0;
  std::vector<std::size_t> reads;         // Buffers.
  std::vector<std::size_t> after;         // Buffers that order it without staying alive.
  std::vector<std::size_t> outputs;       // Buffers.
  std::vector<std::size_t> keeps_alive;   // Its reads, and the buffers that those mutate. Sorted.
  std::vector<std::size_t> predecessors;  // The nodes that make its `reads` and its `after`. Sorted.
};

struct Buffer {
  std::string name;
  std::optional<std::size_t> producer;  // None for an input.
  std::optional<std::size_t> mutates;   // The buffer that it overwrites in place.
  Bytes allocates = 0;                  // In its producer's step. For an input, before the first step.
  Bytes frees = 0;                      // After the last node that makes it or keeps it alive.
  bool returned = false;
};

// The bytes that are live in one step.
struct Step {
  Bytes after_alloc = 0;
  Bytes after_free = 0;
};

// Immutable, valid, and cheap to copy.
class Graph {
 public:
  // From the text of a graph file. Throws a std::runtime_error that names the node and the field.
  static Graph parse(std::string_view json);
  // The same seed gives the same graph.
  static Graph random(std::uint64_t seed, std::size_t most_nodes = 40);

  const std::vector<Node>& nodes() const;
  const std::vector<Buffer>& buffers() const;
  std::string json() const;

  // The truth that the checks compare with. Both throw std::invalid_argument unless `order` has each node once.
  std::vector<Step> timeline(const Order& order) const;
  Bytes peak(const Order& order) const;

  // The steps towards a simpler graph, the boldest first. One that does not apply gives nothing.
  std::vector<std::function<std::optional<Graph>()>> shrinks() const;

 private:
  friend struct Internal;
  struct Data;
  explicit Graph(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

  std::shared_ptr<const Data> data_;
};

// One step of a scheduler that improves an order bit by bit.
struct Move {
  Order order;                     // All nodes, after the move.
  std::vector<Step> timeline;      // Its own figures for that order, if it keeps any. Checked by `drift`.
  std::optional<Bytes> predicted;  // The peak that it expected for the steps that moved. Checked by `prediction`.
};

// What a scheduler returns. An order alone will do.
struct Result {
  Result(Order nodes = {}) : order(std::move(nodes)) {}  // NOLINT(google-explicit-constructor)

  Order order;
  std::optional<Bytes> peak;  // Its own figure for `order`. Checked by `estimate`.
  std::vector<Move> moves;
};

struct Scheduler {
  std::string name;
  std::function<Result(const Graph&)> run;
  std::optional<double> budget = std::nullopt;  // The share by which it may raise the peak. Checked by `budget`.
};

// Applies every check. Empty if all hold, and else a report with the evidence. A std::exception counts as a `crash`.
std::string find_fault(const Scheduler& scheduler, const Graph& graph);

// The smallest graph within reach that shows the same fault. `graph` itself if it shows none.
Graph minimize(const Scheduler& scheduler, const Graph& graph);

}  // namespace peakfuzz::api
