#include "src/suites/program/reductions.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "src/suites/program/case.h"
#include "src/suites/program/oracle/meaning.h"
#include "src/suites/program/slices.h"

namespace peakfuzz::program {
namespace {

// A case being edited. Ids stay as they are until the edit is over.
struct Edit {
  Program program;
  Config config;
  const ProgramCase& original;

  Operation& operation(std::size_t place) { return program.operations[static_cast<OpId>(place)]; }
  Tensor& tensor(std::size_t place) { return program.tensors[static_cast<TensorId>(place)]; }
  void replace(TensorId from, TensorId to) {
    for (Operation& user : program.operations) {
      std::ranges::replace(user.reads, from, to);
      std::ranges::replace(user.writes, from, to);
    }
    std::ranges::replace(program.outputs, from, to);
  }
};

using Count = std::size_t (*)(const ProgramCase&);
using Step = void (*)(Edit&, std::size_t place);
enum class Unused : std::uint8_t { kReturn, kDrop };

std::size_t once(const ProgramCase& /*whole*/) { return 1; }
std::size_t operations(const ProgramCase& whole) { return whole.nodes(); }
std::size_t tensors(const ProgramCase& whole) { return whole.program.tensors.size(); }
std::size_t outputs(const ProgramCase& whole) { return whole.program.outputs.size(); }
std::size_t passes(const ProgramCase& whole) { return whole.config.names(Option::kOverlapPasses).size(); }
std::size_t settings(const ProgramCase& /*whole*/) { return kOptionCount + schedule::kSettingCount; }
std::size_t arguments(const ProgramCase& whole) {
  std::size_t count = 0;
  for (const Operation& operation : whole.program.operations) count += operation.reads.size() + operation.writes.size();
  return count;
}

TensorId& argument(Edit& edit, std::size_t place) {
  for (Operation& operation : edit.program.operations) {
    for (std::vector<TensorId>* list : {&operation.writes, &operation.reads}) {
      if (place < list->size()) return (*list)[place];
      place -= list->size();
    }
  }
  std::unreachable();
}

std::vector<std::int64_t> distinct_sizes(const Program& program) {
  std::set<std::int64_t> sizes;
  for (const Tensor& tensor : program.tensors) sizes.insert(tensor.elements);
  return {sizes.begin(), sizes.end()};
}
std::size_t sizes(const ProgramCase& whole) { return distinct_sizes(whole.program).size(); }

void drop(Edit& edit, std::size_t place) { edit.operation(place) = {}; }

void make_inputs(Edit& edit, std::size_t place) {
  edit.program.inputs.append_range(edit.operation(place).results);
  drop(edit, place);
}

void bypass(Edit& edit, std::size_t place) {
  const Operation dropped = std::exchange(edit.operation(place), {});
  for (const TensorId result : dropped.arguments().empty() ? std::vector<TensorId>() : dropped.results)
    edit.replace(result, dropped.arguments().front());
}

// Removes the operation, and gives its arguments to its first reader.
void merge(Edit& edit, std::size_t place) {
  const Operation dropped = std::exchange(edit.operation(place), {});
  for (Operation& user : edit.program.operations) {
    if (std::ranges::find_first_of(user.reads, dropped.results) == user.reads.end()) continue;
    user.reads.append_range(dropped.reads);
    user.writes.append_range(dropped.writes);
    return;
  }
}

void drop_argument(Edit& edit, std::size_t place) { argument(edit, place) = kNoTensor; }
void take_first_tensor(Edit& edit, std::size_t place) { argument(edit, place) = TensorId{0}; }
void drop_output(Edit& edit, std::size_t place) { edit.program.outputs[place] = kNoTensor; }

void drop_result(Edit& edit, std::size_t place) {
  for (Operation& operation : edit.program.operations) std::erase(operation.results, static_cast<TensorId>(place));
}

void make_plain(Edit& edit, std::size_t place) {
  Operation& operation = edit.operation(place);
  operation.kind = operation.writes.empty() ? OpKind::kFallback : OpKind::kWrite;
}

void make_compute(Edit& edit, std::size_t place) {
  if (edit.operation(place).writes.empty()) edit.operation(place).kind = OpKind::kCompute;
}

// The write goes, and its result stays.
void make_pure(Edit& edit, std::size_t place) {
  Operation& operation = edit.operation(place);
  operation.reads.append_range(std::exchange(operation.writes, {}));
  if (operation.results.empty() && !operation.reads.empty())
    operation.results = {edit.program.tensors.add({{.device = edit.program.tensors[operation.reads[0]].device}})};
  operation.kind = OpKind::kFallback;
}

void drop_tags(Edit& edit, std::size_t place) {
  edit.operation(place).unsafe = false;
  edit.operation(place).custom_name.clear();
}

// Replaces any reason to stay out of a partition by the tag, so that faults which need any of them get one cause.
void tag_as_unsafe(Edit& edit, std::size_t place) {
  const Operation& operation = edit.operation(place);
  if (place_of(edit.original.program, static_cast<OpId>(place), edit.original.config) != Place::kOutside) return;
  if (!is_custom(operation.kind)) make_plain(edit, place);
  edit.operation(place).unsafe = true;
  for (const TensorId result : operation.results) edit.program.tensors[result].symbol.clear();
}

void tag_all_as_unsafe(Edit& edit, std::size_t /*place*/) {
  if (!edit.config.on(Option::kPartition)) return;
  for (std::size_t place = 0; place < edit.program.operations.size(); ++place) tag_as_unsafe(edit, place);
  for (Tensor& tensor : edit.program.tensors) tensor.device = Device::kCuda;
  for (const Option rule : {Option::kCustomRules, Option::kUnsafeSizeRules, Option::kSkipDynamic})
    edit.config.set(rule, {});
}

void move_to_cpu(Edit& edit, std::size_t /*place*/) {
  for (Tensor& tensor : edit.program.tensors) tensor.device = Device::kCpu;
}

void make_static(Edit& edit, std::size_t place) { edit.tensor(place).symbol.clear(); }
void make_borrowed(Edit& edit, std::size_t place) { edit.tensor(place).freeable = edit.tensor(place).constant = false; }
void make_one_element(Edit& edit, std::size_t place) { edit.tensor(place).elements = 1; }
void forget_name(Edit& edit, std::size_t place) { edit.tensor(place).name.clear(); }

void make_float32(Edit& edit, std::size_t place) {
  Tensor& tensor = edit.tensor(place);
  tensor.elements = std::max<Bytes>(1, tensor.bytes() / 4);
  tensor.dtype = Dtype::kFloat32;
}

// Equal sizes change together, since reuse needs them equal.
template <std::int64_t (*kSmaller)(std::int64_t size, std::size_t rank)>
void shrink(Edit& edit, std::size_t place) {
  const std::int64_t size = distinct_sizes(edit.original.program)[place];
  for (const TensorId id : edit.original.program.tensors.ids()) {
    if (edit.original.program.tensors[id].elements == size) edit.program.tensors[id].elements = kSmaller(size, place);
  }
}
std::int64_t to_rank(std::int64_t /*size*/, std::size_t rank) { return static_cast<std::int64_t>(rank) + 1; }
std::int64_t to_power(std::int64_t size, std::size_t rank) {
  return std::min(size, std::int64_t{1} << std::min<std::size_t>(2 * rank, 40));
}
std::int64_t to_half(std::int64_t size, std::size_t /*rank*/) { return size / 2; }

void unset(Edit& edit, std::size_t place) {
  if (place < kOptionCount) {
    edit.config.set(static_cast<Option>(place), {});
  } else {
    edit.config.of_methods.unset(static_cast<schedule::Setting>(place - kOptionCount));
  }
}

void drop_pass(Edit& edit, std::size_t place) {
  std::vector<std::string> names = edit.config.names(Option::kOverlapPasses);
  names.erase(names.begin() + place);
  edit.config.set(Option::kOverlapPasses, Json::list(names));
}

void leave_as_it_is(Edit& /*edit*/, std::size_t /*place*/) {}

void drop_unused_inputs(Program& program) {
  std::erase_if(program.inputs, [&](TensorId input) {
    return std::ranges::none_of(program.operations,
                                [&](const Operation& user) { return std::ranges::contains(user.arguments(), input); });
  });
}

template <Count kCount, Step kStep, Unused kUnused = Unused::kReturn>
constexpr Reduction reduction(std::string_view name) {
  const auto apply = [](const Case& any, std::size_t begin, std::size_t end) {
    const ProgramCase& whole = ProgramCase::of(any);
    Edit edit = {whole.program, whole.config, whole};
    for (std::size_t place = end; place-- > begin;) kStep(edit, place);
    // A case must not gain dead code, which a real compile would have removed. One that has some may need it.
    if (kUnused == Unused::kDrop) {
      edit.program = without_dead_code(std::move(edit.program));
    } else if (kStep == leave_as_it_is || !has_dead_code(whole.program)) {
      edit.program = with_results_returned(std::move(edit.program));
    }
    drop_unused_inputs(edit.program);
    return make_case(std::move(edit.program), std::move(edit.config));
  };
  return {name, [](const Case& any) { return kCount(ProgramCase::of(any)); }, apply};
}

constexpr std::array kReductions = {
    reduction<once, leave_as_it_is, Unused::kDrop>("drop dead code"),
    reduction<once, leave_as_it_is>("return unused results"),
    reduction<settings, unset>("unset settings"),
    reduction<operations, drop>("drop operations"),
    reduction<outputs, drop_output, Unused::kDrop>("drop outputs"),
    reduction<operations, bypass>("bypass operations"),
    reduction<operations, make_inputs>("turn results into inputs"),
    reduction<passes, drop_pass>("drop passes"),
    reduction<once, move_to_cpu>("move to the CPU"),
    reduction<once, tag_all_as_unsafe>("give every split one reason"),
    reduction<operations, make_plain>("simplify kinds"),
    reduction<operations, make_compute>("simplify allocations"),
    reduction<operations, make_pure>("drop writes"),
    reduction<arguments, drop_argument>("drop arguments"),
    reduction<tensors, drop_result>("drop results"),
    reduction<operations, merge>("merge operations"),
    reduction<operations, drop_tags>("drop tags"),
    reduction<tensors, make_static>("drop symbols"),
    reduction<tensors, make_borrowed>("simplify inputs"),
    reduction<tensors, make_float32>("simplify dtypes"),
    reduction<arguments, take_first_tensor>("share one input"),
    Reduction{"slice to one storage", count_slices, slice},
    reduction<sizes, shrink<to_rank>>("number the sizes"),
    reduction<sizes, shrink<to_power>>("round the sizes"),
    reduction<sizes, shrink<to_half>>("halve sizes"),
    reduction<tensors, make_one_element>("shrink tensors"),
    reduction<tensors, forget_name>("forget names"),
};

}  // namespace

std::span<const Reduction> reductions() { return kReductions; }

}  // namespace peakfuzz::program
