// drift, prediction and budget: a target's own bookkeeping against the oracle's figures after every move.
//
// A pass can make a move for each pair of nodes, so a full re-estimation after each would take cubic time. The oracle
// works out only the steps that a move rearranges, and those are compared along with each step that the target says it
// changed. All other steps were right before, and are the same on both sides. A full re-estimation must confirm the
// oracle's figures before a failure is reported, at intervals, and at the end.
#include <algorithm>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>

#include "src/base/activity.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/checks/move_replay.h"
#include "src/suites/schedule/checks/order_filter.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz::schedule {
namespace {

std::string misprediction(Bytes predicted, Bytes truth) {
  return text("the predicted peak is wrong: too {}", high_or_low(predicted, truth));
}

// A fused kernel allocates for all its nodes before it frees for any.
void fuse(Timeline& timeline, std::span<const Window> kernels, Bytes live_inputs) {
  for (const Window kernel : kernels) {
    const std::span steps = std::span(timeline).subspan(kernel.first, kernel.size());
    Bytes before = kernel.first == 0 ? live_inputs : timeline[kernel.first - 1].after_free;
    Bytes held = before;
    for (const Step& step : steps) held += step.after_alloc - std::exchange(before, step.after_free);
    std::ranges::fill(steps, Step{held, held});
    steps.back().after_free = before;
  }
}

class MoveChecker {
 public:
  explicit MoveChecker(Run& run)
      : run_(run), trusted_(run.answer.start.empty() || run.answer.start == run.truth.start), started_right_(trusted_) {
    if (run.promises.budget) allowed_ = oracle::allowance(oracle::highest(run.truth.start), *run.promises.budget);
  }

  void check_each_move() {
    constexpr std::size_t kMovesBetweenReports = 1 << 16;
    Activity activity;
    MoveReplay replay(run_.truth, run_.answer);
    OrderFilter filter(run_);
    oracle::Memory memory = run_.truth.memory;
    const Timeline& truth = memory.timeline(replay.before());  // It follows each move.
    while (replay.next()) {
      if (replay.number() % kMovesBetweenReports == 0) {
        activity.describe(text("checking move {} of {} in {}", replay.number(), run_.answer.moves.size(),
                               display(run_.request.method)));
      }
      const bool taken = replay.move().taken;
      if (!filter.passes(replay) &&
          !(taken ? check_order(run_, replay.after(), replay.number()) : could_be_taken(replay))) {
        if (taken) return;
        continue;
      }
      const auto& window = replay.window();
      if (window) memory.timeline_after_move(replay.after(), *window);
      const std::size_t failures_before = run_.failures.size();
      judge_figures(replay, truth);
      if (run_.failures.size() != failures_before || replay.number() % (truth.size() + 1) == 0)
        confirm(truth, replay.after());
      if (window && !taken) memory.timeline_after_move(replay.before(), *window);
    }
    confirm(truth, replay.before());
    if (replay.before() != run_.answer.order) report_unreported_moves(replay.before());
  }

  void check_final_timeline() {
    const Order& order = run_.answer.order;
    const Timeline& truth = run_.truth.memory.timeline(order);
    const std::optional<Difference> wrong = first_difference(run_.answer.timeline, truth, 0, truth.size());
    if (!wrong) return;
    const auto [figure, got, expected] = wrong->first_figure();
    run_.fail("drift", text("the tracked memory is wrong: too {} {}", high_or_low(got, expected), figure),
              text("The tracked memory {} in step {} ({}) is {} B, but a full re-estimation gives {}.", figure,
                   wrong->step, run_.name(order[wrong->step]), got, expected),
              make_evidence(FigureEvidence{got, expected, wrong->step}, OrderEvidence{names_of(run_.graph(), order)},
                            TimelineEvidence{figures_of(truth), figures_of(run_.answer.timeline)}));
  }

