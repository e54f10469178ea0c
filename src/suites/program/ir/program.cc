#include "src/suites/program/ir/program.h"

#include "src/base/text.h"

namespace peakfuzz::program {

std::vector<TensorId> Operation::arguments() const {
  std::vector<TensorId> all = writes;
  all.insert(all.end(), reads.begin(), reads.end());
  return all;
}

Device Program::device(OpId operation) const {
  const Operation& op = operations[operation];
  return tensors[op.results.empty() ? op.writes.front() : op.results.front()].device;
}

std::string_view Program::defined_symbol(OpId operation) const {
  const std::vector<TensorId>& results = operations[operation].results;
  if (results.empty() || tensors[results.front()].symbol.empty()) return {};
  const std::string& symbol = tensors[results.front()].symbol;
  for (const TensorId earlier : IdRange<TensorId>(0, index_of(results.front()))) {
    if (tensors[earlier].symbol == symbol) return {};
  }
  return symbol;
}

std::string Program::name(TensorId tensor) const {
  if (!tensors[tensor].name.empty()) return tensors[tensor].name;
  return is_input(tensor) ? text("in{}", index_of(tensor)) : text("t{}", index_of(tensor) - inputs.size());
}

std::string Program::name(OpId operation) const {
  return text("op{} ({})", index_of(operation), kOpKindNames[index_of(operations[operation].kind)]);
}

}  // namespace peakfuzz::program
