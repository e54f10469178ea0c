#include <algorithm>
#include <utility>

#include "src/suites/program/case.h"
#include "src/suites/program/generator.h"
#include "src/suites/program/ir/rules.h"

namespace peakfuzz::program {
namespace {

// An edit may leave the program invalid, because mended() repairs it afterwards.
struct Editor {
  Program& program;
  Random& random;

  TensorId tensor() const { return static_cast<TensorId>(random.below(program.tensors.size())); }
  std::size_t position() const { return random.below(program.operations.size()); }
  Operation& operation() const { return program.operations[static_cast<OpId>(position())]; }
  TensorId tensor_like_another() const {
    const Type type = program.tensors[tensor()];
    return program.tensors.add({type});
  }
  void put(Operation operation) const {
    const std::size_t at = random.below(program.operations.size() + 1);
    program.operations.insert(program.operations.begin() + at, std::move(operation));
  }
};

void insert_operation(Editor& edit) {
  const auto kind = static_cast<OpKind>(edit.random.skewed(0, index_of(OpKind::kAllReduce)));
  Operation operation = {kind};
  const bool writes = kind == OpKind::kWrite || kind == OpKind::kIndexPut || kind == OpKind::kAllReduce;
  if (writes) operation.writes = {edit.tensor()};
  for (std::uint64_t i = edit.random.between(1, 2); i > 0; --i) operation.reads.push_back(edit.tensor());
  if (!writes) operation.results = {edit.tensor_like_another()};
  if (!writes) edit.operation().reads.push_back(operation.results.front());
  edit.put(std::move(operation));
}

// Hands one reader a view, or a copy of the value, of what it read.
void interpose(Editor& edit) {
  const std::size_t at = edit.position();
  std::vector<TensorId>& reads = edit.program.operations[static_cast<OpId>(at)].reads;
  if (reads.empty()) return;
  TensorId& read = edit.random.pick(reads);
  const Type type = edit.program.tensors[read];
  const TensorId source = std::exchange(read, edit.program.tensors.add({type}));
  Operation between = {edit.random.one_of({OpKind::kView, OpKind::kCompute, OpKind::kFallback}), {}, {source}, {read}};
  edit.program.operations.insert(edit.program.operations.begin() + at, std::move(between));
}

void remove_operation(Editor& edit) {
  if (edit.program.operations.size() > 1)
    edit.program.operations.erase(edit.program.operations.begin() + edit.position());
}

void move_operation(Editor& edit) {
  const auto place = edit.program.operations.begin() + edit.position();
  Operation moved = std::move(*place);
  edit.program.operations.erase(place);
  edit.put(std::move(moved));
}

void rewire(Editor& edit) {
  Operation& operation = edit.operation();
  std::vector<TensorId>& list =
      operation.writes.empty() || edit.random.percent(60) ? operation.reads : operation.writes;
  if (!list.empty() && edit.random.percent(60)) list.erase(list.begin() + edit.random.below(list.size()));
  if (edit.random.percent(75)) list.push_back(edit.tensor());
}

void change_kind(Editor& edit) {
  Operation& operation = edit.operation();
  if (edit.random.percent(25)) operation.results.push_back(edit.tensor_like_another());
  if (edit.random.percent(40)) {
    operation.unsafe = !operation.unsafe;
  } else {
    operation.kind = static_cast<OpKind>(edit.random.below(index_of(OpKind::kWait)));
  }
}

void resize(Editor& edit) {
  const std::int64_t other = edit.program.tensors[edit.tensor()].elements;
  const std::int64_t elements = edit.random.one_of<std::int64_t>({other, other, other + 1, other * 4, other / 2, 1});
  edit.program.tensors[edit.tensor()].elements = elements;
}

void change_tensor(Editor& edit) {
  Tensor& tensor = edit.program.tensors[edit.tensor()];
  switch (edit.random.below(4)) {
    case 0:
      tensor.dtype = edit.random.pick(kDtypes);
      break;
    case 1:
      tensor.symbol = tensor.symbol.empty() ? edit.random.one_of({"n", "m"}) : "";
      break;
    case 2:
      tensor.freeable = !tensor.freeable;
      break;
    default:
      tensor.constant = !tensor.constant;
  }
}

void change_outputs(Editor& edit) {
  const TensorId tensor = edit.tensor();
  if (std::erase(edit.program.outputs, tensor) == 0) edit.program.outputs.push_back(tensor);
}

constexpr std::array kEdits = {insert_operation, interpose, remove_operation, move_operation, rewire,        rewire,
                               change_kind,      resize,    resize,           change_tensor,  change_outputs};

Program finished(Program program, std::size_t most_operations, Random& random) {
  program.operations.resize(std::min(program.operations.size(), most_operations));
  return random.percent(92) ? with_results_returned(std::move(program)) : mended(std::move(program));
}

}  // namespace

Program mutate_program(Program program, std::size_t most_operations, Random& random) {
  Editor editor = {program, random};
  for (std::uint64_t i = random.skewed(1, 4); i > 0; --i) random.pick(kEdits)(editor);
  return finished(std::move(program), most_operations, random);
}

Program splice_programs(Program program, const Program& donor, std::size_t most_operations, Random& random) {
  const std::size_t own_tensors = program.tensors.size();
  IdVector<TensorId, TensorId> stand_in;
  while (stand_in.size() < donor.tensors.size()) stand_in.push_back(static_cast<TensorId>(random.below(own_tensors)));
  const std::size_t first = random.below(donor.operations.size());
  const std::size_t last = random.between(first, donor.operations.size() - 1);
  std::vector<Operation> piece(donor.operations.begin() + first, donor.operations.begin() + last + 1);
  for (Operation& operation : piece) {
    for (TensorId& read : operation.reads) read = stand_in[read];
    for (TensorId& written : operation.writes) written = stand_in[written];
    for (TensorId& result : operation.results)
      result = stand_in[result] = program.tensors.add({static_cast<const Type&>(donor.tensors[result])});
  }
  program.operations.insert_range(program.operations.begin() + random.below(program.operations.size() + 1), piece);
  return finished(std::move(program), most_operations, random);
}

}  // namespace peakfuzz::program
