#pragma once

#include <cstdint>
#include <vector>

#include "src/base/ids.h"
#include "src/base/random.h"
#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// A tensor of the program that a family writes.
enum class Value : std::uint32_t {};
using Values = std::vector<Value>;

// Lowers a family's operations to nodes, as Inductor would: a collective gets its wait and its place in the chain, a
// tuple its members, and a write the edges from earlier readers. It makes exactly the number of nodes asked for. Once
// that is reached, an operation just returns a value that exists, so a family need not count.
class Emitter {
 public:
  Emitter(std::size_t nodes, const Mix& mix, Random& random) : mix_(mix), random_(random), room_(nodes) {
    draft_.nodes.reserve(nodes);
    draft_.buffers.reserve(2 * nodes);
  }

  Random& random() { return random_; }
  std::size_t room() const { return room_; }

  Value input();
  Value input(bool freeable);
  // Whatever the mix picks: compute, a collective, a tuple or a write.
  Value operation(Values reads);
  Value compute(const Values& reads);
  Value gemm(const Values& reads);
  Value collective(Value source);
  Value collective(Value source, bool in_place);
  void keep(Value value);

  Draft finish() &&;

 private:
  struct Tensor {
    BufferId storage;
    BufferId name;                  // Its newest.
    std::vector<BufferId> readers;  // An output of each, since the last write.
    Values senders;                 // The results of collectives whose waits read it.
    bool in_flight = false;
    Values sources;  // Of the collective in flight.
  };

  Value new_value(BufferId buffer);
  BufferId new_buffer() { return draft_.add_buffer(mix_.sizes.draw(random_)); }
  void add_side_inputs(Values& reads, unsigned chance);
  Value kernel(Kind kind, const Values& reads);
  Value tuple(const Values& reads);
  Value write(Kind kind, const Values& reads);
  Draft::Node& add_node(Kind kind, const Values& reads, BufferId output);
  void await(Value value);
  void await_some();

  const Mix& mix_;
  Random& random_;
  std::size_t room_;  // The nodes still to emit, less the waits that are owed.
  Draft draft_;
  IdVector<Value, Tensor> tensors_;
  Values spare_;      // Inputs, and results that the family was not given. Any operation may read one.
  Values in_flight_;  // It may still list values that have been awaited.
  BufferId last_collective_ = kNoBuffer;
  BufferId its_wait_ = kNoBuffer;
};

}  // namespace peakfuzz::schedule
