// The ready nodes of lpmf, which asks for the one that grows memory least among those that fit.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/reorder/ready_queue.h"

namespace peakfuzz::schedule {

// Most nodes are taken soon after they become ready, so the latest are just scanned. A wide graph would make that
// quadratic, so kMostScanned at a time move on into one queue for each size. A tournament tree over the queues holds
// the best of each range of sizes.
class ReadyBySize {
 public:
  static constexpr std::size_t kMostScanned = 16;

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

  // A guess at the next node to leave the queues, or kNoNode.
  NodeId upcoming() const { return upcoming_; }

 private:
  using Score = __int128;  // The growth, the node and its queue, as one number.
  struct Scanned {
    Score score;
    Bytes size;
  };

  std::span<Scanned> scanned() { return {few_.data(), few_count_}; }
  Scanned* find_scanned(NodeId node);
  NodeId take_scanned(Scanned& one);
  NodeId take_queued(Score score);
  void plant_tree();
  Score with_queue(Score score, Bytes size) const;
  void enqueue(Score score);
  bool has_queued() const;
  // These need a queued node.
  Score best_queued(Bytes room) const;
  std::size_t first_queue() const;
  Score best_within(Bytes size) const;

  const Plan& plan_;
  std::array<Scanned, kMostScanned> few_;
  std::size_t few_count_ = 0;

  std::vector<Bytes> sizes_;               // Of the queues, rising.
  std::vector<ReadyQueue<Score>> queues_;  // A queue may hold outdated scores, but never on top.
  IdVector<NodeId, bool> removed_;
  NodeId upcoming_ = kNoNode;
  std::vector<Score> tree_;  // Empty until needed. The root is at 1, and the queues' tops are the second half.
};

}  // namespace peakfuzz::schedule
