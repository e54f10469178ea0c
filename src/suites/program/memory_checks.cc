#include <algorithm>
#include <span>

#include "src/base/text.h"
#include "src/suites/program/checks.h"

namespace peakfuzz::program {
namespace {

HeldEvidence held(const Run& run, const std::vector<TensorId>& tensors) {
  HeldEvidence names;
  for (const TensorId tensor : tensors) names.held_at_peak.push_back(run.program.name(tensor));
  return names;
}

// A compiler guesses a size that depends on data, and may keep its tensor alive for an assertion.
bool has_data_dependent_size(const Program& program) {
  for (const OpId id : program.operations.ids()) {
    if (!program.defined_symbol(id).empty()) return true;
  }
  return false;
}

// False after a failure.
bool check_claims(Run& run, const Function& function) {
  std::vector<Bytes> full = function.estimate;
  for (const Line& line : function.lines) {
    if (!line.claim) continue;
    const ReuseClaim& claim = *line.claim;
    const ReuseEvidence reuse = {run.program.name(line.tensor), claim.freed, claim.needed};
    const std::string subject = display(reuse.tensor);
    const auto gap =
        claim.freed < claim.needed ? std::span(full).first(claim.needed).subspan(claim.freed + 1) : std::span<Bytes>();
    if (claim.predicted && !gap.empty()) {
      run.applied("prediction");
      if (const Bytes peak = std::ranges::max(gap); std::max<Bytes>(peak, 0) != std::max<Bytes>(*claim.predicted, 0)) {
        run.fail(kReuseStage, "prediction", "the peak between a free and its reuse is misjudged",
                 text("Before {} reuses storage, the steps in between peak at {} B, but the planner says {}.", subject,
                      peak, *claim.predicted),
                 make_evidence(reuse, PredictionEvidence{*claim.predicted, peak}));
        return false;
      }
    }
    run.applied("drift");
    for (Bytes& step : gap) step += run.program.tensors[line.tensor].bytes();
    if (full == claim.tracked) continue;
    run.fail(kReuseStage, "drift", "the running estimate drifts after a reuse",
             text("After {} reuses storage, the planner's estimate differs from a full one in step {}.", subject,
                  std::ranges::mismatch(full, claim.tracked).in1 - full.begin()),
             make_evidence(reuse, DriftEvidence{claim.tracked, full}));
    return false;
  }
  return true;
}

// Returns the end of the symptom, which tells a broken reuse rule from a wrong estimate.
std::string symptom_detail(const Run& run) {
  std::string view;
  for (const Function& function : run.compiled.functions) {
    for (const Line& line : function.lines) {
      if (!line.claim || line.claim->tracked.empty()) continue;
      if (std::ranges::max(line.claim->tracked) > std::max<Bytes>(0, std::ranges::max(function.estimate)))
        return ": by the planner's own estimate too";
      view = ": unseen by the planner's estimate";
    }
  }
  return view;
}

void check_leaks(Run& run) {
  run.applied("leak");
  const std::vector<OpId>& ran = run.execution.ran;
  for (const auto& [tensor, last_user] : run.execution.left_over) {
    // Frees after the last kernel are rightly left out.
    if (last_user == kNoOp || last_user == ran.back()) continue;
    // A compiler may keep a buffer for the sake of an edge.
    if (!run.target.exact_memory && run.paths.lead(last_user, ran.back()) &&
        !run.program.operations[ran.back()].writes.empty())
      continue;
    run.fail(kLastUseStage, "leak", "dead storage is never freed",
             text("Nothing needs {} after {}, but it is held to the end.", display(run.program.name(tensor)),
                  run.program.name(last_user)),
             make_evidence(LeakEvidence{run.program.name(tensor), index_of(last_user)}))
        .hazard = !run.target.exact_memory;
    return;
  }
}

}  // namespace

void check_memory(Run& run) {
  if (!run.target.exact_memory && has_data_dependent_size(run.program)) return;
  check_leaks(run);
  for (const Function& function : run.compiled.functions) {
    if (!check_claims(run, function)) break;
  }

  const Execution plain = execute(run.program, run.meaning, run.compiled, false);
  if (plain.fault) return;
  run.applied("reuse-peak");
  if (run.execution.peak > plain.peak) {
    run.fail(kReuseStage, "reuse-peak", "reuse raises the peak" + symptom_detail(run),
             text("With buffer reuse the peak is {} B, and without it {}.", run.execution.peak, plain.peak),
             make_evidence(ReusePeakEvidence{run.execution.peak, plain.peak}, held(run, run.execution.held_at_peak)))
        .hazard = !run.target.reuse_keeps_peak;
  }

  if (!run.compiled.estimated_peak) return;
  run.applied("estimate");
  const Bytes estimated = *run.compiled.estimated_peak;
  if (estimated == plain.peak) return;
  run.fail(kEstimateStage, "estimate",
           estimated > plain.peak ? "more is estimated than held" : "less is estimated than held",
           text("The estimated peak is {} B, but without reuse {} B are really held.", estimated, plain.peak),
           make_evidence(EstimateEvidence{estimated, plain.peak}, held(run, plain.held_at_peak)))
      .hazard = !run.target.exact_memory;
}

}  // namespace peakfuzz::program
