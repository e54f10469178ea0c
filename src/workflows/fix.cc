#include "src/workflows/fix.h"

#include <algorithm>
#include <future>
#include <memory>
#include <span>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/suites/suites.h"
#include "src/worker/python_package.h"
#include "src/workflows/bug_judge.h"

namespace peakfuzz {
namespace {

// What the worker lists as not tested if it finds no C++ compiler.
constexpr std::string_view kAllAfterFx = "lowering and all that follows it";

bool fails(Judge& judge, const Case& example, const Cause& cause, bool is_fixed) {
  return std::ranges::any_of(
      judge.judge(example, {.focus = &cause, .may_skip_blame = true}), [&](const Failure& failure) {
        // The stage may be unknown, and any failure of the same check means that the fix has not done its work.
        const bool is_same = Cause{failure.cause.method, cause.check, cause.symptom}.covers_symptom(failure.cause);
        return is_fixed ? failure.cause.check == cause.check || find_check(failure.cause.check)->blocks_others
                        : is_same;
      });
}

// One suite's worker, and the bugs whose first case is of that suite.
struct SuiteTrials {
  std::unique_ptr<Suite> suite;
  std::unique_ptr<Judge> judge;
  std::vector<BugTrial*> trials;
  std::string error;

  void run(Trying what, Listener& listener) {
    judge = suite->new_judge();
    const FixFit fit = what == Trying::kBugs ? FixFit() : judge->fixes()->fit();
    const bool lacks_compiler = std::ranges::contains(judge->tally(false).not_tested, kAllAfterFx, &NotTested::what);
    for (BugTrial* trial : trials) {
      listener.progress("Trying " + trial->bug->name);
      try_one(*trial, what, fit);
      if (trial->shows || !lacks_compiler) continue;
      trial->obstacle = "it cannot be tried without a C++ compiler";
      error = "there is no C++ compiler at $CXX or g++, so some bugs could not be tried";
    }
  }

  void try_one(BugTrial& trial, Trying what, const FixFit& fit) const {
    const Bug& bug = *trial.bug;
    trial.obstacle = "its case does not fail here";
    // The other cases may need further bugs, and so can fail for those alone on a release that lacks this one.
    const std::size_t cases = Release(judge->target_name()).has(bug) ? bug.signs.size() : 1;
    for (const auto& [of_suite, cause, text] : std::span(bug.signs).first(cases)) {
      const CasePtr example = of_suite == suite->name() && !text.empty() ? suite->parse(text, bug.name) : nullptr;
      if (example == nullptr || !fails(*judge, *example, cause, false)) continue;
      trial.shows = true;
      if (what == Trying::kBugs || bug.fix.empty()) {
        trial.obstacle = "it has no fix";
      } else if (fit.misfits.contains(bug.name)) {
        trial.obstacle = "its fix does not fit: " + fit.misfits.at(bug.name);
      } else {
        const FixesInForce in_force(*judge, {bug.name});
        trial.obstacle = fails(*judge, *example, cause, true) ? "its fix does not mend its case here" : "";
      }
      if (what == Trying::kBugs || trial.obstacle.empty()) return;
    }
  }
};

}  // namespace

std::vector<const Bug*> BugTrials::mended() const {
  std::vector<const Bug*> bugs;
  for (const BugTrial& trial : trials) {
    if (trial.obstacle.empty()) bugs.push_back(trial.bug);
  }
  return bugs;
}

BugTrials try_bugs(const std::vector<const Bug*>& chosen, const TargetChoice& target, Trying what, Listener& listener) {
  const TargetSpec spec = target.spec({.target = "torch"});
  BugTrials result;
  for (const Bug* bug : chosen) result.trials.push_back({bug});
  std::vector<SuiteTrials> of_suites;
  for (const SuiteKind* kind : suites()) {
    SuiteTrials own = {kind->make({.target = spec})};
    for (BugTrial& trial : result.trials) {
      if (trial.bug->signs.front().suite == kind->name) own.trials.push_back(&trial);
    }
    if (!own.trials.empty()) of_suites.push_back(std::move(own));
  }
  catch_interrupts();
  std::vector<std::future<void>> running;
  running.reserve(of_suites.size());
  for (SuiteTrials& own : of_suites)
    running.push_back(std::async(std::launch::async, [&] { own.run(what, listener); }));
  for (std::future<void>& one : running) one.get();
  for (const SuiteTrials& own : of_suites) result.error += own.error;
  Judge& judge = *of_suites.front().judge;
  result.target = judge.target_name();
  std::vector<std::string> names;
  for (const Bug* bug : result.mended()) names.push_back(bug->name);
  if (what == Trying::kFixesForDiff) result.diff = judge.fixes()->as_diff(names);
  return result;
}

std::string fix_module(const std::vector<const Bug*>& mended, const std::string& target) {
  std::string heading =
      text("{}\n# Import this before the first compile. It needs only torch, and mends these bugs of {}:\n#\n",
           kFixModuleMark, target);
  std::string fixes;
  for (const Bug* bug : mended) {
    heading += text("#   {}: {}\n", bug->name, bug->title);
    fixes += text("    {}: r'''\n{}''',\n", quoted(bug->name), bug->fix);
  }
  return text("{}\n{}\n\nFIXES = {{\n{}}}\n\nSHARED = r'''\n{}'''\n\nAPPLIED = mend(FIXES, SHARED, {})\n", heading,
              embedded_file("peakfuzz/_fixing/editing.py"), fixes, embedded_file("bugs/helpers.txt"),
              quoted(split(target, ' ').back()));
}

}  // namespace peakfuzz
