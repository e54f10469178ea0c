#include "src/suites/schedule/oracle/dead_ends.h"

#include <algorithm>

namespace peakfuzz::schedule::oracle {
namespace {

constexpr std::size_t kMostBytes = std::size_t{48} << 20;

}  // namespace

Bytes DeadEnds::need(const NodeSet& set) const {
  const std::uint32_t entry = slots_.empty() ? 0 : slots_[slot_of(set)];
  return entry == 0 ? 0 : entries_[entry - 1].need;
}

void DeadEnds::record(const NodeSet& set, Bytes need) {
  if (words_.size() * sizeof(std::uint64_t) + entries_.size() * sizeof(Entry) > kMostBytes) {
    slots_.clear();
    entries_.clear();
    words_.clear();
  }
  if (2 * entries_.size() >= slots_.size()) grow();
  std::uint32_t& entry = slots_[slot_of(set)];
  if (entry == 0) {
    entries_.push_back({set.hash, need});
    words_.insert(words_.end(), set.words.begin(), set.words.end());
    entry = entries_.size();
  }
  entries_[entry - 1].need = need;
}

std::size_t DeadEnds::slot_of(const NodeSet& set) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = set.hash & mask;
  for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
    const std::size_t entry = slots_[slot] - 1;
    if (entries_[entry].hash != set.hash) continue;
    if (std::equal(set.words.begin(), set.words.end(), &words_[entry * set.words.size()])) break;
  }
  return slot;
}

void DeadEnds::grow() {
  slots_.assign(std::max<std::size_t>(64, 2 * slots_.size()), 0);
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    std::size_t slot = entries_[entry].hash & mask;
    while (slots_[slot] != 0) slot = (slot + 1) & mask;
    slots_[slot] = entry + 1;
  }
}

}  // namespace peakfuzz::schedule::oracle
