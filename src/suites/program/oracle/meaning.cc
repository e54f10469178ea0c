#include "src/suites/program/oracle/meaning.h"

#include <algorithm>
#include <string>

namespace peakfuzz::program {
namespace {

// The operation whose data decides the tensor's size, if any.
OpId size_source(const Program& program, TensorId tensor) {
  const std::string& symbol = program.tensors[tensor].symbol;
  if (symbol.empty()) return kNoOp;
  for (const OpId id : program.operations.ids()) {
    if (program.defined_symbol(id) == symbol) return id;
  }
  return kNoOp;
}

}  // namespace

Meaning::Meaning(const Program& program)
    : producer(program.tensors.size(), kNoOp), writers(program.tensors.size()), matters(program.operations.size()) {
  for (const TensorId tensor : program.tensors.ids()) base.push_back(tensor);
  for (const OpId id : program.operations.ids()) {
    const Operation& operation = program.operations[id];
    std::vector<TensorId> seen = operation.arguments();
    if (operation.kind == OpKind::kWait && writers[seen.front()].empty())
      seen.push_back(program.operations[producer[seen.front()]].reads.front());
    expected_reads.emplace_back();
    for (const TensorId tensor : seen) expected_reads.back().push_back({tensor, writers[base[tensor]].size()});
    for (const TensorId written : operation.writes) writers[written].push_back(id);
    for (const TensorId result : operation.results) {
      producer[result] = id;
      if (operation.kind == OpKind::kView) base[result] = base[operation.reads.front()];
    }
  }

  IdVector<TensorId, char> wanted(program.tensors.size());
  for (const TensorId input : program.inputs) wanted[input] = 1;
  for (const TensorId output : program.outputs) wanted[output] = wanted[base[output]] = 1;
  const auto is_wanted = [&](TensorId tensor) { return wanted[tensor] != 0; };
  for (std::size_t i = program.operations.size(); i-- > 0;) {
    const auto id = static_cast<OpId>(i);
    const Operation& operation = program.operations[id];
    if (std::ranges::any_of(operation.results, is_wanted) || std::ranges::any_of(operation.writes, is_wanted))
      matters[id] = 1;
    if (matters[id] == 0) continue;
    for (const ExpectedRead& expected : expected_reads[id]) wanted[expected.tensor] = wanted[base[expected.tensor]] = 1;
    for (const TensorId result : operation.results) {
      if (const OpId source_of_size = size_source(program, result); source_of_size != kNoOp)
        matters[source_of_size] = 1;
    }
  }
}

std::vector<Precedence> precedences(const Program& program, const Meaning& meaning) {
  using enum Precedence::Reason;
  std::vector<Precedence> all;
  for (const OpId id : program.operations.ids()) {
    if (meaning.matters[id] == 0) continue;
    for (const auto [tensor, writes] : meaning.expected_reads[id]) {
      if (meaning.producer[tensor] != kNoOp) all.push_back({meaning.producer[tensor], id, tensor, kProduces});
      if (program.operations[id].kind == OpKind::kView) continue;  // It looks at no value.
      const TensorId base = meaning.base[tensor];
      const std::vector<OpId>& writers = meaning.writers[base];
      if (writes > 0) all.push_back({writers[writes - 1], id, base, kWritesBeforeRead});
      if (writes < writers.size() && writers[writes] != id)
        all.push_back({id, writers[writes], base, kReadsBeforeWrite});
    }
  }
  return all;
}

Place place_of(const Program& program, OpId operation, const Config& config) {
  const Operation& op = program.operations[operation];
  const auto named_in = [&](OpId id, Option rules) {
    const Operation& named = program.operations[id];
    return is_custom(named.kind) && std::ranges::contains(config.names(rules), named.operator_name());
  };
  const auto has_unfit_size = [&](TensorId tensor) {
    if (program.tensors[tensor].symbol.empty()) return false;
    const OpId source_of_size = size_source(program, tensor);
    return config.on(Option::kSkipDynamic) ||
           (source_of_size != kNoOp && named_in(source_of_size, Option::kUnsafeSizeRules));
  };
  const bool unfit = program.device(operation) == Device::kCpu || op.kind == OpKind::kCopy ||
                     op.kind == OpKind::kCond || op.unsafe || !program.defined_symbol(operation).empty() ||
                     named_in(operation, Option::kCustomRules) || std::ranges::any_of(op.results, has_unfit_size);
  if (unfit || !config.on(Option::kPartition)) return Place::kOutside;
  // The compiler may or may not use a tensor's size when it reads it, so either place is right.
  return std::ranges::any_of(op.arguments(), has_unfit_size) ? Place::kEither : Place::kInPartition;
}

}  // namespace peakfuzz::program
