// Grows a function one operation at a time, and runs each as it is added, so that only valid ones stay.
//
// It finds an operand by the letter that the operation's row gives for it, and adds a view or an input if none fits:
//
//   t  any tensor                          s  of the first one's shape     b  broadcasts to that shape
//   c  can be concatenated with the first  v  of the replaced part's shape
//   m  a mask that broadcasts              M  a mask of the first one's shape
//   i  a list of indices                   e  an index for each element    x  the values for those indices
//   l  a left factor                       k  a right factor               n  a count
//
// It prefers operands that come from the storage of the first or from one that was written since, and targets that were
// read before. That is where order and aliasing matter.
#pragma once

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
};

class Builder {
 public:
  Builder(Mix mix, Random& random) : mix_(std::move(mix)), random_(random), machine_(mix_.gradient_percent != 0) {}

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

 private:
  const Tensor& type(Id id) const { return machine_.type(id); }
  bool attempt(const Op& op, std::optional<Id> first = std::nullopt);
  // These throw Undefined.
  Id add(const Op& op, std::optional<Id> first = std::nullopt);
  Id append(Node node);
  Id append(std::string_view op, std::vector<Id> reads, std::vector<Literal> literals = {});
  void add_cond();
  void add_while();
  Id add_block(std::optional<Tensor> result);
  Id new_input(const Dims& shape, Dtype dtype, std::optional<Ramp> data = std::nullopt);
  Id any_tensor(bool to_write);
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
  bool in_block_ = false;
};

// Literals for an operation whose first operand is `first`. Most are valid.
std::vector<Literal> draw_literals(const Op& op, const Tensor& first, const Mix& mix, Random& random);

}  // namespace peakfuzz::compile