  void check_budget() {
    if (!allowed_ || !started_right_) return;
    run_.applied("budget");
    const std::vector<Window>& fused = run_.answer.fused;
    run_.peak = run_.truth.memory.peak(run_.answer.order);
    if (fused.empty() && *run_.peak <= *allowed_) return;
    Timeline timeline = run_.truth.memory.timeline(run_.answer.order);
    fuse(timeline, fused, run_.truth.memory.live_inputs());
    const Bytes peak = oracle::highest(timeline);
    run_.peak = peak;
    if (peak <= *allowed_) return;
    const Bytes start = oracle::highest(run_.truth.start);
    const double share = run_.promises.budget.value_or(0);
    BudgetEvidence budget = {share, start, *allowed_, peak};
    if (!fused.empty()) std::ranges::transform(fused, std::back_inserter(budget.fused.emplace()), range_of);
    Json evidence = make_evidence(std::move(budget), OrderEvidence{names_of(run_.graph(), run_.answer.order)},
                                  TimelineEvidence{figures_of(timeline)});
    const std::string because = excuse_ ? ", after wrong bookkeeping" : "";
    Failure& failure = run_.fail("budget", "the peak passes the budget" + because,
                                 text("The peak rises from {} to {} B{}, but a budget of {:g}% allows {}.", start, peak,
                                      because, share * 100, *allowed_),
                                 std::move(evidence));
    if (!fused.empty())
      failure.cause.symptom += fused.size() == 1 ? ": with one fused kernel" : ": with several fused kernels";
    failure.hazard = run_.promises.may_pass_budget;
    if (!excuse_) return;
    failure.root = excuse_;
    failure.cause.conditions = excuse_->conditions;
  }

 private:
  struct Difference {
    std::size_t step;
    Step tracked;
    Step truth;

    // Its name, the tracked value and the true one.
    std::tuple<std::string_view, Bytes, Bytes> first_figure() const {
      if (tracked.after_alloc != truth.after_alloc) return {"after allocating", tracked.after_alloc, truth.after_alloc};
      return {"after freeing", tracked.after_free, truth.after_free};
    }
  };

  // Among the `count` steps from `first` on.
  std::optional<Difference> first_difference(const Timeline& tracked, const Timeline& truth, std::size_t first,
                                             std::size_t count) {
    run_.applied("drift");
    for (std::size_t step = first; step < std::min(first + count, tracked.size()); ++step) {
      if (tracked[step] != truth[step]) return Difference{step, tracked[step], truth[step]};
    }
    return std::nullopt;
  }

  void judge_figures(const MoveReplay& replay, const Timeline& truth) {
    const MoveLog::Move& move = replay.move();
    const auto& window = replay.window();
    const Bytes peak = window ? oracle::highest(std::span(truth).subspan(window->first, window->size())) : 0;
    if (window && may_be_misled(move, peak)) run_.misled = true;
    if (!trusted_) return;
    const std::size_t changed = std::max(move.order.size(), move.timeline.size());
    const auto drifting =
        move.taken && move.tracked ? first_difference(replay.tracked(), truth, move.from, changed) : std::nullopt;
    const std::size_t failures_before = run_.failures.size();
    if (window) judge_prediction(replay, peak);
    if (!drifting) return;
    report_drift(replay, *drifting);
    // If a move fails both checks, one fault caused both, so the drift becomes the misprediction's root.
    if (run_.failures.size() == failures_before + 2) run_.failures[failures_before].root = run_.failures.back().cause;
  }

  // A difference would be our own fault, and so is never a finding.
  void confirm(const Timeline& followed, const Order& order) const {
    if (followed != run_.truth.memory.timeline(order))
      throw HarnessError(
          "the oracle's figures after a move differ from its full re-estimation, which is a bug in peakfuzz");
  }

