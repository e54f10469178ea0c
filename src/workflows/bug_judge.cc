#include "src/workflows/bug_judge.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "src/base/text.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

class BugJudge final : public Judge {
 public:
  BugJudge(std::unique_ptr<Judge> inner, std::string_view suite) : inner_(std::move(inner)), suite_(suite) {}

  std::vector<Failure> judge(const Case& judged, const Query& query) override {
    std::vector<Failure> failures = inner_->judge(judged, query);
    for (Failure& failure : failures) {
      const bool matters = query.focus == nullptr || query.focus->check == failure.cause.check;
      if (matters && !failure.cause.method.empty()) name_its_bug(judged, query, failure);
    }
    return failures;
  }

  Explanation explain(const Case& failing, const Failure& failure) override {
    Explanation explanation = inner_->explain(failing, failure);
    if (const Bug* bug = find_bug(failure.cause.bug))
      add_bug_facts(*bug, std::ranges::contains(fixable_, bug), explanation);
    return explanation;
  }

  Tally tally(bool with_coverage) override {
    Tally tally = inner_->tally(with_coverage);
    tally.add(of_fixes_);
    return tally;
  }

  bool confirms(const Case& failing, const Failure& failure) override { return inner_->confirms(failing, failure); }
  std::string target_name() const override { return inner_->target_name(); }
  std::string target_digest() const override { return inner_->target_digest(); }
  std::vector<std::string> methods() const override { return inner_->methods(); }

 private:
  // Fitting the fixes takes seconds, which a run without failures is spared.
  void sort_out_bugs() {
    if (std::exchange(is_sorted_out_, true)) return;
    const FixFit fit = inner_->fixes()->fit();
    const Release release(target_name());
    for (const Bug& bug : bugs()) {
      // A whole compile also runs the passes of the other suites, and may crash in them.
      if (!bug.shows_in(suite_) && (!is_whole_compile() || bug.harm != Harm::kCrash)) continue;
      if (fit.sources.contains(bug.name)) of_fixes_.sources[bug.name] = fit.sources.at(bug.name);
      const bool should_mend = release.may_take_fix_of(bug);
      const bool fits = should_mend && std::ranges::contains(fit.fitting, bug.name);
      if (fits) fixable_.push_back(&bug);
      if (!release.has(bug) || (fits && release.is_like_a_tested_one())) continue;
      if (should_mend && release.is_tested()) {
        // The code was changed just where the bug is, so its cause no longer tells it from a slip in that change.
        displaced_.emplace_back(&bug, misfit(fit, bug));
      } else {
        // Another version may well have other code there, and calling all its failures new would be a false alarm.
        if (should_mend) by_cause_.emplace(&bug, fits ? "its fix was written for another release" : misfit(fit, bug));
        unfixed_.push_back(&bug);
      }
    }
  }

  bool is_whole_compile() const { return suite_named(suite_).blames_stages; }
  static std::string misfit(const FixFit& fit, const Bug& bug) {
    return "its fix does not fit: " + fit.misfits.at(bug.name);
  }

  // 3 if one of the bug's causes covers the failure, 2 if one has its method and check, and 1 if one has its check.
  int likeness(const Bug& bug, const Failure& failure) const {
    int best = 0;
    for (const auto& [suite, cause, example] : bug.signs) {
      if (suite != suite_) {
        // The symptom of a crash names the function that raised. Methods and conditions differ between suites.
        const bool is_same_crash = cause.check == kCrashCheck.name && failure.cause.check == cause.check &&
                                   failure.cause.symptom == cause.symptom;
        if (is_whole_compile() && is_same_crash) return 3;
        continue;
      }
      if (cause.covers(failure.cause) || (failure.root && cause.covers(*failure.root))) return 3;
      if (cause.check == failure.cause.check) best = std::max(best, cause.method == failure.cause.method ? 2 : 1);
    }
    return best;
  }

