#pragma once

#include <string>
#include <vector>

#include "src/base/ids.h"
#include "src/base/json.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule {

// A graph that can be edited freely: build() mends whatever an edit broke. Generators, mutators and reduction passes
// rely on that for their validity.
struct Draft {
  struct Node : schedule::Node {
    std::vector<BufferId> reads;
    std::vector<BufferId> after;
    std::vector<BufferId> outputs;
    std::string name;
    Json origin;
    std::vector<double> other_runtimes_ns;  // See OtherRanks, as for `other_sizes`.
    std::vector<ReadDetail> read_details;   // One counts while `reads` lists its buffer.
  };
  struct Buffer : schedule::Buffer {
    std::string name;
    std::vector<Bytes> other_sizes;
  };

  std::vector<Node> nodes;
  std::vector<BufferId> inputs;
  // A buffer exists while `inputs` or a node's `outputs` lists it. Its `producer` is ignored.
  IdVector<BufferId, Buffer> buffers;
  std::string name;
  std::vector<Json> group_names;
  Repeat repeat = Repeat::kNone;

  Draft() = default;
  // Keeps the graph's ids.
  explicit Draft(const Graph& graph);

  BufferId add_input(Bytes size, bool freeable);
  // The buffer exists once a node lists it.
  BufferId add_buffer(Bytes size);
  // Makes every reference to each buffer `b` refer to `replacement[b]`.
  void redirect(const IdVector<BufferId, BufferId>& replacement);
  // Clears the names, but keeps each node's origin.
  void forget_names();

  // Drops references to buffers that don't exist yet or any more, adds the reads that mutations and members need, and
  // halves the sizes until they add up to `most_bytes` at most. Names are kept only if everything has one.
  Graph build(Bytes most_bytes = kMaxTotalBytes) const;
};

// The same graph, with `order` as its starting schedule. Edges that the order breaks are dropped.
Graph reordered(const Graph& graph, const Order& order);

// The graph as that rank alone has it. Ids are kept.
Graph on_rank(const Graph& graph, std::size_t rank);

}  // namespace peakfuzz::schedule
