#include "src/engine/guided/frontier.h"

#include <utility>

#include "src/engine/suite.h"

namespace peakfuzz {

void Frontier::note(const CasePtr& tested, std::span<const std::uint32_t> features) {
  ++cases_;
  for (const std::uint32_t feature : features) {
    std::vector<Entry>& entries = is_warning(feature) ? warnings_ : ordinary_;
    const auto [found, is_new] = index_.try_emplace(feature, entries.size());
    Entry& entry = is_new ? entries.emplace_back() : entries[found->second];
    if (std::exchange(entry.last_case, cases_) == cases_) continue;
    ++entry.visits;
    // The newer of two equally small cases wins, so that the search does not keep mutating the same one.
    if (is_new || tested->nodes() <= entry.holder.start->nodes()) entry.holder = {tested, tag_of_feature(feature)};
  }
}

Parent Frontier::pick(Random& random) {
  constexpr int kTournamentSize = 32;
  std::vector<Entry>& entries = !warnings_.empty() && random.percent(60) ? warnings_ : ordinary_;
  if (entries.empty()) return {};
  Entry* rarest = &random.pick(entries);
  for (int i = 1; i < kTournamentSize; ++i) {
    Entry& other = random.pick(entries);
    if (other.visits < rarest->visits) rarest = &other;
  }
  ++rarest->visits;
  return rarest->holder;
}

}  // namespace peakfuzz
