#include "src/suites/program/passes/dependencies.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace peakfuzz::program {

std::vector<OpId> Dependencies::suppliers(OpId operation) const {
  std::vector<OpId> suppliers = needs[operation].size_sources;
  for (const Version& read : needs[operation].reads)
    suppliers.insert(suppliers.end(), {producer[read.tensor], read.writer});
  std::erase(suppliers, kNoOp);
  return suppliers;
}

Dependencies analyze(const Program& program) {
  struct Storage {
    OpId writer = kNoOp;
    std::vector<OpId> readers;  // Since that write.
  };
  Dependencies result = {.producer = IdVector<TensorId, OpId>(program.tensors.size(), kNoOp)};
  IdVector<TensorId, Storage> storages(program.tensors.size());
  IdVector<TensorId, TensorId> base;
  for (const TensorId tensor : program.tensors.ids()) base.push_back(tensor);
  const auto current = [&](TensorId tensor) { return Version{tensor, base[tensor], storages[base[tensor]].writer}; };
  std::map<std::string_view, OpId> size_source;

  for (const OpId id : program.operations.ids()) {
    const Operation& operation = program.operations[id];
    Needs& needs = result.needs.emplace_back();
    for (const TensorId argument : operation.arguments()) needs.reads.push_back(current(argument));
    if (operation.kind == OpKind::kWait && needs.reads.front().writer == kNoOp) {
      const Operation& all_gather = program.operations[result.producer[operation.writes.front()]];
      needs.reads.push_back(current(all_gather.reads.front()));
    }
    for (const TensorId written : operation.writes) needs.readers.append_range(storages[written].readers);
    for (const Version& read : needs.reads) storages[read.base].readers.push_back(id);
    for (const TensorId written : operation.writes) storages[written] = {id};
    for (const TensorId made : operation.results) {
      result.producer[made] = id;
      if (operation.kind == OpKind::kView) base[made] = base[operation.reads.front()];
      const auto source_of_size = size_source.find(program.tensors[made].symbol);
      if (source_of_size != size_source.end()) needs.size_sources.push_back(source_of_size->second);
    }
    if (const std::string_view symbol = program.defined_symbol(id); !symbol.empty()) size_source[symbol] = id;
  }
  for (const TensorId output : program.outputs) result.kept.push_back(current(output));
  for (const TensorId input : program.inputs) {
    if (storages[input].writer != kNoOp) result.kept.push_back(current(input));
  }
  return result;
}

std::vector<OpId> live_operations(const Program& program, const Dependencies& dependencies) {
  IdVector<OpId, char> needed(program.operations.size());
  for (const Version& kept : dependencies.kept) {
    for (const OpId supplier : {dependencies.producer[kept.tensor], kept.writer}) {
      if (supplier != kNoOp) needed[supplier] = 1;
    }
  }
  std::vector<OpId> live;
  for (std::size_t i = program.operations.size(); i-- > 0;) {
    const auto id = static_cast<OpId>(i);
    if (needed[id] == 0 && program.operations[id].kind != OpKind::kWait) continue;
    live.push_back(id);
    for (const OpId supplier : dependencies.suppliers(id)) needed[supplier] = 1;
  }
  std::ranges::reverse(live);
  return live;
}

std::vector<std::vector<TensorId>> last_uses(const Program& program, const Dependencies& dependencies,
                                             const std::vector<OpId>& order) {
  IdVector<TensorId, char> needed_later(program.tensors.size());
  for (const Version& kept : dependencies.kept) needed_later[kept.tensor] = needed_later[kept.base] = 1;
  std::vector<std::vector<TensorId>> last(order.size());
  for (std::size_t step = order.size(); step-- > 0;) {
    const auto use = [&](TensorId tensor) {
      if (std::exchange(needed_later[tensor], 1) == 0 && !program.tensors[tensor].constant)
        last[step].push_back(tensor);
    };
    std::ranges::for_each(program.operations[order[step]].results, use);
    for (const Version& read : dependencies.needs[order[step]].reads) {
      use(read.tensor);
      use(read.base);
    }
  }
  return last;
}

}  // namespace peakfuzz::program
