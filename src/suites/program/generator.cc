#include "src/suites/program/generator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "src/base/clock.h"
#include "src/suites/program/case.h"
#include "src/suites/program/ir/rules.h"

namespace peakfuzz::program {
namespace {

// fallback, write, compute, view, empty, index_put, copy, cond, all_gather, all_reduce, wait
constexpr std::array<ProgramFamily, 5> kFamilies = {{
    {"aliasing", "views, and in-place writes to a few tensors", {{5, 6, 1, 4, 1, 1, 0, 0, 0, 0, 0}, 10}},
    {"buffers", "allocations of a few sizes, which invite reuse", {{4, 1, 8, 2, 1, 0, 0, 0, 0, 0, 0}, 10}},
    {"collectives", "all-gathers and all-reduces among reads and writes", {{4, 4, 2, 1, 0, 1, 0, 0, 3, 2, 4}, 10}},
    {"partitions", "GPU work, broken up by what a CUDA graph can't hold", {{8, 4, 4, 4, 3, 3, 1, 1, 1, 1, 2}, 100}},
    {"anything", "every kind alike", {{3, 2, 2, 2, 2, 2, 2, 1, 2, 2, 3}, 40}},
}};

// Builds one program. Each has its own subset of the features.
class Builder {
 public:
  Builder(const ProgramFamily& family, bool partitioned, Random& random)
      : random_(random),
        weights_(family.recipe.weights),
        home_(partitioned || random.percent(5) ? Device::kCuda : Device::kCpu),
        away_percent_(sometimes(partitioned ? 30 : 5, 20)),
        unsafe_percent_(partitioned ? random.one_of({0U, 30U, 30U, 60U}) : 0),
        named_percent_(partitioned ? sometimes(30, 50) : 0),
        symbol_percent_(sometimes(12, 40)),
        dtype_percent_(sometimes(15, 30)),
        tuple_percent_(sometimes(40, 30)),
        reach_(random.one_of({2U, 4U, 64U})) {
    for (unsigned& weight : std::span(weights_).subspan(1)) weight *= random.one_of({0U, 1U, 1U, 1U, 1U, 2U});
    for (std::uint64_t i = random.between(2, 4); i > 0; --i) {
      const bool near_another = !sizes_.empty() && random.percent(25);
      sizes_.push_back(near_another ? sizes_.back() + 1
                                    : static_cast<std::int64_t>(random.between(1, 3) << random.below(11)));
    }
    const unsigned freeable_percent = sometimes(25, 60);
    const unsigned constant_percent = sometimes(12, 50);
    for (std::uint64_t i = random.skewed(1, 3); i > 0; --i) {
      const TensorId input = new_tensor(any_device());
      program_.tensors[input].freeable = random.percent(freeable_percent);
      program_.tensors[input].constant = random.percent(constant_percent);
      program_.inputs.push_back(input);
      permissions_.add_input(input, program_.tensors[input].constant);
    }
  }

  Program build(std::size_t operations) && {
    for (std::size_t tries = 0; planned() < operations && tries < 8 * operations; ++tries) {
      stop_if_due();
      add(any_kind(), operations);
    }
    if (program_.operations.empty()) add(OpKind::kFallback, operations);
    for (std::uint64_t i = random_.skewed(0, 2); i > 0; --i) program_.outputs.push_back(any_tensor());
    if (random_.percent(8)) return mended(std::move(program_));
    // A view that went stale unread can't be returned, and may be all there is.
    Program returning = with_results_returned(program_);
    return returning.operations.empty() ? mended(std::move(program_)) : returning;
  }

 private:
  unsigned sometimes(unsigned percent_of_cases, unsigned value) {
    return random_.percent(percent_of_cases) ? value : 0;
  }
  std::size_t planned() const { return program_.operations.size() + permissions_.in_flight().size(); }
  TensorId any_tensor() { return static_cast<TensorId>(random_.below(program_.tensors.size())); }
  Device any_device() { return random_.percent(away_percent_) ? other(home_) : home_; }
  static Device other(Device device) { return device == Device::kCpu ? Device::kCuda : Device::kCpu; }

  OpKind any_kind() {
    std::uint64_t ticket = random_.below(std::accumulate(weights_.begin(), weights_.end(), 0U));
    std::size_t kind = 0;
    while (ticket >= weights_[kind]) ticket -= weights_[kind++];
    return static_cast<OpKind>(kind);
  }

  TensorId new_tensor(Device device) {
    Tensor tensor = {{.elements = random_.pick(sizes_), .device = device}};
    if (random_.percent(symbol_percent_)) tensor.symbol = text("n{}", tensor.elements);
    if (random_.percent(dtype_percent_)) tensor.dtype = random_.pick(kDtypes);
    return program_.tensors.add(std::move(tensor));
  }

  // Prefers what nothing has read, and what was touched lately, so that operations meet on the same storage.
  void choose(std::vector<TensorId>& chosen, std::uint64_t count, Device device, bool to_write) {
    std::vector<TensorId> candidates;
    for (const TensorId tensor : program_.tensors.ids()) {
      const char* against = to_write ? permissions_.why_unwritable(tensor) : permissions_.why_unreadable(tensor);
      if (against != nullptr || program_.tensors[tensor].device != device) continue;
      const std::size_t weighted = 1 + (std::ranges::contains(recent_, permissions_.base(tensor)) ? 2 : 0) +
                                   (!to_write && std::ranges::contains(unread_, tensor) ? 4 : 0);
      candidates.insert(candidates.end(), weighted, tensor);
    }
    for (; count > 0 && !candidates.empty(); --count) {
      chosen.push_back(random_.pick(candidates));
      std::erase(candidates, chosen.back());
    }
  }