  // What is left of the failure with these fixes. One that turns into a crash is not mended.
  std::optional<Failure> remainder(const Case& judged, const Failure& failure, std::span<const Bug* const> fixes,
                                   bool needs_method = false) {
    std::vector<std::string> names;
    for (const Bug* bug : fixes) names.push_back(bug->name);
    std::ranges::sort(names);
    const FixesInForce in_force(*inner_, std::move(names));
    std::vector<Outcome> outcomes;
    const bool any_method = is_whole_compile();
    const Query query = {.focus = &failure.cause,
                         .impatient = failure.cause.check == kTimeoutCheck.name,
                         .may_skip_blame = !needs_method,
                         .outcomes = any_method ? &outcomes : nullptr};
    std::optional<Failure> left;
    for (Failure& other : inner_->judge(failure.reproducer != nullptr ? *failure.reproducer : judged, query)) {
      // Under a focus, a pipeline's failure comes back with only the stages that it needs.
      const bool is_same_check = other.cause.check == failure.cause.check &&
                                 (any_method || within_pipeline(other.cause.method, failure.cause.method));
      if (is_same_check && (failure.hazard || !other.hazard)) return std::move(other);
      if (!other.hazard && find_check(other.cause.check)->blocks_others) left = failure;
    }
    // A case that the compiler now declines has not been mended.
    return any_method && outcomes.empty() ? failure : left;
  }

  // Null if all of them together leave it.
  const Bug* mending_fix(const Case& judged, const Failure& failure, std::span<const Bug* const> ranked) {
    const auto mends = [&](std::size_t count) { return !remainder(judged, failure, ranked.first(count)); };
    if (ranked.empty()) return nullptr;
    if (mends(1)) return ranked.front();
    if (ranked.size() == 1 || !mends(ranked.size())) return nullptr;
    std::size_t too_few = 1;
    std::size_t enough = ranked.size();
    while (too_few + 1 < enough) {
      // The likeliest come first, so the first steps are short.
      const std::size_t count = std::min(2 * too_few, (too_few + enough) / 2);
      (mends(count) ? enough : too_few) = count;
    }
    return ranked[enough - 1];
  }

  void note_misfit(const Bug& bug, const std::string& why) {
    of_fixes_.add({.not_tested = {{"whether a failure is the bug " + bug.name, why}}});
    ++of_fixes_.counts["misfits"][bug.name];
  }

  void name_its_bug(const Case& judged, const Query& query, Failure& failure) {
    sort_out_bugs();
    std::vector<const Bug*> ranked = fixable_;
    std::erase_if(ranked, [&](const Bug* bug) {
      return (failure.hazard || !bug->shows_in(suite_)) && likeness(*bug, failure) < 2;
    });
    std::ranges::stable_sort(ranked, std::greater(), [&](const Bug* bug) {
      return query.focus != nullptr && query.focus->bug == bug->name ? 4 : likeness(*bug, failure);
    });
    const auto is_like = [&](const Bug* bug) { return likeness(*bug, failure) == 3; };
    if (const Bug* bug = mending_fix(judged, failure, ranked)) {
      // An unrelated fix can change an order or a layout, and so spare this case a bug that has no fix.
      const bool is_by_luck = likeness(*bug, failure) < 2 && std::ranges::any_of(unfixed_, is_like);
      // A failure that depends on earlier cases or on chance would seem mended by any fix.
      if (!is_by_luck && (query.focus != nullptr || remainder(judged, failure, {}))) {
        failure.cause.bug = bug->name;
        ++of_fixes_.counts["fixes"][bug->name];
        return;
      }
      ranked.clear();
    }
    // A bug with a fix may have come first in this case, and then the fault that remains has another cause.
    if (!ranked.empty() && (std::ranges::any_of(ranked, is_like) || std::ranges::none_of(unfixed_, is_like))) {
      std::optional<Failure> left = remainder(judged, failure, ranked, /*needs_method=*/true);
      if (left && left->cause != failure.cause) {
        if (left->reproducer == nullptr) left->reproducer = failure.reproducer;
        failure = std::move(*left);
      }
    }
    if (const auto bug = std::ranges::find_if(unfixed_, is_like); bug != unfixed_.end()) {
      failure.cause.bug = (*bug)->name;
      if (by_cause_.contains(*bug)) note_misfit(**bug, by_cause_.at(*bug));
      return;
    }
    bool outlives_a_fix = std::ranges::any_of(ranked, is_like);
    for (const auto& [bug, why] : displaced_) {
      if (!is_like(bug)) continue;
      note_misfit(*bug, why);
      outlives_a_fix = true;
    }
    if (outlives_a_fix) failure.cause.add_conditions({std::string(kOutlivesFix)});
  }

