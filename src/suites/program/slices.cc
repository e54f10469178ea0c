#include "src/suites/program/slices.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "src/base/random.h"
#include "src/suites/program/case.h"
#include "src/suites/program/oracle/meaning.h"

namespace peakfuzz::program {
namespace {

// Picks a storage that is written, and prefers one with many uses. None if nothing is written.
TensorId any_storage(const Program& program, const Meaning& meaning, Random& random) {
  IdVector<TensorId, std::size_t> uses(program.tensors.size());
  std::vector<TensorId> weighted;
  for (const Operation& operation : program.operations) {
    for (const TensorId argument : operation.arguments()) {
      const TensorId base = meaning.base[argument];
      if (!meaning.writers[base].empty()) weighted.insert(weighted.end(), std::min<std::size_t>(++uses[base], 8), base);
    }
  }
  return weighted.empty() ? kNoTensor : random.pick(weighted);
}

}  // namespace

// Most slices lose the fault, so they are not tried on a case that is already small and plain.
std::size_t count_slices(const Case& whole) {
  return whole.nodes() + ProgramCase::of(whole).conditions({}).size() > 7 ? 96 : 0;
}

CasePtr slice(const Case& whole, std::size_t begin, std::size_t end) {
  if (end - begin != 1) return nullptr;
  const ProgramCase& original = ProgramCase::of(whole);
  const Meaning meaning(original.program);
  Random random(begin);
  const TensorId storage = any_storage(original.program, meaning, random);
  if (storage == kNoTensor) return nullptr;

  // Some slices keep their collectives and settings, because those may be what makes a pass move the operation.
  const bool plain = random.percent(70);
  Program sliced = {original.program.tensors, {storage}};
  const auto new_tensor = [&] { return sliced.tensors.add({{.device = original.program.tensors[storage].device}}); };
  const auto is_elsewhere = [&](TensorId tensor) { return meaning.base[tensor] != storage; };
  for (Operation operation : original.program.operations) {
    std::erase_if(operation.writes, is_elsewhere);
    std::erase_if(operation.reads, is_elsewhere);
    if (operation.arguments().empty() || (plain && operation.kind == OpKind::kWait)) continue;
    if (plain && operation.kind != OpKind::kView)
      operation.kind = operation.writes.empty() ? OpKind::kFallback : OpKind::kWrite;
    if (operation.writes.empty() && operation.results.empty()) operation.results = {new_tensor()};
    sliced.operations.push_back(std::move(operation));
  }
  if (sliced.operations.empty()) return nullptr;  // Only a wait touches it.
  if (sliced.operations.size() > 1 && sliced.operations.size() + 1 >= whole.nodes() + random.below(2))
    sliced.operations.erase(sliced.operations.begin() + random.below(sliced.operations.size()));
  // One operation gets a temporary to free, which gives a memory pass a reason to move it.
  const TensorId temporary = new_tensor();
  const std::size_t taker = sliced.operations.size() - 1 - random.skewed(0, sliced.operations.size() - 1);
  sliced.operations[static_cast<OpId>(taker)].reads.push_back(temporary);
  sliced.operations.insert(sliced.operations.begin() + random.below(taker + 1),
                           {OpKind::kFallback, {}, {}, {temporary}});
  for (Tensor& tensor : sliced.tensors) {
    tensor.elements = random.one_of({1, 1, 2, 4});
    if (plain) tensor.device = Device::kCpu;
  }
  return make_case(with_results_returned(std::move(sliced)), plain ? Config() : original.config);
}

}  // namespace peakfuzz::program
