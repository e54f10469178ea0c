#include "src/suites/compile/checks.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz::compile {
namespace {

template <class Part>
Part needed(const Failure& failure) {
  if (const auto part = evidence_as<Part>(failure)) return *part;
  throw HarnessError(text("the worker's evidence for {} is not whole", display(failure.cause.check)));
}

std::string type_text(const Excerpt& excerpt) { return excerpt.dtype + Json::list(excerpt.shape).line(); }

void word_value(Failure& failure) {
  const auto [tensor, element, start, expected, actual] = needed<ValueEvidence>(failure);
  if (type_text(expected) != type_text(actual)) {
    failure.cause.symptom = expected.dtype != actual.dtype ? "a dtype is wrong" : "a shape is wrong";
    failure.headline = text("{} is {}, but {} in eager mode.", tensor, type_text(actual), type_text(expected));
    return;
  }
  failure.cause.symptom = "a value is wrong";
  failure.headline = text("Element {} of {} is {}, but {} in eager mode.", element, tensor,
                          actual.values.at(element - start), expected.values.at(element - start));
}

void word_sharing(Failure& failure) {
  const auto [first, second, shared_in_eager] = needed<SharingEvidence>(failure);
  failure.cause.symptom = shared_in_eager ? "tensors no longer share memory" : "separate tensors share memory";
  failure.headline =
      text("{} and {} share memory {}.", first, second,
           shared_in_eager ? "in eager mode, but not when compiled" : "when compiled, but not in eager mode");
}

void word_error(Failure& failure) {
  const auto error = needed<ErrorEvidence>(failure);
  const bool hangs = failure.cause.check == kTimeoutCheck.name;
  const bool is_raised = error.exception && *error.exception != "KernelFault";
  failure.cause.symptom = hangs       ? "no answer"
                          : is_raised ? text("raises {} in {}", *error.exception, error.frame.value_or("?"))
                                      : error.error;
  failure.headline = text("Eager mode runs the function, but compiled, it {}.", hangs       ? "hangs"
                                                                                : is_raised ? failure.cause.symptom
                                                                                            : "fails: " + error.error);
}

void word_order(Failure& failure) {
  const auto [order, other, ranks_agree] = needed<OrderEvidence>(failure);
  const auto [ours, theirs] = std::ranges::mismatch(order, other);
  const std::string issued = ours != order.end() ? *ours : "nothing";
  const std::string expected = theirs != other.end() ? *theirs : "nothing";
  failure.hazard = ranks_agree;
  failure.cause.symptom = ranks_agree ? "collectives leave the program's order" : "the ranks' orders differ";
  failure.headline = ranks_agree
                         ? text("Both ranks issue {} where the program has {}. Ranks whose sizes differ may not agree.",
                                issued, expected)
                         : text("Rank 0 issues {} where rank 1 issues {}.", issued, expected);
}

void word_stale(Failure& failure) {
  const auto [node, kept, actual] = needed<StaleEvidence>(failure);
  failure.cause.symptom = "a node's metadata is stale";
  failure.headline = text("After the pass, the metadata of {} says {}, but it gives {}.", node, kept, actual);
}

void word_budget(Failure& failure) {
  const auto [measured, without, allowed] = needed<BudgetEvidence>(failure);
  failure.cause.symptom = "the peak passes the budget";
  failure.headline = text("With the pass, the function holds {}, and without it {}. The budget allows {}.",
                          counted(measured, "byte"), counted(without, "byte"), counted(allowed, "byte"));
}

void word_memory(Failure& failure) {
  failure.hazard = true;
  if (const auto peak = evidence_as<PeakEvidence>(failure)) {
    failure.cause.symptom = "the peak is far above eager's";
    failure.headline = text("With its inputs, the compiled function holds {}, but eager mode {}.",
                            counted(peak->measured, "byte"), counted(peak->eager, "byte"));
    return;
  }
  const auto [measured, estimate, backward] = needed<EstimateEvidence>(failure);
  failure.cause.symptom =
      text("the estimate is far from the measured peak: too {}", estimate > measured ? "high" : "low");
  failure.headline = text("Inductor estimates a peak of {} for the {} graph, but it holds {}.",
                          counted(estimate, "byte"), backward ? "backward" : "forward", counted(measured, "byte"));
}

}  // namespace

Failure failure_from(const FunctionCase& judged, const std::string& check, const Json& evidence) {
  Failure failure = {.cause = {.check = check, .conditions = judged.conditions()}, .evidence = evidence};
  failure.cause.method = needed<BlameEvidence>(failure).stage;
  const auto route = needed<RouteEvidence>(failure);
  if (route.second_call.value_or(false)) failure.cause.add_conditions({"second call"});
  if (route.stock_only.value_or(false)) failure.cause.add_conditions({std::string(kStockOnly)});
  const auto word = Check("wrong-value") == check                          ? word_value
                    : Check("aliasing") == check                           ? word_sharing
                    : Check("rank-divergence") == check                    ? word_order
                    : Check("stale-metadata") == check                     ? word_stale
                    : Check("budget") == check                             ? word_budget
                    : Check("crash") == check || Check("timeout") == check ? word_error
                                                                           : word_memory;
  word(failure);
  if (route.rank) failure.headline.insert(failure.headline.size() - 1, text(", on rank {}", *route.rank));
  return failure;
}

}  // namespace peakfuzz::compile
