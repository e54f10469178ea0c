// The builder finds an operand by the letter that the operation's row gives for it, and adds a view or an input if none
// fits:
//
//   t  any tensor                          s  of the first one's shape     b  broadcasts to that shape
//   c  can be concatenated with the first  v  of the replaced part's shape
//   m  a mask that broadcasts              M  a mask of the first one's shape
//   i  a list of indices                   e  an index for each element    x  the values for those indices
//   l  a left factor                       k  a right factor               n  a count
//
// It prefers operands that come from the storage of the first or from one that was written since, and targets that were
// read before. That is where order and aliasing matter.
#include <algorithm>

#include "src/suites/compile/builder.h"

namespace peakfuzz::compile {
namespace {

std::size_t dim_of(const Node& node, const Tensor& first) {
  const bool has_dim = !node.literals.empty() && node.op->parameters[0].role == Role::kDim;
  const auto dim = static_cast<std::size_t>(has_dim ? std::get<std::int64_t>(node.literals[0]) : 0);
  require(dim < first.rank(), rules::kNoSuchDim);
  return dim;
}

std::int64_t below(Random& random, std::int64_t bound) { return static_cast<std::int64_t>(random.below(bound)); }

}  // namespace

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

// A tensor that was computed, and that a new node has read. Library calls keep the two apart from other kernels.
Id Builder::just_read() {
  const auto add_one = [&](Id operand) {
    return add(*find_op(random_.one_of({"mm", "double", "add_scalar", "sort"})), operand);
  };
  Id id = any_tensor(false);
  if (std::ranges::contains(function_.inputs, id, &Input::id) || random_.percent(50)) id = add_one(id);
  add_one(id);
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

}  // namespace peakfuzz::compile
