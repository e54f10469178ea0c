// Grows a function one operation at a time, and runs each as it is added, so that only valid ones stay.
// operands.cc has how it chooses operands.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "src/base/random.h"
#include "src/suites/compile/function/machine.h"

namespace peakfuzz::compile {

// What one function is made of. Each gets only some of the operations, so that those meet each other often.
struct Mix {
  std::vector<const Op*> ops;  // One that is listed twice is twice as likely.
  std::vector<Dims> shapes;    // Of inputs.
  std::vector<Dtype> dtypes = {Dtype::kFloat32};
  unsigned strided_percent = 0;
  unsigned shared_percent = 0;
  unsigned gradient_percent = 0;
  unsigned feedback_percent = 0;  // How often a further operand is computed from the storage of the first.
  unsigned other_group_percent = 0;
  bool may_round = false;

  bool has(Kind kind) const;
};

class Builder {
 public:
  Builder(Mix mix, Random& random);

  // Goes on from another function's inputs and settings. Its nodes may then be offered to keep().
  void start_from(const Function& function);
  // Whether the node is valid here. If not, it is left out.
  bool keep(const Node& node);
  // Adds an operation of the mix, with whatever it needs. It may give up.
  void add_any();
  // Adds the nodes of `donor`, which has no blocks, on inputs of its own or on tensors that are here.
  void splice(const Function& donor, unsigned reuse_percent);
  // Adds up the tensors of one type that nothing reads.
  void join_results();
  std::size_t size() const { return function_.nodes.size(); }
  // Returns whatever would otherwise go unseen, and some of the rest.
  Function finish() &&;

  // For a caller that spells a function out. These throw Undefined.
  const Mix& mix() const { return mix_; }
  const Tensor& type(Id id) const { return machine_.type(id); }
  Id new_input(const Dims& shape, Dtype dtype, std::optional<Ramp> data = std::nullopt);
  Id append(std::string_view op, std::vector<Id> reads, std::vector<Literal> literals = {});
  // The result of a collective. It waits for that, unless something has.
  Id awaited(Id collective);
  // A cond, whose branches each give a new tensor like `like`. `fill` adds the first nodes of each.
  Id add_cond(Id like, const std::function<void()>& fill);

 private:
  bool attempt(const Op& op, std::optional<Id> first = std::nullopt);
  // These throw Undefined.
  Id add(const Op& op, std::optional<Id> first = std::nullopt);
  Id append(Node node);
  // Adds each wait that the collectives from `first` on lack, with that chance.
  void add_waits(Id first, unsigned percent);
  void add_while();
  Id add_block(std::optional<Tensor> result, const std::function<void()>& fill = nullptr);
  Id any_tensor(bool to_write);
  Id just_read();
  Id operand(char letter, const Node& node, Id first);
  Id fitting(const Dims& shape, Dtype dtype, bool may_broadcast, Id near);
  std::optional<Id> computed_part(const Tensor& like, std::size_t dim);
  Id computed_from(std::uint32_t storage);
  Id add_unary(Kind kind, Id operand);
  std::optional<Id> cut_to(Id id, const Dims& shape, bool may_broadcast);
  Id mask(const Dims& shape, bool may_broadcast, Id near);
  Id index(const Node& node, Id indexed, bool for_each_element);

  Mix mix_;
  Random& random_;
  Machine machine_;
  Function function_;
  Id next_id_ = 0;
  std::map<std::uint32_t, std::set<std::uint32_t>> ancestors_;  // For each storage, those that its values come from.
  std::set<std::uint32_t> read_;
  std::set<std::uint32_t> unseen_;    // Written, and not read since.
  std::set<std::uint32_t> outdated_;  // Computed from one that was written later, and not read since.
  Id block_start_ = 0;                // 0 outside a block.
};

// Literals for an operation whose first operand is `first`. Most are valid.
std::vector<Literal> draw_literals(const Op& op, const Tensor& first, const Mix& mix, Random& random);

}  // namespace peakfuzz::compile
