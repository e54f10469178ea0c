#include "src/workflows/exclusive_judge.h"

#include <algorithm>
#include <memory>

#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

class ExclusiveJudge final : public Judge {
 public:
  ExclusiveJudge(Judge& own, Judge& other, SharedCauses& shared) : own_(own), other_(other), shared_(shared) {}

  std::vector<Failure> judge(const Case& judged, const Query& query) override {
    Query quick = query;
    quick.may_skip_blame = true;
    std::vector<Failure> failures = own_.judge(judged, quick);
    std::erase_if(failures, [&](const Failure& failure) {
      std::vector<Outcome> outcomes;
      const std::vector<Failure> theirs =
          other_.judge(judged, {.focus = &failure.cause, .may_skip_blame = true, .outcomes = &outcomes});
      const auto check_of = [](const Failure& of) -> const std::string& { return of.cause.check; };
      const bool is_shared = std::ranges::contains(theirs, failure.cause.check, check_of);
      // A target that skipped the case, or never got to that check, has not passed it.
      const auto blocks = [](const Failure& of) { return find_check(of.cause.check)->blocks_others; };
      const bool has_no_verdict = outcomes.empty() || std::ranges::any_of(theirs, blocks);
      if (is_shared && query.focus == nullptr && !failure.hazard) shared_.add(failure.cause);
      return is_shared || has_no_verdict;
    });
    std::vector<Failure> blamed;
    for (Failure& failure : failures) {
      if (!failure.cause.method.empty()) {
        blamed.push_back(std::move(failure));
        continue;
      }
      for (Failure& again : own_.judge(judged, {.focus = &failure.cause, .impatient = query.impatient})) {
        if (again.cause.check == failure.cause.check) blamed.push_back(std::move(again));
      }
    }
    return blamed;
  }

  bool confirms(const Case& failing, const Failure& failure) override { return own_.confirms(failing, failure); }
  Explanation explain(const Case& failing, const Failure& failure) override { return own_.explain(failing, failure); }
  std::string target_name() const override { return own_.target_name(); }
  std::string target_digest() const override { return own_.target_digest(); }
  std::vector<std::string> methods() const override { return own_.methods(); }
  Tally tally(bool with_coverage) override { return own_.tally(with_coverage); }

 private:
  Judge& own_;
  Judge& other_;
  SharedCauses& shared_;
};

}  // namespace

void SharedCauses::add(const Cause& cause) {
  const std::scoped_lock lock(mutex_);
  ids_.insert(Cause{cause.method, cause.check, cause.symptom}.id());
}

std::size_t SharedCauses::size() const {
  const std::scoped_lock lock(mutex_);
  return ids_.size();
}

Judges exclusive_judges(const Judges& own, const Judges& others, SharedCauses& shared) {
  Judges judges;
  for (std::size_t i = 0; i < own.size(); ++i)
    judges.push_back(std::make_unique<ExclusiveJudge>(*own[i], *others[i], shared));
  return judges;
}

}  // namespace peakfuzz
