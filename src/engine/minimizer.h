#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

struct Minimized {
  CasePtr smallest;
  bool complete = false;  // No single step shrinks it further. False if time ran out, or the user interrupted.
  std::size_t attempts = 0;
};

// Called with each candidate, which is always simpler than the last one accepted. Returning true accepts it.
using Acceptor = std::function<bool(const CasePtr& candidate)>;

// Applies each reduction to ever smaller ranges of its places, until none gains or `seconds` have passed.
Minimized minimize(CasePtr start, std::span<const Reduction> reductions, const Acceptor& accept, double seconds);

// The failure with the symptom of `cause` that the case shows, if any.
std::optional<Failure> reproduce(Judge& judge, const Case& failing, const Cause& cause);

struct FailingCase {
  CasePtr shown_by;
  Failure failure;
};

struct MinimizeOptions {
  double seconds = 20;
  // Keeps the case realistic, and keeps the conditions of this cause.
  const Cause* realistic_for = nullptr;
  bool stays_a_fault = false;  // Takes no candidate on which the failure is only a hazard.
  std::function<void(const FailingCase&)> on_gain;
};

// Shrinks `failing` in place, and stays on its fault: a candidate must show the same symptom, and may lose conditions
// but never gain one. What remains is therefore what the fault needs.
Minimized minimize_failure(const Suite& suite, Judge& judge, FailingCase& failing, const MinimizeOptions& options);

// The cause of a minimized failure, without the conditions that a rewritten case can do without.
Cause generalize(const Suite& suite, Judge& judge, FailingCase minimized);

}  // namespace peakfuzz
