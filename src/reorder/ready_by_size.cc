#include "src/reorder/ready_by_size.h"

#include <algorithm>
#include <bit>
#include <span>
#include <unordered_set>

namespace peakfuzz {
namespace {

constexpr __int128 kAbsent = __int128{1} << 120;

__int128 score_of(NodeId node, Bytes growth) { return __int128{growth} << 32 | index_of(node); }
NodeId node_of(__int128 score) { return static_cast<NodeId>(static_cast<std::uint32_t>(score)); }

}  // namespace

void ReadyBySize::add(NodeId node, Bytes growth) {
  if (few_count_ == kMostScanned) plant_tree();
  if (!tree_.empty()) return enqueue(score_of(node, growth));
  few_[few_count_++] = {score_of(node, growth), plan_.allocates[node]};
}

void ReadyBySize::lower(NodeId node, Bytes growth) {
  if (!tree_.empty()) return enqueue(score_of(node, growth));
  scanned(node).score = score_of(node, growth);
}

void ReadyBySize::remove(NodeId node) {
  if (tree_.empty()) {
    Scanned& place = scanned(node);
    place = few_[--few_count_];
    return;
  }
  removed_[node] = true;
  const std::size_t index = queue_of(node);
  ReadyQueue<Score>& queue = queues_[index];
  while (!queue.empty() && removed_[node_of(queue.top())]) queue.pop();
  Score winner = queue.empty() ? kAbsent : queue.top();
  for (std::size_t at = tree_.size() / 2 + index; at > 0 && tree_[at] != winner; at /= 2) {
    tree_[at] = winner;
    winner = std::min(winner, tree_[at ^ 1]);
  }
}

NodeId ReadyBySize::take_best(Bytes room) {
  if (tree_.empty()) {
    Scanned* best = few_.data();
    for (Scanned& other : std::span(few_).subspan(1, few_count_ - 1)) {
      const Bytes ours = std::max(best->size, room);
      const Bytes theirs = std::max(other.size, room);
      if (theirs != ours ? theirs < ours : other.score < best->score) best = &other;
    }
    const NodeId node = node_of(best->score);
    *best = few_[--few_count_];
    return node;
  }
  Score best = best_within(room);
  if (best == kAbsent) best = tree_[tree_.size() / 2 + first_queue()];
  remove(node_of(best));
  return node_of(best);
}

Bytes ReadyBySize::smallest_size() const {
  if (!tree_.empty()) return sizes_[first_queue()];
  return std::ranges::min(std::span(few_).first(few_count_), {}, &Scanned::size).size;
}

ReadyBySize::Scanned& ReadyBySize::scanned(NodeId node) {
  return *std::ranges::find_if(few_, [&](const Scanned& one) { return node_of(one.score) == node; });
}

void ReadyBySize::plant_tree() {
  const std::unordered_set<Bytes> sizes(plan_.allocates.begin(), plan_.allocates.end());
  sizes_.assign(sizes.begin(), sizes.end());
  std::ranges::sort(sizes_);
  queues_.resize(sizes_.size());
  removed_.resize(plan_.size());
  tree_.assign(2 * std::bit_ceil(sizes_.size()), kAbsent);
  for (const Scanned& one : few_) enqueue(one.score);
  few_count_ = 0;
}

std::size_t ReadyBySize::queue_of(NodeId node) const {
  return std::ranges::lower_bound(sizes_, plan_.allocates[node]) - sizes_.begin();
}

void ReadyBySize::enqueue(Score score) {
  const std::size_t index = queue_of(node_of(score));
  queues_[index].push(score);
  for (std::size_t at = tree_.size() / 2 + index; at > 0 && score < tree_[at]; at /= 2) tree_[at] = score;
}

std::size_t ReadyBySize::first_queue() const {
  const std::size_t leaves = tree_.size() / 2;
  std::size_t at = 1;
  while (at < leaves) at = 2 * at + (tree_[2 * at] == kAbsent ? 1 : 0);
  return at - leaves;
}

// Walks down the border between the sizes that fit and the rest, as far as anything better can lie there.
ReadyBySize::Score ReadyBySize::best_within(Bytes size) const {
  Score best = kAbsent;
  std::size_t first = 0;
  for (std::size_t at = 1, half = tree_.size() / 4; tree_[at] < best; half /= 2) {
    if (half == 0) return sizes_[first] <= size ? tree_[at] : best;
    at *= 2;
    if (first + half > sizes_.size() || sizes_[first + half - 1] > size) continue;
    best = std::min(best, tree_[at++]);
    first += half;
  }
  return best;
}

}  // namespace peakfuzz
