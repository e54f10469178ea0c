// The engine on a toy suite, which shows that it needs no graphs. A case is a word, and its letters are its conditions.
#include "src/engine/triage.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/clock.h"
#include "src/engine/campaign.h"
#include "src/engine/minimizer.h"
#include "src/engine/sampling.h"

namespace peakfuzz {
namespace {

using testing::ElementsAre;

struct Word final : Case {
  explicit Word(std::string spelled) : letters(std::move(spelled)) {}
  std::string text() const override { return letters; }
  std::size_t nodes() const override { return letters.size(); }
  Complexity complexity() const override { return {letters.size()}; }
  std::string why_unrealistic() const override { return ""; }
  std::string letters;
};

CasePtr word(std::string letters) { return std::make_shared<Word>(std::move(letters)); }

struct ToyJudge : Judge {
  Explanation explain(const Case& /*failing*/, const Failure& /*failure*/) override { return {}; }
  std::string target_name() const override { return "words"; }
  std::vector<std::string> methods() const override { return {"spell"}; }
  Tally tally(bool /*with_coverage*/) override { return {}; }
};

// Fails on a word that has all the letters of one of the faults.
struct WordJudge final : ToyJudge {
  explicit WordJudge(std::vector<std::string> planted) : faults(std::move(planted)) {}
  std::vector<Failure> judge(const Case& judged, const Query& /*query*/) override {
    const std::string letters = judged.text();
    const auto fires = [&](const std::string& fault) {
      return std::ranges::all_of(fault, [&](char c) { return letters.contains(c); });
    };
    if (std::ranges::none_of(faults, fires)) return {};
    Cause cause = {"spell", "check", "fails", {}};
    for (const char letter : letters) cause.add_conditions({std::string(1, letter)});
    return {{.cause = cause}};
  }
  std::vector<std::string> faults;
};

struct WordSuite final : Suite {
  explicit WordSuite(std::vector<std::string> planted) : faults(std::move(planted)) {}
  std::string_view name() const override { return "words"; }
  CasePtr parse(std::string_view text, std::string_view /*source*/) const override { return word(std::string(text)); }
  CasePtr generate(Random& random) const override {
    std::string letters(random.between(1, 8), ' ');
    for (char& letter : letters) letter = static_cast<char>('a' + random.below(12));
    return word(letters);
  }
  CasePtr mutate(const Case& /*parent*/, Random& random) const override { return generate(random); }
  CasePtr crossover(const Case& parent, const Case& donor, Random& /*random*/) const override {
    return word(parent.text() + donor.text());
  }
  CasePtr standalone(const Case& original) const override { return word(original.text()); }
  std::span<const Reduction> reductions() const override {
    static constexpr Reduction kDrop = {"drop", [](const Case& whole) { return whole.nodes(); },
                                        [](const Case& whole, std::size_t begin, std::size_t end) {
                                          return word(whole.text().erase(begin, end - begin));
                                        }};
    return {&kDrop, 1};
  }
  std::unique_ptr<Judge> new_judge() const override { return std::make_unique<WordJudge>(faults); }
  std::vector<std::string> faults;
};

std::vector<Finding> fuzz(std::vector<std::string> faults, std::size_t jobs, KnownFile known = {}) {
  const WordSuite suite(std::move(faults));
  const Judges judges = start_judges(suite, jobs);
  Triage triage(suite, {.known = std::move(known)});
  const auto source = [&](std::uint64_t number) {
    Random random(1, number);
    return suite.generate(random);
  };
  EXPECT_EQ(run_campaign(source, judges, triage, {.runs = 3000, .block = 7}).cases_without_gap, 3000U);
  return triage.finish(*judges.front());
}

std::vector<std::string> causes(const std::vector<Finding>& findings) {
  std::vector<std::string> all;
  all.reserve(findings.size());
  for (const Finding& finding : findings) all.push_back(finding.cause.description() + (finding.known ? " known" : ""));
  std::ranges::sort(all);
  return all;
}

TEST(Triage, MakesOneFindingOfOneCause) {
  const std::vector<Finding> findings = fuzz({"ab"}, 1);
  ASSERT_THAT(causes(findings), ElementsAre("fails [a, b]"));
  EXPECT_EQ(findings[0].minimized.shown_by->nodes(), 2U);
  EXPECT_GT(findings[0].count, 100U);
}

TEST(Triage, ReportsNothingThatItsJudgeDoesNotConfirm) {
  struct Doubter final : ToyJudge {
    std::vector<Failure> judge(const Case& judged, const Query& query) override { return words.judge(judged, query); }
    bool confirms(const Case& failing, const Failure& /*failure*/) override { return !failing.text().contains('a'); }
    WordJudge words{{"a", "bc"}};
  } judge;
  const WordSuite suite({});
  Triage triage(suite, {});
  for (const char* letters : {"xa", "ya", "xbc"}) {
    const FailingCase failing = {word(letters), judge.judge(*word(letters), {}).front()};
    triage.prepare(judge, failing);
    triage.add(judge, failing, {});
  }
  EXPECT_THAT(causes(triage.finish(judge)), ElementsAre("fails [b, c]"));
}

TEST(Triage, ShowsARareCauseBehindACommonOne) {
  EXPECT_THAT(causes(fuzz({"a", "cdef"}, 1)), ElementsAre("fails [a]", "fails [c, d, e, f]"));
}

TEST(Triage, DoesNotDependOnTheNumberOfJobs) {
  const std::vector<Finding> one = fuzz({"ab", "cde"}, 1);
  const std::vector<Finding> four = fuzz({"ab", "cde"}, 4);
  ASSERT_EQ(causes(one), causes(four));
  for (std::size_t i = 0; i < one.size(); ++i) {
    EXPECT_EQ(one[i].count, four[i].count);
    EXPECT_EQ(one[i].original->text(), four[i].original->text());
  }
}

TEST(Triage, KeepsANewCauseApartFromAKnownOne) {
  KnownFile known;
  known.add({"words", {"spell", "check", "fails", {"a"}}});
  EXPECT_THAT(causes(fuzz({"a", "bc"}, 2, known)), ElementsAre("fails [a] known", "fails [b, c]"));
}

TEST(Triage, CarriesOnWithAMinimizationThatWasCutShort) {
  struct SlowAtFirst final : ToyJudge {
    std::vector<Failure> judge(const Case& judged, const Query& query) override {
      if (query.focus != nullptr && !std::exchange(has_stalled, true)) throw Interrupted();
      return words.judge(judged, query);
    }
    WordJudge words{{"ab"}};
    bool has_stalled = false;
  } judge;
  const WordSuite suite({"ab"});
  Triage triage(suite, {});
  for (const CasePtr& failing : {word("xaybz"), word("abc")})
    triage.add(judge, {failing, judge.judge(*failing, {}).front()}, {});
  const std::vector<Finding> findings = triage.finish(judge);
  ASSERT_THAT(causes(findings), ElementsAre("fails [a, b]"));
  EXPECT_EQ(findings[0].caveat, "");
  EXPECT_EQ(findings[0].count, 2U);
  EXPECT_EQ(findings[0].original->text(), "xaybz");
}

// Ends only when it is cut short.
struct EndlessJudge final : ToyJudge {
  std::vector<Failure> judge(const Case& judged, const Query& /*query*/) override {
    while (judged.text() != "quick") stop_if_due();
    return {};
  }
};

TEST(Minimizer, LeavesACandidateWhenItsTimeIsUp) {
  EndlessJudge judge;
  FailingCase failing = {word("abc"), {}};
  EXPECT_FALSE(minimize_failure(WordSuite({}), judge, failing, {.seconds = 0.05}).complete);
  EXPECT_EQ(failing.shown_by->text(), "abc");
}

TEST(Campaign, DropsACaseThatOutlastsItsTime) {
  const WordSuite suite({});
  Triage triage(suite, {});
  Judges judges;
  judges.push_back(std::make_unique<EndlessJudge>());
  const auto source = [](std::uint64_t number) { return word(number == 0 ? "quick" : "endless"); };
  EXPECT_EQ(run_campaign(source, judges, triage, {.seconds = 0.05, .drops_late_cases = true}).cases, 1U);
}

TEST(Triage, KeepsCountingOnceItStopsTellingCombinationsApart) {
  const WordSuite suite({"a"});
  WordJudge judge({"a"});
  Triage triage(suite, {});
  constexpr std::uint64_t kWords = 1 << 15;
  for (std::uint64_t bits = 0; bits < kWords; ++bits) {
    std::string letters = "a";
    for (int i = 0; i < 15; ++i) letters.append((bits >> i) & 1, static_cast<char>('b' + i));
    triage.add(judge, {word(letters), judge.judge(Word(letters), {}).front()}, {});
  }
  EXPECT_EQ(triage.finish(judge).at(0).count, kWords);
  EXPECT_LT(triage.failures().json().line().size(), 25 * 20'000U);
}

TEST(Triage, DoesNotLetAHazardStandForAFault) {
  struct HarmlessIfShort final : ToyJudge {
    std::vector<Failure> judge(const Case& judged, const Query& /*query*/) override {
      return {{.cause = {"spell", "check", "fails", {}}, .hazard = judged.nodes() < 3}};
    }
  } judge;
  const WordSuite suite({});
  Triage triage(suite, {});
  for (const CasePtr& failing : {word("ab"), word("abcdef"), word("a")})
    triage.add(judge, {failing, judge.judge(*failing, {}).front()}, {});
  const Finding finding = triage.finish(judge).at(0);
  EXPECT_TRUE(finding.fails_run());
  EXPECT_EQ(finding.minimized.shown_by->nodes(), 3U);
}

TEST(Triage, TakesASmallerCaseThatIsNotInTheSample) {
  struct Unshrinkable final : ToyJudge {
    std::vector<Failure> judge(const Case& judged, const Query& /*query*/) override {
      if (judged.text() != "abc" && judged.text() != "z") return {};
      return {{.cause = {"spell", "check", "fails", {}}}};
    }
  } judge;
  const WordSuite suite({});
  Triage triage(suite, {});
  for (int i = 0; i < 10; ++i) {
    const CasePtr failing = word(i < 9 ? "abc" : "z");
    triage.add(judge, {failing, judge.judge(*failing, {}).front()}, {});
  }
  EXPECT_EQ(triage.finish(judge).at(0).minimized.shown_by->text(), "z");
}

TEST(FailureSample, TakesInAShardWhateverItTakesInTheWhole) {
  const Cause cause = {"m", "drift", "wrong", {}};
  FailureSample whole;
  std::array<FailureSample, 4> shards;
  std::vector<std::uint64_t> taken;
  for (std::uint64_t number = 0; number < 100'000; number += 7) {
    const bool in_shard = shards[number % 4].takes(cause, false, number);
    if (!whole.takes(cause, false, number)) continue;
    EXPECT_TRUE(in_shard) << number;
    taken.push_back(number);
  }
  EXPECT_THAT(taken, ElementsAre(0, 7, 14, 21, 70, 1029, 16387));
}

TEST(Cause, CoversMoreDetailAndMoreConditionsOnly) {
  const Cause broad = {"m", "drift", "wrong", {"a"}};
  EXPECT_TRUE(broad.covers({"m", "drift", "wrong: too low", {"a", "b"}}));
  EXPECT_FALSE(broad.covers({"m", "drift", "wrongly", {"a"}}));
  EXPECT_FALSE(broad.covers({"m", "drift", "wrong", {"b"}}));
  EXPECT_FALSE(broad.covers({"n", "drift", "wrong", {"a"}}));
  EXPECT_THAT((Cause{"../x y", "drift"}.id()), testing::StartsWith("___x_y-drift-"));
}

TEST(Minimizer, SaysWhenItsTimeRanOut) {
  const WordSuite suite({});
  const auto anything = [](const CasePtr& /*candidate*/) { return true; };
  EXPECT_FALSE(minimize(word("abc"), suite.reductions(), anything, -1).complete);
  EXPECT_EQ(minimize(word("abc"), suite.reductions(), anything, 60).smallest->nodes(), 1U);
}

}  // namespace
}  // namespace peakfuzz
