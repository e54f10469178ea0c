// The ready nodes of lpmf, which asks for the one that grows memory least among those that fit.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "src/base/ids.h"
#include "src/graph/graph.h"
#include "src/memory/plan.h"
#include "src/reorder/ready_queue.h"

namespace peakfuzz {

// While few nodes are ready, a scan is quickest. A wide graph would make that quadratic, so past kMostScanned they move
// into one queue for each size, and a tournament tree over the queues holds the best of each range of sizes.
class ReadyBySize {
 public:
  static constexpr std::size_t kMostScanned = 48;

  explicit ReadyBySize(const Plan& plan) : plan_(plan) {}

  void add(NodeId node, Bytes growth);
  // `node` must be ready. Its growth may only fall.
  void lower(NodeId node, Bytes growth);
  void remove(NodeId node);

  // The rest needs a ready node.

  // Removes the node with the least growth among those of at most `room` bytes, or else among the smallest. The
  // earliest wins a tie.
  NodeId take_best(Bytes room);
  Bytes smallest_size() const;

 private:
  using Score = __int128;  // The growth and then the node, as one number.
  struct Scanned {
    Score score;
    Bytes size;
  };

  Scanned& scanned(NodeId node);
  void plant_tree();
  std::size_t queue_of(NodeId node) const;
  void enqueue(Score score);
  std::size_t first_queue() const;
  Score best_within(Bytes size) const;

  const Plan& plan_;
  std::array<Scanned, kMostScanned> few_;
  std::size_t few_count_ = 0;

  std::vector<Bytes> sizes_;               // Of the queues, rising.
  std::vector<ReadyQueue<Score>> queues_;  // Outdated scores linger, but never on top.
  IdVector<NodeId, bool> removed_;
  std::vector<Score> tree_;  // Empty while scanning. The root is at 1, and the queues' tops are the second half.
};

}  // namespace peakfuzz
