#include "src/suites/compile/builder.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace peakfuzz::compile {
namespace {

constexpr std::size_t kMostRank = 3;
constexpr int kAttempts = 12;

}  // namespace

bool Mix::has(Kind kind) const {
  return std::ranges::any_of(ops, [&](const Op* op) { return op->kind == kind; });
}

Builder::Builder(Mix mix, Random& random)
    : mix_(std::move(mix)),
      random_(random),
      machine_({mix_.gradient_percent != 0, mix_.may_round, mix_.has(Kind::kCollective) ? 2UL : 1UL}) {}

void Builder::start_from(const Function& function) {
  function_ = {.inputs = function.inputs, .settings = function.settings, .may_round = function.may_round};
  next_id_ = function.unused_id();
  for (const Input& input : function.inputs) machine_.add_input(input, function.storage_elements(input));
}

bool Builder::keep(const Node& node) {
  try {
    append(node);
    return true;
  } catch (const Undefined&) {
    return false;
  }
}

Id Builder::append(Node node) {
  machine_.run(node);
  auto made = node.reads | std::views::take(node.written()) | std::ranges::to<std::vector>();
  if (machine_.has_type(node.id)) made.push_back(node.id);
  for (const Id read : node.reads | std::views::drop(node.op->is_view() ? node.reads.size() : node.written())) {
    const std::uint32_t storage = type(read).storage;
    read_.insert(storage);
    unseen_.erase(storage);
    outdated_.erase(storage);
    const std::set<std::uint32_t> older = ancestors_[storage];
    for (const Id id : made) {
      ancestors_[type(id).storage].insert_range(older);
      ancestors_[type(id).storage].insert(storage);
    }
  }
  for (std::size_t i = 0; i < node.written(); ++i) {
    const std::uint32_t written = type(node.reads[i]).storage;
    unseen_.insert(written);
    for (const auto& [storage, older] : ancestors_) {
      if (storage != written && older.contains(written)) outdated_.insert(storage);
    }
  }
  return function_.nodes.emplace_back(std::move(node)).id;
}

Id Builder::append(std::string_view op, std::vector<Id> reads, std::vector<Literal> literals) {
  return append(make_node(next_id_++, op, std::move(reads), std::move(literals)));
}

void Builder::add_waits(Id first, unsigned percent) {
  for (Node& wait : machine_.missing_waits(first)) {
    if (random_.percent(percent)) append(wait.op->name, std::move(wait.reads), std::move(wait.literals));
  }
}

Id Builder::awaited(Id collective) {
  const auto wait = std::ranges::find(function_.nodes, std::vector{collective}, &Node::reads);
  return wait != function_.nodes.end() ? wait->id : append("wait_tensor", {collective});
}

void Builder::add_any() {
  add_waits(block_start_, 45);
  const Op* op = random_.pick(mix_.ops);
  for (int i = 1; i <= 3 * kAttempts && !attempt(*op); ++i) {
    if (i % kAttempts == 0) op = random_.pick(mix_.ops);
  }
}

// Only a block that fails can leave a write behind. That does no harm, since the whole function is interpreted again.
bool Builder::attempt(const Op& op, std::optional<Id> first) {
  const Id first_new = next_id_;
  const std::size_t nodes = size();
  const Id block_start = block_start_;
  try {
    if (op.is_marker()) {
      require(block_start_ == 0, "blocks do not nest");
      op.kind == Kind::kCond ? static_cast<void>(add_cond(any_tensor(false), nullptr)) : add_while();
    } else {
      add(op, first);
    }
    return true;
  } catch (const Undefined&) {
    function_.nodes.resize(nodes);
    std::erase_if(function_.inputs, [&](const Input& input) { return input.id >= first_new; });
    std::erase_if(machine_.tensors, [&](const auto& named) { return named.first >= first_new; });
    machine_.forget_flights(first_new);
    block_start_ = block_start;
    return false;
  }
}

Id Builder::add(const Op& op, std::optional<Id> first) {
  // A compiler does an all-reduce in place where it can, so that is a write too.
  if (!first && op.name.starts_with("all_reduce") && random_.percent(45)) first = just_read();
  if (!first) first = any_tensor(op.writes != 0);
  if (op.name == "view_complex") first = append("view", {*first}, {Dims{-1, 2}});
  Node node = {.op = &op, .literals = draw_literals(op, type(*first), mix_, random_)};
  const bool joins = op.kind == Kind::kCat && random_.percent(85);
  const std::size_t length = op.lists == 0 ? 1 : joins ? random_.skewed(2, 3) : random_.between(1, 2);
  for (const char letter : op.operands) {
    for (std::size_t i = 0; i < length; ++i) {
      // An item of a second list goes with the same item of the first.
      const Id partner = op.lists > 1 && node.reads.size() >= length ? node.reads[i] : *first;
      node.reads.push_back(node.reads.empty() && letter != 'm' ? *first : operand(letter, node, partner));
    }
  }
  node.id = next_id_++;
  const Id id = append(std::move(node));
  require(!machine_.tensors.contains(id) || type(id).rank() <= kMostRank, "the result has too many dimensions");
  return id;
}

// Adds a few nodes, and then a new tensor of the wanted type. The names that they made end with the block.
Id Builder::add_block(std::optional<Tensor> result, const std::function<void()>& fill) {
  const Id first_inner = next_id_;
  block_start_ = first_inner;
  if (fill) fill();
  for (std::uint64_t count = fill ? 0 : random_.between(result ? 0 : 1, 2); count > 0; --count) add_any();
  add_waits(first_inner, 100);
  Id made = 0;
  if (result) {
    const Id operand = fitting(result->shape, result->dtype, false, machine_.tensors.rbegin()->first);
    made = add(*find_op(random_.one_of({"add_scalar", "mul_scalar", "add"})), operand);
  }
  block_start_ = 0;
  std::erase_if(machine_.tensors, [&](const auto& named) {
    return named.first >= first_inner && !std::ranges::contains(function_.inputs, named.first, &Input::id);
  });
  return made;
}

