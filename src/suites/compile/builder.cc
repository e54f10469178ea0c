#include "src/suites/compile/builder.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace peakfuzz::compile {
namespace {

constexpr std::size_t kMostRank = 3;
constexpr int kAttempts = 12;

std::size_t dim_of(const Node& node, const Tensor& first) {
  const bool has_dim = !node.literals.empty() && node.op->parameters[0].role == Role::kDim;
  const auto dim = static_cast<std::size_t>(has_dim ? std::get<std::int64_t>(node.literals[0]) : 0);
  require(dim < first.rank(), rules::kNoSuchDim);
  return dim;
}

std::int64_t below(Random& random, std::int64_t bound) { return static_cast<std::int64_t>(random.below(bound)); }

}  // namespace

void Builder::start_from(const Function& function) {
  function_ = {.inputs = function.inputs, .settings = function.settings};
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
  if (machine_.tensors.contains(node.id)) made.push_back(node.id);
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

void Builder::add_any() {
  const Op* op = random_.pick(mix_.ops);
  for (int i = 1; i <= 3 * kAttempts && !attempt(*op); ++i) {
    if (i % kAttempts == 0) op = random_.pick(mix_.ops);
  }
}

// Only a block that fails can leave a write behind. That does no harm, since the whole function is interpreted again.
bool Builder::attempt(const Op& op, std::optional<Id> first) {
  const Id first_new = next_id_;
  const std::size_t nodes = size();
  const bool was_in_block = in_block_;
  try {
    if (op.is_marker()) {
      require(!in_block_, "blocks do not nest");
      op.kind == Kind::kCond ? add_cond() : add_while();
    } else {
      add(op, first);
    }
    return true;
  } catch (const Undefined&) {
    function_.nodes.resize(nodes);
    std::erase_if(function_.inputs, [&](const Input& input) { return input.id >= first_new; });
    std::erase_if(machine_.tensors, [&](const auto& named) { return named.first >= first_new; });
    in_block_ = was_in_block;
    return false;
  }
}

Id Builder::add(const Op& op, std::optional<Id> first) {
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

Id Builder::new_input(const Dims& shape, Dtype dtype, std::optional<Ramp> data) {
  Input input = {.id = next_id_++, .type = fresh(shape, dtype)};
  const std::int64_t period = shape.product() > 256 ? 7 : random_.one_of<std::int64_t>({11, 13, 17, 23});
  input.data = data.value_or(Ramp{1 + below(random_, 3), 2 + below(random_, 5), period});
  if (!data && !shape.empty() && random_.percent(mix_.strided_percent)) {
    // Transposed, with gaps, or starting late.
    Dims padded = shape;
    Dims order;
    for (std::int64_t dim = 0; dim < std::ssize(shape); ++dim) order.insert(below(random_, dim + 1), dim);
    padded[order[0]] += below(random_, 2);
    input.type.strides = strides_in_order(padded, order);
    input.type.offset = below(random_, 3);
  }
  if (!data && !function_.inputs.empty() && random_.percent(mix_.shared_percent)) {
    const Input& other = random_.pick(function_.inputs);
    const std::int64_t room = extent(other.type) - extent(input.type);
    if (other.type.dtype == dtype && !other.shares && !other.requires_grad && room >= 0) {
      input.shares = other.id;
      input.type.offset += below(random_, room + 1);
    }
  }
  input.requires_grad = !input.shares && is_float(dtype) && random_.percent(mix_.gradient_percent);
  machine_.add_input(input, extent(input.type));
  return function_.inputs.emplace_back(input).id;
}

Id Builder::any_tensor(bool to_write) {
  std::vector<Id> choices;
  for (const auto& [id, tensor] : machine_.tensors) {
    if (to_write && !machine_.storage(tensor).is_writable) continue;
    std::size_t weight = std::ranges::contains(mix_.dtypes, tensor.dtype) ? 8 : 1;
    if (to_write ? read_.contains(tensor.storage) : id == machine_.tensors.rbegin()->first) weight *= 3;
    if (!to_write && outdated_.contains(tensor.storage)) weight *= 6;
    choices.insert(choices.end(), weight, id);
  }
  const Dims& shape = random_.pick(mix_.shapes);
  Id id = choices.empty() || random_.percent(10) ? new_input(shape, random_.pick(mix_.dtypes)) : random_.pick(choices);
  if (!machine_.storage(type(id)).is_writable && to_write) id = append("mul_scalar", {id}, {2L});
  if (to_write && type(id).rank() > 0 && random_.percent(35))
    id = add(*find_op(random_.one_of({"slice", "slice", "select"})), id);
  return id;
}

Id Builder::operand(char letter, const Node& node, Id first) {
  const Tensor like = type(first);
  Dims shape = like.shape;
  const auto some_size = [&] {
    const Dims& other = random_.pick(mix_.shapes);
    return other.empty() ? 2 : other[other.size() - 1];
  };
  switch (letter) {
    case 't':
      return any_tensor(node.reads.size() < node.op->writes || (node.op->writes != 0 && node.op->lists != 0));
    case 'm':
    case 'M':
      return mask(shape, letter == 'm', first);
    case 'i':
    case 'e':
      return index(node, first, letter == 'e');
    case 'n':
      require(like.rank() > 0, rules::kNoSuchDim);
      return new_input({}, Dtype::kInt64, Ramp{1 + below(random_, std::max(shape[0] - 1, 1L))});
    case 'v':
      shape = infer(node.op->view, {&like, 1}, node.literals).shape;
      break;
    case 'x': {
      const Dims& indexed = type(node.reads.back()).shape;
      shape[dim_of(node, like)] = indexed[indexed.size() == 1 ? 0 : dim_of(node, like)];
      break;
    }
    case 'c':
      if (const std::optional<Id> part = computed_part(like, dim_of(node, like))) return *part;
      break;
    case 'l':
    case 'k':
      require(like.rank() == 2, "it needs a matrix");
      if (letter == 'l' || node.reads.size() == 1) shape[1] = some_size();
      if (letter == 'k') shape[0] = type(node.reads.back()).shape[1];
      break;
    default:
      break;
  }
  const bool may_differ = letter == 'b' && random_.percent(20);
  return fitting(shape, may_differ ? random_.pick(mix_.dtypes) : like.dtype, letter == 'b', first);
}

// A compiler may compute a part right in the storage of the concatenation, which it can't do with an input.
std::optional<Id> Builder::computed_part(const Tensor& like, std::size_t dim) {
  std::vector<Id> parts;
  for (const Node& node : function_.nodes) {
    if (!machine_.tensors.contains(node.id) || type(node.id).rank() != like.rank()) continue;
    Dims shape = type(node.id).shape;
    shape[dim] = like.shape[dim];
    if (shape == like.shape && type(node.id).dtype == like.dtype && type(node.id) != like) parts.push_back(node.id);
  }
  if (parts.empty() || random_.percent(25)) return std::nullopt;
  return random_.pick(parts);
}

Id Builder::fitting(const Dims& shape, Dtype dtype, bool may_broadcast, Id near) {
  const std::uint32_t home = type(near).storage;
  std::vector<Id> choices;
  for (const auto& [id, tensor] : machine_.tensors) {
    if (tensor.dtype != dtype) continue;
    const std::size_t kinship = outdated_.contains(tensor.storage)          ? 10
                                : ancestors_[tensor.storage].contains(home) ? 4
                                                                            : 1;
    choices.insert(choices.end(), kinship * (tensor.shape == shape && id != near ? 3 : 1), id);
  }
  const bool feeds_back = random_.percent(mix_.feedback_percent);
  for (int i = 0; i < 3 && !choices.empty() && random_.percent(85); ++i) {
    std::optional<Id> fit = cut_to(feeds_back ? computed_from(home) : random_.pick(choices), shape, may_broadcast);
    // What overlaps the first operand often can't be used as it is, but what is computed from it can.
    if (fit && overlap(type(*fit), type(near)) && random_.percent(70))
      fit = add_unary(random_.percent(60) ? Kind::kCopy : Kind::kPointwise, *fit);
    if (fit && type(*fit).dtype == dtype) return *fit;
  }
  return new_input(shape, dtype);
}

// A view of the storage, or its elements in other places.
Id Builder::computed_from(std::uint32_t storage) {
  std::vector<Id> views;
  for (const auto& [id, tensor] : machine_.tensors) {
    if (tensor.storage == storage) views.push_back(id);
  }
  const Id view = random_.percent(60) ? views.front() : random_.pick(views);
  if (random_.percent(45)) return view;
  using enum Kind;
  return add_unary(random_.one_of({kGather, kGather, kReduction, kScan, kView}), view);
}

Id Builder::add_unary(Kind kind, Id operand) {
  std::vector<const Op*> choices;
  for (const Op& op : ops()) {
    if (op.operands == "t" && op.kind == kind) choices.push_back(&op);
  }
  return add(*random_.pick(choices), operand);
}

// Selects and slices until the tensor has that shape.
std::optional<Id> Builder::cut_to(Id id, const Dims& shape, bool may_broadcast) {
  if (type(id).rank() > shape.size() + 1 || (type(id).rank() < shape.size() && !may_broadcast)) return std::nullopt;
  if (type(id).rank() > shape.size()) id = add(*find_op("select"), id);
  const Dims has = type(id).shape;
  const std::int64_t* wanted = shape.end() - has.size();
  const auto reaches = [&](std::int64_t size, std::int64_t goal) {
    return size >= goal || (size == 1 && may_broadcast);
  };
  if (!std::equal(has.begin(), has.end(), wanted, reaches)) return std::nullopt;
  for (std::int64_t dim = 0; dim < std::ssize(has); ++dim) {
    if (has[dim] <= wanted[dim]) continue;
    const std::int64_t start = below(random_, has[dim] - wanted[dim] + 1);
    id = append("slice", {id}, {dim, start, start + wanted[dim]});
  }
  return id;
}

Id Builder::mask(const Dims& shape, bool may_broadcast, Id near) {
  if (random_.percent(40)) return fitting(shape, Dtype::kBool, may_broadcast, near);
  const Id compared = fitting(shape, type(near).dtype, may_broadcast, near);
  return append("greater_scalar", {compared}, {3 + below(random_, 8)});
}

Id Builder::index(const Node& node, Id indexed, bool for_each_element) {
  Dims shape = type(indexed).shape;
  const std::size_t dim = dim_of(node, type(indexed));
  const std::int64_t size = shape[dim];
  if (for_each_element && (node.op->kind == Kind::kOut || random_.percent(20))) {
    return append("argsort", {fitting(shape, type(indexed).dtype, false, indexed)}, {static_cast<std::int64_t>(dim)});
  }
  const std::int64_t length = random_.percent(20) ? size : std::min(size, 1 + below(random_, 3));
  shape[dim] = length;
  if (!for_each_element && random_.percent(15)) return append("arange", {}, {length});
  if (!for_each_element && length <= 4 && random_.percent(35)) {
    Dims items;
    const std::int64_t start = below(random_, size);
    while (std::ssize(items) < length)
      items.insert(below(random_, std::ssize(items) + 1), (start + std::ssize(items)) % size);
    return append("indices", {}, {items});
  }
  const std::int64_t start = below(random_, size - length + 1);
  const Ramp ramp = {start, 1 + below(random_, size), size - start};
  return new_input(for_each_element ? shape : Dims{length}, Dtype::kInt64, ramp);
}

// Adds a few nodes, and then a new tensor of the wanted type. The names that they made end with the block.
Id Builder::add_block(std::optional<Tensor> result) {
  const Id first_inner = next_id_;
  in_block_ = true;
  for (std::uint64_t count = random_.between(result ? 0 : 1, 2); count > 0; --count) add_any();
  Id made = 0;
  if (result) {
    const Id operand = fitting(result->shape, result->dtype, false, machine_.tensors.rbegin()->first);
    made = add(*find_op(random_.one_of({"add_scalar", "mul_scalar", "add"})), operand);
  }
  in_block_ = false;
  std::erase_if(machine_.tensors, [&](const auto& named) {
    return named.first >= first_inner && !std::ranges::contains(function_.inputs, named.first, &Input::id);
  });
  return made;
}

// Here both branches run, and a loop's body runs once. The whole function is interpreted properly at the end.
void Builder::add_cond() {
  const Array result = machine_.load(any_tensor(false));
  const Id predicate = new_input({}, Dtype::kBool, Ramp{below(random_, 2)});
  function_.nodes.push_back(make_node(next_id_++, "cond", {predicate}));
  for (const char* marker : {"else", "end_cond"}) {
    const Id made = add_block(result.type);
    function_.nodes.push_back(make_node(next_id_++, marker, {made}));
  }
  machine_.tensors[next_id_ - 1] = machine_.allocate({fresh(result.shape(), result.type.dtype), result.values});
}

void Builder::add_while() {
  const Id initial = any_tensor(false);
  const Array carried = machine_.load(initial);
  require(is_contiguous(carried.type), "what a loop carries is not contiguous");
  const Id opening =
      function_.nodes.emplace_back(make_node(next_id_++, "while", {initial}, {1 + below(random_, 3)})).id;
  machine_.storage(machine_.tensors[opening] = machine_.allocate(carried)).is_writable = false;
  if (random_.percent(50)) add_block(std::nullopt);
  function_.nodes.push_back(make_node(next_id_++, "do", {}));
  const Id made = add_block(carried.type);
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
    const bool is_unseen = !used.contains(node.id) && !is_idle_view;
    if (is_unseen || copied.contains(node.id) || random_.percent(is_idle_view ? 50 : is_large ? 0 : 12))
      function_.outputs.push_back(node.id);
  }
  return std::move(function_);
}

}  // namespace peakfuzz::compile
