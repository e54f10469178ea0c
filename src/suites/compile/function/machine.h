// Runs operations one at a time, as eager mode does, on one rank or on two in step. It knows nothing of control flow.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "src/suites/compile/function/function.h"
#include "src/suites/compile/function/storage.h"

namespace peakfuzz::compile {

class Machine {
 public:
  struct Mode {
    bool trains = false;
    bool may_round = false;
    std::size_t ranks = 1;
  };

  explicit Machine(Mode mode) : mode_(mode) {}

  // Both throw Undefined, and then change nothing. `elements` is the size of the input's storage, if that is its own.
  void add_input(const Input& input, std::int64_t elements);
  void run(const Node& node);

  // The tensors that have a name now, and may be used.
  std::map<Id, Tensor> tensors;
  // That also takes a collective, which has the type of its first part.
  bool has_type(Id id) const { return tensors.contains(id) || flights_.contains(id); }
  // Both throw Undefined for any other.
  const Tensor& type(Id id) const;
  PerRank load(Id id);
  PerRank load(const Tensor& view);
  // Counts elements that are visited. Throws Undefined past the limit, so that no file takes minutes to read.
  void charge(std::int64_t elements);

  // The waits that the collectives from `first` on still lack. Their ids are not set.
  std::vector<Node> missing_waits(Id first) const;
  // Forgets the collectives and the waits from `first` on.
  void forget_flights(Id first);

  // A Tensor's `storage` is a position here, plus 1.
  std::vector<Storage> storages;
  Storage& storage(const Tensor& view) { return storages[view.storage - 1]; }
  const Storage& storage(const Tensor& view) const { return storages[view.storage - 1]; }
  // All ranks get the same values if only one array is given.
  Tensor allocate(const PerRank& arrays);
  void store(const Tensor& view, const PerRank& arrays);

 private:
  // A collective is in flight until each part of its result has been waited for.
  struct Flight {
    std::vector<Tensor> parts;
    std::vector<std::optional<Id>> waits;  // For each part.
    std::set<std::uint32_t> sources;       // The storages that it reads while it is in flight.
  };

  Tensor view_of(const Node& node);
  Array draw(const Node& node);
  void start_collective(const Node& node);
  void wait(const Node& node);
  void run_opaque(const Node& node);
  void require_separate_writes(const Node& node) const;
  std::vector<Array> results_of(const Node& node, std::vector<Array> operands) const;
  void run_computation(const Node& node);
  void require_exact(const Array& array) const;
  void follow_sizes_from_data(const Node& node);

  Mode mode_;
  std::map<Id, Flight> flights_;
  std::set<Id> sized_by_data_;
  std::set<Id> windows_;  // Views through an `unfold` whose windows overlap. The compiler refuses to write those.
  // The CPU's generator after torch.manual_seed(0).
  std::mt19937 generator_{0};  // NOLINT(bugprone-random-generator-seed)
  std::int64_t allocated_ = 0;
  std::int64_t visited_ = 0;
};

}  // namespace peakfuzz::compile
