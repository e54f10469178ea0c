#include "src/engine/minimizer.h"

#include <algorithm>
#include <unordered_set>

#include "src/base/activity.h"
#include "src/base/clock.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

class Search {
 public:
  Search(CasePtr start, const Acceptor& accept, double seconds)
      : accept_(accept), deadline_(now_seconds() + seconds), result_{std::move(start)} {
    complexity_ = result_.smallest->complexity();
  }

  Minimized run(std::span<const Reduction> reductions) && {
    try {
      const TimeLimit limit(deadline_ - now_seconds());
      for (bool gained = true; gained && !stopped();) {
        gained = false;
        for (const Reduction& reduction : reductions) gained = sweep(reduction) || gained;
      }
    } catch (const Interrupted&) {
      return std::move(result_);
    }
    result_.complete = !stopped();
    return std::move(result_);
  }

 private:
  bool stopped() const { return interrupted() || now_seconds() > deadline_; }

  // Sweeps from the back, because dropping a late place leaves the numbers of the earlier ones as they are.
  bool sweep(const Reduction& reduction) {
    bool gained = false;
    for (std::size_t width = reduction.count(*result_.smallest); width > 0; width = width == 1 ? 0 : (width + 1) / 2) {
      for (std::size_t end = reduction.count(*result_.smallest); end > 0 && !stopped();) {
        const std::size_t begin = end - std::min(width, end);
        const bool accepted = offer(reduction.apply(*result_.smallest, begin, end));
        gained = gained || accepted;
        end = accepted ? std::min(begin, reduction.count(*result_.smallest)) : begin;
      }
    }
    return gained;
  }

  bool offer(const CasePtr& candidate) {
    if (candidate == nullptr || candidate->nodes() == 0) return false;
    const Complexity complexity = candidate->complexity();
    if (complexity >= complexity_ || !tried_.insert(stable_hash(candidate->text())).second) return false;
    ++result_.attempts;
    // Most searches end in milliseconds, and are not worth describing.
    if (now_seconds() > describe_from_)
      activity_.describe(
          text("minimizing: {}, attempt {}", counted(result_.smallest->nodes(), "node"), result_.attempts));
    if (!accept_(candidate)) return false;
    result_.smallest = candidate;
    complexity_ = complexity;
    return true;
  }

  const Acceptor& accept_;
  double deadline_;
  double describe_from_ = now_seconds() + 0.25;
  Activity activity_;
  Minimized result_;
  Complexity complexity_{};
  std::unordered_set<std::uint64_t> tried_;
};

}  // namespace

Minimized minimize(CasePtr start, std::span<const Reduction> reductions, const Acceptor& accept, double seconds) {
  return Search(std::move(start), accept, seconds).run(reductions);
}

std::optional<Failure> reproduce(Judge& judge, const Case& failing, const Cause& cause) {
  for (Failure& failure : judge.judge(failing, {.focus = &cause})) {
    if (cause.covers_symptom(failure.cause)) return std::move(failure);
  }
  return std::nullopt;
}

Minimized minimize_failure(const Suite& suite, Judge& judge, FailingCase& failing, const MinimizeOptions& options) {
  const auto accept = [&](const CasePtr& candidate) {
    if (options.realistic_for != nullptr && !candidate->realistic()) return false;
    const Cause& current = failing.failure.cause;
    for (Failure& failure :
         judge.judge(*candidate, {.focus = &current, .impatient = current.check == kTimeoutCheck.name})) {
      // A failure with a reproducer happened on some other case, so it says nothing about this candidate.
      if (failure.reproducer != nullptr || !failure.cause.without_bug().covers(current.without_bug())) continue;
      // A case that only looked like a catalogued bug may stop doing so, but none may turn into one.
      if (!failure.cause.bug.empty() && failure.cause.bug != current.bug) continue;
      if (options.realistic_for != nullptr && !options.realistic_for->covers(failure.cause)) continue;
      if (options.stays_a_fault && failure.hazard) continue;
      failing = {candidate, std::move(failure)};
      if (options.on_gain) options.on_gain(failing);
      return true;
    }
    return false;
  };
  return minimize(failing.shown_by, suite.reductions(), accept, options.seconds);
}

Cause generalize(const Suite& suite, Judge& judge, FailingCase minimized) {
  Cause& cause = minimized.failure.cause;
  for (const Rewrite rewrite : suite.generalizations()) {
    const CasePtr rewritten = cause.conditions.empty() ? nullptr : rewrite(*minimized.shown_by);
    if (rewritten == nullptr) continue;
    std::optional<Failure> failure = reproduce(judge, *rewritten, cause);
    if (failure && failure->cause.covers(cause) && failure->cause != cause)
      minimized = {rewritten, std::move(*failure)};
  }
  return suite.canonical_cause(cause);
}

}  // namespace peakfuzz
