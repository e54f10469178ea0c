#include "src/suites/program/checks.h"

#include <algorithm>
#include <utility>

#include "src/base/text.h"

namespace peakfuzz::program {

Paths::Paths(std::size_t operations, std::vector<std::pair<OpId, OpId>> edges)
    : ancestors_(operations, std::vector<bool>(operations)) {
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  // Edges that guard a value point forwards, so each operation is complete before its own edges come up.
  for (const auto& [from, to] : edges) {
    ancestors_[to][index_of(from)] = true;
    for (std::size_t i = 0; i < index_of(from); ++i) ancestors_[to][i] = ancestors_[to][i] || ancestors_[from][i];
  }
}

Run::Run(const Program& compiled_program, const Config& under, const Capabilities& by, const Compiled& answer,
         CheckCounts& counted)
    : program(compiled_program),
      config(under),
      target(by),
      compiled(answer),
      counts(counted),
      meaning(program),
      paths(program.operations.size(), compiled.edges),
      execution(execute(program, meaning, compiled, true)) {}

Failure& Run::fail(std::string_view stage, Check check, std::string symptom, std::string headline, Json evidence) {
  Cause cause = {std::string(stage), std::string(check.name()), std::move(symptom), {}};
  return failures.emplace_back(Failure{std::move(cause), std::move(headline), std::move(evidence)});
}

std::string Run::name(Name variable) const { return variable_name(program, compiled, variable); }

std::string variable_name(const Program& program, const Compiled& compiled, Name variable) {
  if (!compiled.names[variable].empty()) return display(compiled.names[variable]);
  const auto named = std::ranges::find(compiled.tensors, variable, &std::pair<Name, TensorId>::first);
  return named == compiled.tensors.end() ? "\"\"" : display(program.name(named->second));
}

void check_partitions(Run& run) {
  for (const Stage& stage : run.compiled.stages) {
    if (!stage.peaks) continue;
    run.applied("budget");
    const auto [before, after] = *stage.peaks;
    const double budget = run.config.factor(Option::kPartitionBudget);
    if (after <= before || static_cast<double>(after) <= static_cast<double>(before) * budget) continue;
    run.fail(stage.name, "budget", "the peak passes the budget",
             text("By its own estimates, the peak goes from {} to {} B, where the budget allows {} times the first.",
                  before, after, budget),
             make_evidence(BudgetEvidence{before, after, budget}));
  }
  if (!run.config.on(Option::kPartition)) return;
  run.applied("partition");
  for (const Function& function : run.compiled.functions) {
    const bool inside = &function != &run.compiled.functions.front();
    for (const Line& line : function.lines) {
      if (line.action != Line::Action::kRun) continue;
      if (place_of(run.program, line.operation, run.config) == (inside ? Place::kOutside : Place::kInPartition)) {
        run.fail(kSplitStage, "partition", inside ? "a partition holds what it must not" : "a split has no reason",
                 text("{} runs {}.", run.program.name(line.operation),
                      inside ? "in a partition, though it must stay out" : "outside the partitions for no reason"),
                 make_evidence(PartitionEvidence{index_of(line.operation), inside}))
            .hazard = !inside;  // It costs time, and changes no result.
        return;
      }
      const std::vector<TensorId> arguments = run.program.operations[line.operation].arguments();
      for (std::size_t i = 0; inside && i < arguments.size(); ++i) {
        if (!run.program.tensors[arguments[i]].constant || std::ranges::contains(function.constants, line.in[i]))
          continue;
        run.fail(kSignatureStage, "partition", "a signature lacks a constant",
                 text("{} reads the constant {}, which its partition's signature does not list.",
                      run.program.name(line.operation), run.name(line.in[i])),
                 make_evidence(PartitionEvidence{index_of(line.operation), inside, run.program.name(arguments[i])}));
        return;
      }
    }
  }
}

}  // namespace peakfuzz::program
