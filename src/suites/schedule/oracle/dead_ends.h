// Sets of nodes from which a search failed, each with the least peak that going on from there could have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/base/ids.h"
#include "src/base/random.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule::oracle {

struct NodeSet {
  explicit NodeSet(std::size_t nodes) : words((nodes + 63) / 64) {}

  void flip(NodeId node) {
    words[index_of(node) / 64] ^= std::uint64_t{1} << (index_of(node) % 64);
    hash ^= scramble(index_of(node) + 1);
  }

  std::vector<std::uint64_t> words;
  std::uint64_t hash = 0;
};

// Keeps whole sets, since a proof can't rest on a hash. When it is full, it starts afresh.
class DeadEnds {
 public:
  // 0 for a set that it does not have.
  Bytes need(const NodeSet& set) const;
  void record(const NodeSet& set, Bytes need);

 private:
  struct Entry {
    std::uint64_t hash;
    Bytes need;
  };

  // The slot that has the set, or else the free one for it.
  std::size_t slot_of(const NodeSet& set) const;
  void grow();

  std::vector<std::uint32_t> slots_;  // The number of an entry, from 1.
  std::vector<Entry> entries_;
  std::vector<std::uint64_t> words_;  // Of each entry in turn.
};

}  // namespace peakfuzz::schedule::oracle