// Here both branches run, and a loop's body runs once. The whole function is interpreted properly at the end.
Id Builder::add_cond(Id like, const std::function<void()>& fill) {
  PerRank result = machine_.load(like);
  for (Array& array : result) array.type = fresh(array.shape(), array.type.dtype);
  const Id predicate = new_input({}, Dtype::kBool, Ramp{random_.one_of({0L, 1L})});
  function_.nodes.push_back(make_node(next_id_++, "cond", {predicate}));
  for (const char* marker : {"else", "end_cond"}) {
    const Id made = add_block(result[0].type, fill);
    function_.nodes.push_back(make_node(next_id_++, marker, {made}));
  }
  machine_.tensors[next_id_ - 1] = machine_.allocate(result);
  return next_id_ - 1;
}

void Builder::add_while() {
  const Id initial = any_tensor(false);
  const PerRank carried = machine_.load(initial);
  require(is_contiguous(carried[0].type), "what a loop carries is not contiguous");
  const Id opening =
      function_.nodes.emplace_back(make_node(next_id_++, "while", {initial}, {random_.one_of({1L, 2L, 3L})})).id;
  machine_.storage(machine_.tensors[opening] = machine_.allocate(carried)).is_writable = false;
  if (random_.percent(50)) add_block(std::nullopt);
  function_.nodes.push_back(make_node(next_id_++, "do", {}));
  const Id made = add_block(carried[0].type);
  function_.nodes.push_back(make_node(next_id_++, "end_while", {made}));
  machine_.tensors.erase(opening);
  machine_.tensors[next_id_ - 1] = machine_.allocate(carried);
}

void Builder::splice(const Function& donor, unsigned reuse_percent) {
  std::map<Id, Id> ids;
  try {
    for (const Input& input : donor.inputs) {
      std::vector<Id> alike;
      for (const auto& [id, tensor] : machine_.tensors) {
        if (tensor.shape == input.type.shape && tensor.dtype == input.type.dtype) alike.push_back(id);
      }
      const bool is_data = input.type.dtype != Dtype::kInt64;
      ids[input.id] = is_data && !alike.empty() && random_.percent(reuse_percent)
                          ? (random_.percent(50) ? alike.front() : random_.pick(alike))
                          : new_input(input.type.shape, input.type.dtype, input.data);
    }
  } catch (const Undefined&) {
    return;
  }
  for (Node node : donor.nodes) {
    for (Id& read : node.reads) read = ids.at(read);
    node.id = ids[node.id] = next_id_++;
    if (!node.op->is_marker()) keep(node);
  }
}

void Builder::join_results() {
  std::optional<Id> total;
  for (const auto& [id, tensor] : std::map(machine_.tensors)) {
    const auto reads_it = [&](const Node& node) { return std::ranges::contains(node.reads, id); };
    if (std::ranges::contains(function_.inputs, id, &Input::id) || std::ranges::any_of(function_.nodes, reads_it))
      continue;
    if (!total) {
      total = id;
    } else if (type(*total).shape == tensor.shape) {
      // The sum goes right after its operand, as it does in a loop.
      const auto after = std::ranges::find(function_.nodes, id, &Node::id) - function_.nodes.begin() + 1;
      if (!keep(make_node(next_id_++, "add", {*total, id}))) continue;
      total = function_.nodes.back().id;
      std::rotate(function_.nodes.begin() + after, function_.nodes.end() - 1, function_.nodes.end());
    }
  }
}

Function Builder::finish() && {
  add_waits(0, 100);
  std::set<Id> used;
  // A compiler that drops a copy gives two results one storage, which only shows if both are returned.
  std::set<Id> copied;
  for (const Node& node : function_.nodes) {
    used.insert_range(node.reads);
    const bool copies = node.op->kind == Kind::kCopy || node.op->kind == Kind::kCopyWrite;
    if (copies && random_.percent(30)) copied.insert({node.id, node.reads.front(), node.reads.back()});
  }
  for (const Input& input : function_.inputs) unseen_.erase(type(input.id).storage);
  const bool is_large = std::ranges::any_of(mix_.shapes, [](const Dims& shape) { return shape.product() > 4096; });
  // A write that nothing has read is returned through its base, or through one of its views.
  std::map<std::uint32_t, Id> shown;
  for (const auto& [id, tensor] : machine_.tensors) {
    if (unseen_.contains(tensor.storage) && (!shown.contains(tensor.storage) || random_.percent(35)))
      shown[tensor.storage] = id;
  }
  for (const auto& [storage, id] : shown) used.erase(id);
  for (const Node& node : function_.nodes) {
    if (!machine_.tensors.contains(node.id)) continue;
    const bool is_idle_view = node.op->is_view() && !used.contains(node.id) && !unseen_.contains(type(node.id).storage);
    // A collective whose result nothing uses still runs.
    if (node.op->kind == Kind::kWait && random_.percent(3)) continue;
    const bool is_unseen = !used.contains(node.id) && !is_idle_view;
    if (is_unseen || copied.contains(node.id) || random_.percent(is_idle_view ? 50 : is_large ? 0 : 12))
      function_.outputs.push_back(node.id);
  }
  return std::move(function_);
}

}  // namespace peakfuzz::compile
