#include "src/reorder/ready_by_size.h"

#include <algorithm>
#include <bit>
#include <span>

#include "src/reorder/by_weight.h"

namespace peakfuzz {
namespace {

constexpr __int128 kAbsent = __int128{1} << 120;

__int128 score_of(NodeId node, Bytes growth) { return __int128{growth} << 32 | index_of(node); }
NodeId node_of(__int128 score) { return static_cast<NodeId>(static_cast<std::uint32_t>(score)); }

}  // namespace

void ReadyBySize::add(NodeId node, Bytes growth) {
  if (few_count_ == kMostScanned) plant_tree();
  if (!tree_.empty()) return promote(node, score_of(node, growth));
  few_[few_count_++] = {score_of(node, growth), plan_.allocates[node]};
}

void ReadyBySize::lower(NodeId node, Bytes growth) {
  if (!tree_.empty()) return promote(node, score_of(node, growth));
  scanned(node).score = score_of(node, growth);
}

void ReadyBySize::remove(NodeId node) {
  if (tree_.empty()) {
    Scanned& place = scanned(node);
    place = few_[--few_count_];
    return;
  }
  // Only the rounds that it won are played again.
  std::size_t at = leaf_[node];
  const Score removed = tree_[at];
  for (Score winner = kAbsent; tree_[at] == removed; at /= 2) {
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
  Score best = tree_[1];
  if (plan_.allocates[node_of(best)] > room) best = best_within(room);
  if (best == kAbsent) best = best_within(smallest_size());
  remove(node_of(best));
  return node_of(best);
}

Bytes ReadyBySize::smallest_size() const {
  if (!tree_.empty()) return sizes_[first_leaf()];
  return std::ranges::min(std::span(few_).first(few_count_), {}, &Scanned::size).size;
}

ReadyBySize::Scanned& ReadyBySize::scanned(NodeId node) {
  return *std::ranges::find_if(few_, [&](const Scanned& one) { return node_of(one.score) == node; });
}

void ReadyBySize::plant_tree() {
  std::vector<Weighed> by_size(plan_.size());
  for (const NodeId node : plan_.graph.nodes()) {
    by_size[index_of(node)] = {static_cast<std::uint64_t>(plan_.allocates[node]), node};
  }
  sort_by_weight(by_size);
  const std::size_t leaves = std::bit_ceil(plan_.size());
  sizes_.reserve(plan_.size());
  leaf_.resize(plan_.size());
  for (const Weighed& item : by_size) {
    leaf_[item.node] = static_cast<std::uint32_t>(leaves + sizes_.size());
    sizes_.push_back(static_cast<Bytes>(item.weight));
  }
  by_size = {};
  tree_.assign(2 * leaves, kAbsent);
  for (const Scanned& one : few_) promote(node_of(one.score), one.score);
  few_count_ = 0;
}

void ReadyBySize::promote(NodeId node, Score score) {
  for (std::size_t at = leaf_[node]; at > 0 && score < tree_[at]; at /= 2) tree_[at] = score;
}

std::size_t ReadyBySize::first_leaf() const {
  const std::size_t leaves = tree_.size() / 2;
  std::size_t at = 1;
  while (at < leaves) at = 2 * at + (tree_[2 * at] == kAbsent ? 1 : 0);
  return at - leaves;
}

// Walks down the border between the leaves that fit and the rest, as far as anything better can lie there.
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