  void add(OpKind kind, std::size_t most) {
    Operation operation = {kind};
    const Device device = any_device();
    const bool writes = kind == OpKind::kWrite || kind == OpKind::kIndexPut || kind == OpKind::kAllReduce;
    const bool one_read = kind == OpKind::kView || kind == OpKind::kCopy || kind == OpKind::kAllGather;
    const std::uint64_t least_reads = one_read || kind == OpKind::kIndexPut || kind == OpKind::kCond ? 1 : 0;
    if (is_collective(kind) && planned() + 2 > most) return;
    if (kind == OpKind::kWait) {
      if (permissions_.in_flight().empty()) return;
      operation.writes = {random_.pick(permissions_.in_flight())};
    } else if (kind != OpKind::kEmpty) {
      if (writes) choose(operation.writes, kind == OpKind::kWrite && random_.percent(20) ? 2 : 1, device, true);
      const std::uint64_t reads =
          one_read ? 1 : std::max(least_reads, random_.one_of<std::uint64_t>({0, 1, 1, 1, 2, 3}));
      if (kind != OpKind::kAllReduce) choose(operation.reads, reads, device, false);
      std::erase_if(operation.reads,
                    [&](TensorId read) { return std::ranges::contains(operation.writes, permissions_.base(read)); });
    }
    if ((writes && operation.writes.empty()) || operation.reads.size() < least_reads) return;

    std::uint64_t results = operation.writes.empty() ? 1 : 0;
    if (kind <= OpKind::kWrite && random_.percent(tuple_percent_))
      results += kind == OpKind::kWrite ? 1 : random_.between(1, 2);
    for (; results > 0; --results)
      operation.results.push_back(new_tensor(kind == OpKind::kCopy ? other(device) : device));
    operation.unsafe = random_.percent(unsafe_percent_);
    if (random_.percent(named_percent_)) operation.custom_name = random_.one_of({"attention", "norm"});
    record(std::move(operation));
  }

  void record(Operation operation) {
    permissions_.add(operation);
    for (const TensorId argument : operation.arguments()) recent_.push_back(permissions_.base(argument));
    for (const TensorId read : operation.reads) std::erase(unread_, read);
    unread_.append_range(operation.results);
    if (recent_.size() > reach_) recent_.erase(recent_.begin(), recent_.end() - reach_);
    program_.operations.push_back(std::move(operation));
  }

  Random& random_;
  std::array<unsigned, kOpKindNames.size()> weights_;
  Device home_;
  unsigned away_percent_;
  unsigned unsafe_percent_;
  unsigned named_percent_;
  unsigned symbol_percent_;
  unsigned dtype_percent_;
  unsigned tuple_percent_;
  unsigned reach_;
  std::vector<std::int64_t> sizes_;
  Program program_;
  Permissions permissions_;
  std::vector<TensorId> recent_;
  std::vector<TensorId> unread_;
};

}  // namespace

std::span<const ProgramFamily> families() { return kFamilies; }

Program generate_program(const ProgramFamily& family, std::size_t operations, bool partitioned, Random& random) {
  return Builder(family, partitioned, random).build(operations);
}

Config random_config(const Program& program, bool partitioned, const std::vector<std::string>& passes, Random& random) {
  Config config;
  const auto flip = [&](Option option, unsigned percent) {
    if (random.percent(percent)) config.set(option, !config.on(option));
  };
  const auto name_an_operator = [&](Option option, unsigned percent) {
    const Operation& named = program.operations[static_cast<OpId>(random.below(program.operations.size()))];
    if (random.percent(percent) && is_custom(named.kind)) config.set(option, Json::array({named.operator_name()}));
  };
  flip(Option::kPeakMemory, 8);
  flip(Option::kSimpleOverlap, 8);
  flip(Option::kReuse, 4);
  const bool communicates = std::ranges::contains(program.operations, OpKind::kWait, &Operation::kind);
  if (!passes.empty() && random.percent(communicates ? 70 : 10)) {
    Json chosen = Json::array();
    for (std::uint64_t i = random.skewed(1, 3); i > 0; --i) chosen.push(random.pick(passes));
    config.set(Option::kOverlapPasses, std::move(chosen));
    for (const schedule::Setting setting : schedule::all_settings()) {
      if (!communicates || info(setting).type != schedule::SettingType::kFlag || !random.percent(10)) continue;
      config.of_methods.set(setting, 1 - info(setting).default_value);
    }
  }
  if (!partitioned) return config;
  config.set(Option::kPartition, true);
  flip(Option::kPartitionReorders, 15);
  flip(Option::kSkipDynamic, 8);
  flip(Option::kMps, 35);
  if (random.percent(15)) config.set(Option::kPartitionBudget, random.one_of({1.0, 1.5, 4.0}));
  name_an_operator(Option::kCustomRules, 25);
  name_an_operator(Option::kUnsafeSizeRules, 8);
  return config;
}

}  // namespace peakfuzz::program
