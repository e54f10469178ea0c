#include "src/suites/schedule/reorder/ready_by_size.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>
#include <utility>

namespace peakfuzz::schedule {
namespace {

constexpr __int128 kAbsent = std::numeric_limits<__int128>::max();

__int128 score_of(NodeId node, Bytes growth) { return __int128{growth} << 64 | index_of(node) << 32; }
// The node in a score. For kAbsent, that is kNoNode.
NodeId node_of(__int128 score) { return static_cast<NodeId>(static_cast<std::uint32_t>(score >> 32)); }
std::size_t queue_of(__int128 score) { return static_cast<std::uint32_t>(score); }

// Tensors come in few sizes, so a small table of those seen lately keeps most repeats out of the sort.
std::vector<Bytes> distinct_sizes(const Plan& plan) {
  std::vector<Bytes> lately(std::bit_ceil(std::clamp<std::size_t>(plan.size(), 2, 1 << 14)), -1);
  const int shift = 64 - std::countr_zero(lately.size());
  std::vector<Bytes> sizes;
  for (const Bytes size : plan.allocates) {
    if (std::exchange(lately[size * 0x9E3779B97F4A7C15 >> shift], size) != size) sizes.push_back(size);
  }
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

}  // namespace

void ReadyBySize::add(NodeId node, Bytes growth) {
  if (few_count_ == kMostScanned) {
    if (tree_.empty()) plant_tree();
    for (const Scanned& one : few_) enqueue(with_queue(one.score, one.size));
    few_count_ = 0;
  }
  few_[few_count_++] = {score_of(node, growth), plan_.allocates[node]};
}

void ReadyBySize::lower(NodeId node, Bytes growth) {
  if (Scanned* one = find_scanned(node)) {
    one->score = score_of(node, growth);
  } else {
    enqueue(with_queue(score_of(node, growth), plan_.allocates[node]));
  }
}

void ReadyBySize::remove(NodeId node) {
  if (Scanned* one = find_scanned(node)) {
    take_scanned(*one);
  } else {
    take_queued(with_queue(score_of(node, 0), plan_.allocates[node]));
  }
}

NodeId ReadyBySize::take_best(Bytes room) {
  if (few_count_ == 0) return take_queued(best_queued(room));
  const auto rank = [room](Bytes size, Score score) { return std::pair(std::max(size, room), score); };
  Scanned* best = few_.data();
  for (Scanned& other : scanned().subspan(1)) {
    if (rank(other.size, other.score) < rank(best->size, best->score)) best = &other;
  }
  if (!has_queued() || (best->size <= room && best->score < tree_[1])) return take_scanned(*best);
  const Score queued = best_queued(room);
  return rank(sizes_[queue_of(queued)], queued) < rank(best->size, best->score) ? take_queued(queued)
                                                                                : take_scanned(*best);
}

Bytes ReadyBySize::smallest_size() const {
  Bytes smallest = has_queued() ? sizes_[first_queue()] : std::numeric_limits<Bytes>::max();
  for (const Scanned& one : std::span(few_).first(few_count_)) smallest = std::min(smallest, one.size);
  return smallest;
}

ReadyBySize::Scanned* ReadyBySize::find_scanned(NodeId node) {
  for (Scanned& one : scanned()) {
    if (node_of(one.score) == node) return &one;
  }
  return nullptr;
}

NodeId ReadyBySize::take_scanned(Scanned& one) { return node_of(std::exchange(one, few_[--few_count_]).score); }

NodeId ReadyBySize::take_queued(Score score) {
  removed_[node_of(score)] = true;
  const bool was_best = score == tree_[1];
  ReadyQueue<Score>& queue = queues_[queue_of(score)];
  while (!queue.empty() && removed_[node_of(queue.top())]) queue.pop();
  Score winner = queue.empty() ? kAbsent : queue.top();
  const Score next_in_queue = winner;
  for (std::size_t at = tree_.size() / 2 + queue_of(score); at > 0 && tree_[at] != winner; at /= 2) {
    tree_[at] = winner;
    winner = std::min(winner, tree_[at ^ 1]);
  }
  // If the best did not fit, the next is likely to come from the same queue.
  upcoming_ = node_of(was_best || next_in_queue == kAbsent ? tree_[1] : next_in_queue);
  return node_of(score);
}

void ReadyBySize::plant_tree() {
  sizes_ = distinct_sizes(plan_);
  queues_.resize(sizes_.size());
  removed_.resize(plan_.size());
  tree_.assign(2 * std::bit_ceil(sizes_.size()), kAbsent);
}

// A binary search without branches, which would be mispredicted half of the time.
ReadyBySize::Score ReadyBySize::with_queue(Score score, Bytes size) const {
  std::size_t first = 0;
  for (std::size_t count = sizes_.size(); count > 1; count -= count / 2) {
    first += sizes_[first + count / 2] <= size ? count / 2 : 0;
  }
  return score | first;
}

void ReadyBySize::enqueue(Score score) {
  queues_[queue_of(score)].push(score);
  for (std::size_t at = tree_.size() / 2 + queue_of(score); at > 0 && score < tree_[at]; at /= 2) tree_[at] = score;
}

bool ReadyBySize::has_queued() const { return !tree_.empty() && tree_[1] != kAbsent; }

ReadyBySize::Score ReadyBySize::best_queued(Bytes room) const {
  if (sizes_[queue_of(tree_[1])] <= room) return tree_[1];
  const Score best = best_within(room);
  return best != kAbsent ? best : tree_[tree_.size() / 2 + first_queue()];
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

}  // namespace peakfuzz::schedule