  std::unique_ptr<Judge> inner_;
  std::string_view suite_;
  bool is_sorted_out_ = false;
  std::vector<const Bug*> fixable_;
  std::vector<const Bug*> unfixed_;
  std::vector<std::pair<const Bug*, std::string>> displaced_;  // With why the fix does not fit.
  std::map<const Bug*, std::string> by_cause_;                 // Likewise, for those of `unfixed_` that have one.
  Tally of_fixes_;
};

class SuiteWithBugs final : public Suite {
 public:
  explicit SuiteWithBugs(std::unique_ptr<Suite> inner) : inner_(std::move(inner)) {}

  std::unique_ptr<Judge> new_judge() const override {
    std::unique_ptr<Judge> judge = inner_->new_judge();
    return judge->fixes() == nullptr ? std::move(judge) : std::make_unique<BugJudge>(std::move(judge), name());
  }

  Cause canonical_cause(Cause minimized) const override {
    Cause cause = inner_->canonical_cause(minimized.without_bug());
    cause.bug = minimized.bug;
    if (std::ranges::contains(minimized.conditions, kOutlivesFix)) cause.add_conditions({std::string(kOutlivesFix)});
    return cause;
  }

  std::string_view name() const override { return inner_->name(); }
  CasePtr parse(std::string_view text, std::string_view source) const override { return inner_->parse(text, source); }
  CasePtr generate(Random& random) const override { return inner_->generate(random); }
  CasePtr mutate(const Case& parent, Random& random) const override { return inner_->mutate(parent, random); }
  CasePtr crossover(const Case& parent, const Case& donor, Random& random) const override {
    return inner_->crossover(parent, donor, random);
  }
  CasePtr standalone(const Case& original) const override { return inner_->standalone(original); }
  std::span<const Reduction> reductions() const override { return inner_->reductions(); }
  std::span<const Rewrite> generalizations() const override { return inner_->generalizations(); }
  std::uint64_t enumerable(std::size_t nodes) const override { return inner_->enumerable(nodes); }
  CasePtr enumerate(std::size_t nodes, std::uint64_t number) const override { return inner_->enumerate(nodes, number); }

 private:
  std::unique_ptr<Suite> inner_;
};

}  // namespace

std::unique_ptr<Suite> with_bugs(std::unique_ptr<Suite> suite) {
  return std::make_unique<SuiteWithBugs>(std::move(suite));
}

void add_bug_facts(const Bug& bug, bool has_fix, Explanation& explanation) {
  std::string facts = text("This is PyTorch's bug {}: {}.\n{}\n", bug.name, bug.title, bug.why);
  if (!bug.upstream.empty()) facts += text("It is reported at {}\n", bug.upstream);
  if (!bug.program.empty()) {
    facts += "program.py is an ordinary program that shows it.\n";
    explanation.files.push_back({"program.py", std::string(bug.program)});
  }
  facts +=
      has_fix
          ? text("`peakfuzz fix {} -o fixes.py` writes the fix, which mends this case. Give it the same --python.\n",
                 bug.name)
          : "There is no fix for this release, so the bug was told by its cause.\n";
  explanation.details = text("{}\n{}", facts, explanation.details);
}

}  // namespace peakfuzz
