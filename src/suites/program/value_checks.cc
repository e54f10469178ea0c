#include <algorithm>
#include <utility>

#include "src/base/text.h"
#include "src/suites/program/checks.h"

namespace peakfuzz::program {
namespace {

using enum Line::Action;

bool is_scheduled(const Run& run, OpId operation) {
  return run.compiled.stages.empty() || std::ranges::contains(run.compiled.stages.front().order, operation);
}

// The stage to blame when `later` ran without `earlier` before it.
std::string_view culprit(const Run& run, OpId earlier, OpId later) {
  if (!is_scheduled(run, earlier)) return kDeadNodeStage;
  if (later != kNoOp && !run.paths.lead(earlier, later)) return kDependencyStage;
  for (const Stage& stage : run.compiled.stages) {
    const auto first = std::ranges::find_if(stage.order, [&](OpId id) { return id == earlier || id == later; });
    if (first == stage.order.end() || *first != earlier) return stage.name;
  }
  return kWholePipeline;
}

std::string reader(const Run& run, const Fault& fault) {
  return fault.operation == kNoOp ? "The caller" : run.program.name(fault.operation);
}

bool is_ever_bound(const Run& run, Name name) {
  return std::ranges::any_of(run.compiled.functions, [&](const Function& function) {
    return std::ranges::any_of(function.lines, [&](const Line& line) {
      return line.action != kCall && std::ranges::contains(line.out, name);
    });
  });
}

// The operation that should have bound the name, if it is a tensor's.
OpId producer_of(const Run& run, Name name) {
  const auto named = std::ranges::find(run.compiled.tensors, name, &std::pair<Name, TensorId>::first);
  return named == run.compiled.tensors.end() ? kNoOp : run.meaning.producer[named->second];
}

void report_unbound(Run& run, const Fault& fault) {
  const std::vector<Line>& lines = run.compiled.functions[fault.function].lines;
  const Line* line = fault.line < lines.size() ? &lines[fault.line] : nullptr;
  const std::string_view use = line == nullptr         ? "returned"
                               : line->action == kFree ? "freed"
                               : line->action == kCall ? "passed"
                                                       : "read";
  const OpId producer = producer_of(run, fault.name);
  const OpId user = line != nullptr ? line->operation : kNoOp;
  std::string_view stage = kLastUseStage;
  std::string symptom = text("a name is {} after it was freed", use);
  if (fault.was_elsewhere) {
    stage = kSignatureStage;
    // Freeing and reuse are both the last use of a name that no kernel there reads.
    symptom = fault.function == 0 ? "a name does not come back from a partition"
              : line != nullptr && (line->action == kFree || line->action == kReuse)
                  ? "a partition frees a name that it was not given"
                  : "a partition uses a name that it was not given";
  } else if (!fault.was_freed) {
    const bool lacks_allocation = producer != kNoOp && is_scheduled(run, producer) &&
                                  is_allocated(run.program.operations[producer].kind) &&
                                  !is_ever_bound(run, fault.name);
    const bool has_partitions = run.compiled.functions.size() > 1;
    stage = lacks_allocation                                                       ? kReuseStage
            : producer != kNoOp && (user != kNoOp || !is_scheduled(run, producer)) ? culprit(run, producer, user)
            : has_partitions                                                       ? kSignatureStage
                                                                                   : kWholePipeline;
    symptom = lacks_allocation ? "a name is never allocated" : text("a name is {} before it is made", use);
  }
  const std::string where = fault.function == 0 ? "the entry function" : text("partition {}", fault.function - 1);
  run.fail(stage, "unbound-name", symptom,
           text("{} is {} in {}, where it does not exist.", run.name(fault.name), use, where),
           make_evidence(LineEvidence{
               fault.function, fault.line,
               run.compiled.names[fault.name].empty() ? run.name(fault.name) : run.compiled.names[fault.name]}));
}

void report_order(Run& run, const Fault& fault) {
  const bool early = fault.type == Fault::Type::kEarlyWrite;
  const bool lost = !early && !is_scheduled(run, fault.writer);
  LineEvidence evidence = {fault.function, fault.line, {}, run.program.name(fault.tensor), index_of(fault.writer)};
  if (fault.operation != kNoOp) evidence.reader = index_of(fault.operation);
  const std::string_view stage = !early                     ? culprit(run, fault.writer, fault.operation)
                                 : fault.operation != kNoOp ? culprit(run, fault.operation, fault.writer)
                                                            : kWholePipeline;
  run.fail(stage, "wrong-value",
           early  ? "a write overtakes a read"
           : lost ? "a write is lost"
                  : "a read overtakes a write",
           text("{} reads {} {} the write by {}, which comes {} it in the source.", reader(run, fault),
                display(run.program.name(fault.tensor)), early ? "after" : "without", run.program.name(fault.writer),
                early ? "after" : "before"),
           make_evidence(std::move(evidence)));
}

void report_storage(Run& run, const Fault& fault) {
  const std::string wanted = display(run.program.name(fault.tensor));
  const std::string found = fault.found == kNoTensor ? "no tensor" : display(run.program.name(fault.found));
  const Json evidence = make_evidence(LineEvidence{fault.function, fault.line, {}, run.program.name(fault.tensor)});
  if (fault.type == Fault::Type::kMisfit) {
    run.fail(kReuseStage, "wrong-value", "reused storage does not fit",
             text("{} takes the storage of {}, whose size, dtype or device differs.", wanted, found), evidence);
    return;
  }
  run.fail(fault.found != kNoTensor ? kReuseStage : kWholePipeline, Check("wrong-value"),
           fault.found != kNoTensor ? "storage is reused while it is needed" : "a name holds no tensor",
           text("{} reads {}, but finds {} there.", reader(run, fault), wanted, found), evidence);
}

void check_edges(Run& run) {
  if (run.compiled.stages.empty()) return;
  run.applied("ordering");
  for (const auto& [earlier, later, tensor, reason] : precedences(run.program, run.meaning)) {
    if (run.paths.lead(earlier, later) || !is_scheduled(run, earlier) || !is_scheduled(run, later)) continue;
    const bool reads_first = reason == Precedence::Reason::kReadsBeforeWrite;
    run.fail(kDependencyStage, "ordering",
             reads_first ? "no edge from a read to the next write" : "no edge from a write to its read",
             text("{} {} {} before {} {} it, but no edge keeps them in that order.", run.program.name(earlier),
                  reads_first ? "reads" : "writes", display(run.program.name(tensor)), run.program.name(later),
                  reads_first ? "writes" : "reads"),
             make_evidence(EdgeEvidence{index_of(earlier), index_of(later), run.program.name(tensor)}))
        .hazard = true;
    return;
  }
}

}  // namespace

void check_values(Run& run) {
  for (const Check check : {Check("wrong-value"), Check("unbound-name"), Check("permutation")}) run.applied(check);
  if (!run.execution.fault) return check_edges(run);
  const Fault& fault = *run.execution.fault;
  switch (fault.type) {
    case Fault::Type::kUnbound:
      return report_unbound(run, fault);
    case Fault::Type::kEarlyWrite:
    case Fault::Type::kMissedWrite:
      return report_order(run, fault);
    case Fault::Type::kOtherTensor:
    case Fault::Type::kMisfit:
      return report_storage(run, fault);
    case Fault::Type::kRunsTwice:
      run.fail(kWholePipeline, "permutation", "an operation runs twice",
               text("{} runs twice.", run.program.name(fault.operation)),
               make_evidence(LineEvidence{fault.function, fault.line}));
  }
}

}  // namespace peakfuzz::program
