// estimate: a target's full estimates against the oracle's.
#include <algorithm>

#include "src/base/text.h"
#include "src/suites/schedule/checks/run.h"

namespace peakfuzz::schedule {
namespace {

class Comparison {
 public:
  Comparison(Run& run, const Order& order) : run_(run), order_(order), truth_(run.truth.memory.timeline(order)) {}

  // Reports the first wrong figure only, since the rest follow from it.
  bool agrees(const Estimate& estimate) {
    run_.applied("estimate");
    estimate_ = &estimate;
    if (estimate.timeline && !same_length(estimate.timeline->size(), truth_.size())) return false;
    if (estimate.steps && !same_length(estimate.steps->size(), truth_.size())) return false;
    if (estimate.windows && !same_length(estimate.windows->size(), run_.request.windows.size())) return false;
    for (std::size_t step = 0; step < truth_.size(); ++step) {
      const Step expected = truth_[step];
      if (estimate.steps && !same_step("after allocating", step, (*estimate.steps)[step], expected.after_alloc))
        return false;
      if (!estimate.timeline) continue;
      const Step got = (*estimate.timeline)[step];
      if (!same_step("after allocating", step, got.after_alloc, expected.after_alloc)) return false;
      if (!same_step("after freeing", step, got.after_free, expected.after_free)) return false;
    }
    if (estimate.peak && *estimate.peak != oracle::highest(truth_)) {
      return report("the peak", *estimate.peak, oracle::highest(truth_));
    }
    for (std::size_t i = 0; estimate.windows && i < estimate.windows->size(); ++i) {
      const Window window = run_.request.windows[i];
      const Bytes expected = oracle::highest(std::span(truth_).subspan(window.first, window.size()));
      if ((*estimate.windows)[i] == expected) continue;
      return report(text("the peak of steps {} to {}", window.first, window.last), (*estimate.windows)[i], expected, {},
                    range_of(window));
    }
    return true;
  }

 private:
  bool same_length(std::size_t got, std::size_t expected) {
    if (got == expected) return true;
    run_.fail(
        "estimate", text("{} has the wrong length", estimate_->name),
        text("{} gives {}, not {}.", display(estimate_->name), counted(got, "figure"), expected),
        make_evidence(FigureEvidence{static_cast<Bytes>(got), static_cast<Bytes>(expected), {}, estimate_->name}));
    return false;
  }

  bool same_step(std::string_view figure, std::size_t step, Bytes got, Bytes expected) {
    return got == expected ||
           report(text("the memory {} in step {} ({})", figure, step, run_.name(order_[step])), got, expected, step);
  }

  bool report(std::string_view what, Bytes got, Bytes expected, std::optional<std::size_t> step = {},
              std::optional<StepRange> window = {}) {
    Json evidence = make_evidence(
        FigureEvidence{got, expected, step, estimate_->name}, OrderEvidence{names_of(run_.graph(), order_)},
        TimelineEvidence{figures_of(truth_), estimate_->timeline.transform(figures_of), estimate_->steps, window});
    run_.fail("estimate", text("an estimate is wrong: {} is too {}", estimate_->name, high_or_low(got, expected)),
              text("{} puts {} at {} B, but it is {}.", display(estimate_->name), what, got, expected),
              std::move(evidence));
    return false;
  }

  Run& run_;
  const Order& order_;
  const Timeline& truth_;
  const Estimate* estimate_ = nullptr;
};

}  // namespace

void check_estimates(Run& run) {
  const Answer& answer = run.answer;
  if (run.request.method != kEstimateMethod) {
    if (!answer.start.empty() && answer.start != run.truth.start) {
      Comparison(run, starting_order(run.graph())).agrees({.name = "start", .timeline = answer.start});
    } else if (!answer.start.empty()) {
      run.applied("estimate");
    }
    if (answer.baseline) {
      const Order start = starting_order(run.graph());
      // A baseline that is too low only tightens the budget, so it is a hazard.
      if (!Comparison(run, start).agrees({.name = "baseline", .peak = answer.baseline}))
        run.failures.back().hazard = *answer.baseline < oracle::highest(run.truth.start);
    }
    for (const Estimate& estimate : answer.estimates) Comparison(run, answer.order).agrees(estimate);
    // After a drift the reported peak is usually wrong too, so it is not reported again.
    const bool drifted = std::ranges::any_of(
        run.failures, [](const Failure& failure) { return failure.cause.check == Check("drift") && !failure.hazard; });
    if (answer.peak && !drifted && run.failed("estimate") == nullptr) {
      Comparison(run, answer.order).agrees({.name = "peak", .peak = answer.peak});
    }
    return;
  }
  const Order order = run.request.order != nullptr ? *run.request.order : starting_order(run.graph());
  Comparison comparison(run, order);
  for (const Estimate& estimate : answer.estimates) {
    if (!comparison.agrees(estimate)) break;
  }
  for (const Validation& validation : answer.validations) {
    if (validation.rejected) continue;
    const std::string symptom = text("{} accepts {}", validation.validator, validation.given);
    run.fail("estimate", symptom, symptom + ".",
             make_evidence(ValidatorEvidence{validation.validator, validation.given}));
  }
}

}  // namespace peakfuzz::schedule