  // A target need not report every move, but its user must learn that the others go unchecked.
  void report_unreported_moves(const Order& reached) {
    run_.applied("drift");
    run_.fail("drift", "the moves don't lead to the returned order",
              "The reported moves end at another order than the returned one, so some bookkeeping goes unchecked.",
              make_evidence(OrderEvidence{names_of(run_.graph(), run_.answer.order)},
                            UnreportedMovesEvidence{names_of(run_.graph(), reached)}))
        .hazard = true;
  }

  // A target may preview a move that it then finds illegal. Its figure for that one means nothing.
  bool could_be_taken(const MoveReplay& replay) const {
    CheckCounts uncounted;
    Run dry = {run_.truth, run_.request, run_.answer, run_.promises, uncounted, {}};
    return check_order(dry, replay.after(), replay.number());
  }

  // A graph that states its sizes may free more than it allocates, and a pass may start its maximum from 0.
  static bool is_same_peak(Bytes predicted, Bytes truth) { return predicted == truth || (predicted == 0 && truth < 0); }

  // A wrong figure that leads to the right decision leaves the order as it should be.
  bool may_be_misled(const MoveLog::Move& move, Bytes truth) const {
    if (move.predicted ? is_same_peak(*move.predicted, truth) : trusted_) return false;
    if (!allowed_) return true;
    const Bytes rounding = 1 + (*allowed_ >> 40);
    return move.taken ? truth > *allowed_ - rounding : truth <= *allowed_;
  }

  void judge_prediction(const MoveReplay& replay, Bytes truth) {
    const std::optional<Bytes> predicted = replay.move().predicted;
    const bool overspends = allowed_ && !overspent_ && replay.move().taken && truth > *allowed_;
    overspent_ = overspent_ || overspends;
    if (!predicted) return;
    run_.applied("prediction");
    if (is_same_peak(*predicted, truth)) return;
    Cause cause = {std::string(run_.request.method), "prediction", misprediction(*predicted, truth), {}};
    const bool excuses = overspends && *predicted <= *allowed_;
    const bool is_first =
        std::ranges::none_of(run_.failures, [&](const Failure& f) { return cause.covers_symptom(f.cause); });
    if (excuses || is_first) cause.add_conditions(replay.conditions());
    if (excuses) excuse_ = cause;
    if (!is_first) return;
    const std::string headline = text("For {}move {}, the predicted peak is {} B, but its steps peak at {}.",
                                      replay.move().taken ? "" : "the declined ", replay.number(), *predicted, truth);
    run_.fail("prediction", "", headline, replay.evidence(PredictionEvidence{*predicted, truth})).cause = cause;
  }

  void report_drift(const MoveReplay& replay, const Difference& difference) {
    const auto [figure, got, expected] = difference.first_figure();
    const auto& window = replay.window();
    const bool inside = window && difference.step >= window->first && difference.step <= window->last;
    Failure& failure = run_.fail(
        "drift",
        text("the tracked memory is wrong: too {} {}{}", high_or_low(got, expected), figure,
             inside ? "" : ", outside the move"),
        text("After move {}, the tracked memory {} in step {} ({}) is {} B, but a full re-estimation gives {}.",
             replay.number(), figure, difference.step, run_.name(replay.after()[difference.step]), got, expected),
        replay.evidence(FigureEvidence{got, expected, difference.step}));
    failure.cause.add_conditions(replay.conditions());
    if (!overspent_) excuse_ = failure.cause;
    trusted_ = false;
  }

  Run& run_;
  bool trusted_;  // Every later figure builds on a wrong one, so only the first drift says anything.
  bool started_right_;
  std::optional<Bytes> allowed_;
  bool overspent_ = false;
  std::optional<Cause> excuse_;  // The wrong bookkeeping that let the peak pass the budget.
};

}  // namespace

void check_moves(Run& run) {
  MoveChecker checker(run);
  if (run.answer.moves.size() != 0) checker.check_each_move();
  if (!run.answer.timeline.empty()) checker.check_final_timeline();
  checker.check_budget();
}

}  // namespace peakfuzz::schedule
