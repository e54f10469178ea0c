#include "src/suites/program/targets/faults.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

namespace peakfuzz::program {
namespace {

bool takes(const Operation& operation, TensorId tensor) { return std::ranges::contains(operation.arguments(), tensor); }

struct ViewReadersForgotten : Pipeline {
  Dependencies dependencies(const Program& program) const override {
    Dependencies found = analyze(program);
    for (const OpId id : program.operations.ids()) {
      std::erase_if(found.needs[id].readers, [&](OpId reader) {
        const auto names_it = [&](const Version& read) {
          return std::ranges::contains(program.operations[id].writes, read.tensor);
        };
        return std::ranges::none_of(found.needs[reader].reads, names_it);
      });
    }
    return found;
  }
};

struct SecondWriteNotRenamed : Pipeline {
  Dependencies dependencies(const Program& program) const override {
    Dependencies found = analyze(program);
    for (Needs& needs : found.needs) {
      for (Version& read : needs.reads) {
        if (read.writer == kNoOp || program.operations[read.writer].writes.front() == read.base) continue;
        found.kept.push_back(read);  // This keeps the write from being removed as dead.
        read.writer = kNoOp;
      }
    }
    return found;
  }
};

struct GatherInputForgotten : Pipeline {
  Steps steps(const Program& program, const Dependencies& needs, const std::vector<OpId>& order) const override {
    Dependencies shorter = needs;
    for (const OpId id : order) shorter.needs[id].reads.resize(program.operations[id].arguments().size());
    return Pipeline::steps(program, shorter, order);
  }
};

struct InputWritesDead : Pipeline {
  std::vector<OpId> live(const Program& program, const Dependencies& needs) const override {
    Dependencies fewer = needs;
    fewer.kept.resize(program.outputs.size());
    return live_operations(program, fewer);
  }
};

struct ViewKeepsNothing : Pipeline {
  Steps steps(const Program& program, const Dependencies& needs, const std::vector<OpId>& order) const override {
    Dependencies unaliased = needs;
    for (Needs& of_operation : unaliased.needs) {
      for (Version& read : of_operation.reads) read.base = read.tensor;
    }
    return Pipeline::steps(program, unaliased, order);
  }
};

struct UnreadNeverFreed : Pipeline {
  Steps steps(const Program& program, const Dependencies& needs, const std::vector<OpId>& order) const override {
    Steps found = Pipeline::steps(program, needs, order);
    for (std::size_t step = 0; step < order.size(); ++step)
      std::erase_if(found.last_uses[step], [&](TensorId dead) { return needs.producer[dead] == order[step]; });
    return found;
  }
};

struct FreedTwice : Pipeline {
  Steps steps(const Program& program, const Dependencies& needs, const std::vector<OpId>& order) const override {
    Steps found = Pipeline::steps(program, needs, order);
    for (std::size_t step = 0; step < order.size(); ++step) {
      for (const TensorId written : program.operations[order[step]].writes) {
        if (std::ranges::contains(found.last_uses[step], written)) found.last_uses[step].push_back(written);
      }
    }
    return found;
  }
};

// Moves a marked node to the front if it reads nothing that a node makes.
struct FrontIgnoresGuards : Pipeline {
  schedule::Order reorder(std::string_view stage, const schedule::Plan& plan, const Marks& marks,
                          const Config& config) const override {
    schedule::Order order = Pipeline::reorder(stage, plan, marks, config);
    if (stage != kSimpleDependencyStage) return order;
    std::ranges::stable_partition(order, [&](schedule::NodeId node) {
      return marks[node] != 0 && std::ranges::all_of(plan.graph.reads(node), [&](schedule::BufferId read) {
               return plan.graph[read].is_input();
             });
    });
    return order;
  }
};

struct PartitionBudgetIgnored : Pipeline {
  schedule::Order reorder(std::string_view stage, const schedule::Plan& plan, const Marks& marks,
                          const Config& config) const override {
    return Pipeline::reorder(stage, plan, marks, Config(config).set(Option::kPartitionBudget, 1e9));
  }
};

struct LastStepUncounted : Pipeline {
  std::vector<Bytes> estimate(const schedule::Plan& plan) const override {
    std::vector<Bytes> steps = Pipeline::estimate(plan);
    if (steps.size() > 1) steps.back() = steps[steps.size() - 2];
    return steps;
  }
};

struct CopyInPartition : Pipeline {
  bool stays_out(const Program& program, OpId id, const Config& config) const override {
    return should_partition(program, id, config) != "it copies between devices" &&
           Pipeline::stays_out(program, id, config);
  }
};

struct RuleNeedsOrigin : Pipeline {
  bool stays_out(const Program& program, OpId id, const Config& config) const override {
    const Operation& operation = program.operations[id];
    if (operation.results.empty() &&
        std::ranges::contains(config.names(Option::kCustomRules), operation.operator_name()))
      throw std::logic_error("should_partition finds no origin node");
    return Pipeline::stays_out(program, id, config);
  }
};

struct AliasFreeNotPassed : Pipeline {
  Signature signature(const Program& program, const Steps& schedule, schedule::Window partition) const override {
    Signature found = partition_signature(program, schedule, partition);
    const auto is_only_freed = [&](TensorId input) {
      return std::ranges::none_of(std::span(schedule.order).subspan(partition.first, partition.size()),
                                  [&](OpId id) { return takes(program.operations[id], input); });
    };
    std::erase_if(found.inputs, is_only_freed);
    std::erase_if(found.freed, is_only_freed);
    return found;
  }
};

struct IndexPutTargetNotPassed : Pipeline {
  Signature signature(const Program& program, const Steps& schedule, schedule::Window partition) const override {
    Signature found = partition_signature(program, schedule, partition);
    for (const OpId id : std::span(schedule.order).first(partition.first)) {
      if (program.operations[id].kind != OpKind::kIndexPut) continue;
      std::erase(found.inputs, program.operations[id].writes.front());
      std::erase(found.freed, program.operations[id].writes.front());
    }
    return found;
  }
};

template <auto kList>
struct SignatureWithout : Pipeline {
  Signature signature(const Program& program, const Steps& schedule, schedule::Window partition) const override {
    Signature found = partition_signature(program, schedule, partition);
    (found.*kList).clear();
    return found;
  }
};

struct TrimByGraphOutputs : Pipeline {
  void trim(const Program& program, std::vector<PlannedLine>& lines,
            const std::vector<Name>& /*returns*/) const override {
    std::vector<Name> outputs;
    outputs.reserve(program.outputs.size());
    for (const TensorId output : program.outputs) outputs.push_back(static_cast<Name>(output));
    drop_trailing_lines(lines, outputs);
  }
};

struct KeyWithoutSymbol : Pipeline {
  bool fits(const Type& dead, const Type& wanted) const override {
    return dead == Type{wanted.elements, dead.symbol, wanted.dtype, wanted.device};
  }
};

struct ReuseAtAnyPrice : Pipeline {
  bool affordable(Bytes /*peak_in_gap*/, Bytes /*held*/, Bytes /*peak*/) const override { return true; }
};

struct HoldEndsEarly : Pipeline {
  void hold(std::vector<Bytes>& steps, schedule::Window gap, Bytes held) const override {
    Pipeline::hold(steps, {gap.first, std::max(gap.first, gap.last - 1)}, held);
  }
};

struct GapPeakAtItsEnds : Pipeline {
  Bytes peak_between(const std::vector<Bytes>& steps, schedule::Window gap) const override {
    return std::max(steps[gap.first], steps[gap.last]);
  }
};

template <class Faulty>
std::unique_ptr<Pipeline> make() {
  return std::make_unique<Faulty>();
}

constexpr std::array<PlantedFault<Injection>, 21> kFaults = {{
    {"view-readers-forgotten", kDependencyStage, "wrong-value", "a write does not wait for reads through a view",
     make<ViewReadersForgotten>},
    {"second-write-not-renamed", kDependencyStage, "wrong-value", "only an operation's first write gives a new name",
     make<SecondWriteNotRenamed>},
    {"input-writes-dead", kDeadNodeStage, "wrong-value", "a write to an input counts as dead", make<InputWritesDead>},
    {"front-ignores-guards", kSimpleDependencyStage, "wrong-value", "a write goes to the front, past its readers",
     make<FrontIgnoresGuards>},
    {"partition-budget-ignored", kMinimizingStage, "budget", "partitions merge whatever it costs",
     make<PartitionBudgetIgnored>},
    {"last-step-uncounted", kEstimateStage, "estimate", "the estimate leaves out the last step",
     make<LastStepUncounted>},
    {"gather-input-forgotten", kReuseStage, "wrong-value", "an all-gather's input dies before the wait",
     make<GatherInputForgotten>},
    {"view-keeps-nothing", kReuseStage, "wrong-value", "a base dies while its view is in use", make<ViewKeepsNothing>},
    {"unread-never-freed", kLastUseStage, "leak", "a result that nothing reads is never freed", make<UnreadNeverFreed>},
    {"freed-twice", kLastUseStage, "unbound-name", "a written tensor is freed under both its names", make<FreedTwice>},
    {"copy-in-partition", kSplitStage, "partition", "a copy to the GPU goes into a partition", make<CopyInPartition>},
    {"rule-needs-origin", kWholePipeline, "crash", "a custom rule fails on an in-place operation (PyTorch 2.9.0)",
     make<RuleNeedsOrigin>},
    {"alias-free-not-passed", kSignatureStage, "unbound-name",
     "a partition frees a base that it was not given (PyTorch 2.8)", make<AliasFreeNotPassed>},
    {"index-put-target-not-passed", kSignatureStage, "unbound-name",
     "what index_put wrote is not passed on (PyTorch 2.9)", make<IndexPutTargetNotPassed>},
    {"symbols-not-passed", kSignatureStage, "unbound-name", "a partition gets no sizes",
     make<SignatureWithout<&Signature::symbols>>},
    {"constants-not-listed", kSignatureStage, "partition", "a signature lists no constants",
     make<SignatureWithout<&Signature::constants>>},
    {"trim-by-graph-outputs", kReuseStage, "unbound-name",
     "a partition loses an allocation that it returns (PyTorch 2.8)", make<TrimByGraphOutputs>},
    {"key-without-symbol", kReuseStage, "wrong-value", "a dynamic size counts as its present value",
     make<KeyWithoutSymbol>},
    {"reuse-at-any-price", kReuseStage, "reuse-peak", "reuse ignores the peak", make<ReuseAtAnyPrice>},
    {"hold-ends-early", kReuseStage, "drift", "a reuse is not charged to the last step that it spans",
     make<HoldEndsEarly>},
    {"gap-peak-at-its-ends", kReuseStage, "prediction", "the peak between a free and its reuse is read at the ends",
     make<GapPeakAtItsEnds>},
}};

}  // namespace

std::span<const PlantedFault<Injection>> planted_faults() { return kFaults; }

}  // namespace peakfuzz::program
