#include "src/engine/frontier.h"

#include <utility>

#include "src/engine/suite.h"

namespace peakfuzz {

void Frontier::note(const CasePtr& tested, std::span<const std::uint32_t> features) {
  ++cases_;
  for (const std::uint32_t feature : features) {
    const auto [found, is_new] = index_.try_emplace(feature, entries_.size());
    Entry& entry = is_new ? entries_.emplace_back() : entries_[found->second];
    if (std::exchange(entry.last_case, cases_) == cases_) continue;
    ++entry.attention;
    // A tie goes to the newer case, so that the search drifts along a plateau.
    if (is_new || tested->nodes() <= entry.holder->nodes()) entry.holder = tested;
  }
}

CasePtr Frontier::pick(Random& random) {
  constexpr int kContestants = 24;
  if (entries_.empty()) return nullptr;
  Entry* rarest = &random.pick(entries_);
  for (int i = 1; i < kContestants; ++i) {
    Entry& other = random.pick(entries_);
    if (other.attention < rarest->attention) rarest = &other;
  }
  ++rarest->attention;
  return rarest->holder;
}

}  // namespace peakfuzz
