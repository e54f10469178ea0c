// Runs operations one at a time, as eager mode does. It knows nothing of control flow.
#pragma once

#include <map>
#include <random>
#include <set>
#include <vector>

#include "src/suites/compile/function/function.h"
#include "src/suites/compile/function/storage.h"

namespace peakfuzz::compile {

class Machine {
 public:
  explicit Machine(bool trains) : trains_(trains) {}

  // Both throw Undefined, and then change nothing. `elements` is the size of the input's storage, if that is its own.
  void add_input(const Input& input, std::int64_t elements);
  void run(const Node& node);

  // The tensors that have a name now.
  std::map<Id, Tensor> tensors;
  // Throws Undefined for any other.
  const Tensor& type(Id id) const;
  Array load(Id id);
  // Counts elements that are visited. Throws Undefined past the limit, so that no file takes minutes to read.
  void charge(std::int64_t elements);

  // A Tensor's `storage` is a position here, plus 1.
  std::vector<Storage> storages;
  Storage& storage(const Tensor& view) { return storages[view.storage - 1]; }
  const Storage& storage(const Tensor& view) const { return storages[view.storage - 1]; }
  Tensor allocate(const Array& array);

 private:
  Tensor view_of(const Node& node);
  Array draw(const Node& node);
  void require_separate_writes(const Node& node) const;
  void run_computation(const Node& node);
  void require_exact(const Array& array) const;
  void follow_sizes_from_data(const Node& node);

  bool trains_;
  std::set<Id> sized_by_data_;
  std::set<Id> windows_;  // Views through an `unfold` whose windows overlap. The compiler refuses to write those.
  // The CPU's generator after torch.manual_seed(0).
  std::mt19937 generator_{0};  // NOLINT(bugprone-random-generator-seed)
  std::int64_t allocated_ = 0;
  std::int64_t visited_ = 0;
};

}  // namespace peakfuzz::compile
