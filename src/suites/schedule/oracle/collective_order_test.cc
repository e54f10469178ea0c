#include "src/suites/schedule/oracle/collective_order.h"

#include <gtest/gtest.h>

#include <array>

#include "src/base/text.h"

namespace peakfuzz::schedule::oracle {
namespace {

// "a1 -a1" issues the collective 1 of the group a, and then awaits it.
std::string verdict(const std::vector<std::string>& scripts) {
  std::vector<RankEvents> ranks;
  for (const std::string& script : scripts) {
    RankEvents& events = ranks.emplace_back();
    for (const std::string& word : split(script, ' '))
      events.push_back({word.substr(word.size() - 2, 1), word.substr(word.size() - 1), word.starts_with('-')});
  }
  const std::optional<Divergence> found = find_divergence(ranks);
  if (!found) return "none";
  std::string words = std::array{"order", "deadlock", "crossed"}[static_cast<std::size_t>(found->type)];
  for (const Divergence::Place place : found->places) words += text(" {}:{}", place.rank, place.event);
  return words;
}

TEST(CollectiveOrder, WaitsMayMoveFreelyWithinAGroup) {
  EXPECT_EQ(verdict({"a1 -a1 a2 -a2", "a1 a2 -a2 -a1"}), "none");
  EXPECT_EQ(verdict({"a1 a1 -a1 -a1", "a1 -a1 a1 -a1 -a1"}), "none");
}

TEST(CollectiveOrder, NamesTheFirstCollectiveAtWhichAGroupDisagrees) {
  EXPECT_EQ(verdict({"a1 -a1 a2 a3", "a1 a2 a3", "a1 a3 a2"}), "order 0:2 2:1");
  EXPECT_EQ(verdict({"b1 b2 a1 a2", "b2 b1 a2 a1"}), "order 0:0 1:0");
  EXPECT_EQ(verdict({"a1 a2", "a1"}), "order 0:1 1:1");
}

TEST(CollectiveOrder, TellsADeadlockFromGroupsThatMerelyCross) {
  EXPECT_EQ(verdict({"a1 -a1 b1 -b1", "b1 -b1 a1 -a1"}), "deadlock 0:1 1:1");
  EXPECT_EQ(verdict({"a1 -a1 b1 -b1", "b1 a1 -b1 -a1"}), "crossed 0:0 1:0");
}

// No two of the last three ranks share two groups. The first is stuck too, but is no part of the cycle.
TEST(CollectiveOrder, FindsACycleThroughSeveralRanks) {
  EXPECT_EQ(verdict({"d1 -d1", "a1 -a1 c1 d1", "b1 -b1 a1", "c1 -c1 b1"}), "deadlock 1:1 2:1 3:1");
  EXPECT_EQ(verdict({"d1 -d1", "c1 a1 -a1 d1", "b1 -b1 a1", "c1 -c1 b1"}), "none");
}

}  // namespace
}  // namespace peakfuzz::schedule::oracle
