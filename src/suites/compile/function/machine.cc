#include "src/suites/compile/function/machine.h"

#include <algorithm>
#include <cmath>

namespace peakfuzz::compile {
namespace {

constexpr std::int64_t kMostBytes = 1 << 25;
constexpr std::int64_t kMostVisits = 1 << 24;
// Gradients are products of such values, and must be exact too.
constexpr double kMostInTraining = 4096;

int category(Dtype dtype) { return is_float(dtype) ? 2 : dtype == Dtype::kBool ? 0 : 1; }

bool is_unknown(const Array& array) {
  return std::ranges::any_of(array.values, [](double value) { return std::isnan(value); });
}

bool has_overlapping_windows(const Node& node) {
  return node.is("unfold") && std::get<std::int64_t>(node.literals[1]) > std::get<std::int64_t>(node.literals[2]);
}

}  // namespace

const Tensor& Machine::type(Id id) const {
  const auto found = tensors.find(id);
  require(found != tensors.end(), "it reads a node that has no result, or one inside a block that has ended");
  return found->second;
}

void Machine::charge(std::int64_t elements) {
  require((visited_ += elements) <= kMostVisits, "the function is past the limit of 2^24 elements read");
}

Array Machine::load(Id id) {
  charge(type(id).shape.product());
  return storage(type(id)).load(type(id));
}

void Machine::require_exact(const Array& array) const {
  const Dtype dtype = array.type.dtype;
  require(!trains_ || (dtype != Dtype::kFloat16 && dtype != Dtype::kBfloat16), "16-bit gradients may round");
  for (const double value : array.values) {
    if (std::isnan(value)) continue;
    compile::require_exact(dtype, value);
    require(!trains_ || std::abs(value) <= kMostInTraining, "a value is so large that gradients may round");
  }
}

Tensor Machine::allocate(const Array& array) {
  Tensor view = array.type;
  view.offset = 0;
  const std::int64_t size = extent(view) * element_bytes(view.dtype);
  require(allocated_ + size <= kMostBytes, "the function is past the limit of 32 MiB of tensors");
  allocated_ += size;
  storages.emplace_back(size).store(view, array.values);
  view.storage = storages.size();
  return view;
}

void Machine::add_input(const Input& input, std::int64_t elements) {
  Tensor view = input.type;
  fresh(view.shape, view.dtype);
  require(!input.requires_grad || (is_float(view.dtype) && !input.shares), "such an input can have no gradient");
  if (input.shares) {
    require(type(*input.shares).dtype == view.dtype, "inputs that share storage differ in dtype");
    view.storage = type(*input.shares).storage;
    require(extent(view) * element_bytes(view.dtype) <= storage(view).size(), "an input reaches past its storage");
  } else {
    const auto& [start, step, period] = input.data;
    const Array data = tabulate(fresh({elements}, view.dtype), [&](const Dims& at) {
      const std::int64_t value = start + (period == 0 ? at[0] * step : at[0] * step % period);
      return static_cast<double>(view.dtype == Dtype::kBool ? value & 1 : value);
    });
    require_exact(data);
    view.storage = allocate(data).storage;
    storage(view).is_writable = !input.requires_grad;
  }
  tensors[input.id] = view;
}

void Machine::run(const Node& node) {
  const Op& op = *node.op;
  require(!trains_ || !op.has(kNoGradient), "the operation has no exact gradient");
  if (op.compute != nullptr) {
    run_computation(node);
  } else if (op.kind == Kind::kDraw) {
    tensors[node.id] = allocate(draw(node));
  } else if (op.kind == Kind::kOpaque) {
    for (const Id read : node.reads) type(read);
    const Tensor result = fresh(std::get<Dims>(node.literals[0]), std::get<Dtype>(node.literals[1]));
    storage(tensors[node.id] = allocate(tabulate(result, [](const Dims&) { return NAN; }))).is_layout_known = false;
  } else {
    tensors[node.id] = view_of(node);
    if (windows_.contains(node.reads[0]) || has_overlapping_windows(node)) windows_.insert(node.id);
  }
  if (tensors.contains(node.id)) follow_sizes_from_data(node);
}

// The compiler states that it takes a size from data not to be 1, so such a size neither broadcasts nor is squeezed.
void Machine::follow_sizes_from_data(const Node& node) {
  const bool begins = node.op->kind == Kind::kSizeFromData;
  if (!begins && std::ranges::none_of(node.reads, [&](Id read) { return sized_by_data_.contains(read); })) return;
  const auto ones = [&](Id id) { return std::ranges::count(type(id).shape, 1); };
  const bool cuts = node.op->is_view() && !node.is("unsqueeze");
  if (begins ? type(node.id).shape[0] == 1 : cuts && ones(node.id) > ones(node.reads[0])) {
    tensors.erase(node.id);
    throw Undefined("a size that comes from data is 1");
  }
  sized_by_data_.insert(node.id);
}

Tensor Machine::view_of(const Node& node) {
  const Tensor& base = type(node.reads[0]);
  if (node.op->kind == Kind::kSizeFromData) {
    const Array count = load(node.reads[1]);
    require(count.type.dtype == Dtype::kInt64 && count.type.rank() == 0 && count.values[0] >= 0, "it needs one count");
    const auto cut = static_cast<std::int64_t>(std::min<double>(count.values[0], kMaxElements));
    const Node slice = make_node(0, "slice", {}, {0L, node.is("head") ? 0 : cut, node.is("head") ? cut : kMaxElements});
    return infer(rules::slice, {&base, 1}, slice.literals);
  }
  require(!node.op->has(kReadsLayout) || storage(base).is_layout_known, "its result depends on strides that may vary");
  const Tensor view = infer(node.op->view, {&base, 1}, node.literals);
  return view.storage != 0 ? view : allocate({view, load(node.reads[0]).values});
}

Array Machine::draw(const Node& node) {
  const std::int64_t high = std::get<std::int64_t>(node.literals[1]);
  const Tensor result = fresh(std::get<Dims>(node.literals[0]), std::get<Dtype>(node.literals[2]));
  // For a wider range, PyTorch takes two numbers of the generator for each element.
  require(high <= 1 << 20 && result.dtype != Dtype::kBool, "it draws from too wide a range, or draws bools");
  require_exact({result, {static_cast<double>(high)}});
  return tabulate(result, [&](const Dims&) { return static_cast<double>(generator_() % high); });
}

// Eager mode leaves open whether an operand that overlaps the target is read before or after the write.
void Machine::require_separate_writes(const Node& node) const {
  const std::size_t length = node.op->list_length(node.reads.size());
  for (std::size_t target = 0; target < node.written(); ++target) {
    const Tensor& written = type(node.reads[target]);
    require(storage(written).is_writable, "it writes an input that needs a gradient, or what a loop carries");
    require(!overlaps_itself(written) && !windows_.contains(node.reads[target]),
            "it writes a tensor whose elements overlap");
    for (std::size_t other = target + 1; other < node.reads.size(); ++other) {
      const Tensor& operand = type(node.reads[other]);
      const bool in_step = node.op->has(kElementwise) && other % length == target && operand == written;
      require(in_step || !overlap(operand, written), "an operand overlaps the tensor that is written");
    }
  }
}

void Machine::run_computation(const Node& node) {
  require_separate_writes(node);
  std::vector<Array> operands;
  bool is_known = true;
  bool is_contiguous_so_far = true;
  bool is_layout_known = true;
  for (const Id read : node.reads) {
    Array& operand = operands.emplace_back(load(read));
    // Zeros stand in for unknown values, to find the type of the result.
    if (is_unknown(operand)) {
      is_known = false;
      std::ranges::fill(operand.values, 0);
    }
    is_contiguous_so_far = is_contiguous_so_far && is_contiguous(operand.type);
    is_layout_known = is_layout_known && storage(operand.type).is_layout_known && operand.type.rank() < 4;
  }
  require(is_known || node.op->kind != Kind::kSizeFromData, "a size depends on values that are not known");
  std::vector<Array> results = node.op->compute({operands, node.literals});
  for (std::size_t i = 0; i < results.size(); ++i) {
    require_exact(results[i]);
    if (!is_known) std::ranges::fill(results[i].values, NAN);
    if (i >= node.written()) continue;
    const Tensor& target = operands[i].type;
    require(results[i].shape() == target.shape && category(results[i].type.dtype) <= category(target.dtype),
            "the result does not fit the tensor that is written");
    require_exact({target, results[i].values});
  }
  if (results.size() > node.written()) {
    storage(tensors[node.id] = allocate(results.back())).is_layout_known =
        is_layout_known && node.op->kind != Kind::kSizeFromData && (is_contiguous_so_far || node.op->has(kKeepsLayout));
  } else if (node.op->has(kReturnsTarget)) {
    tensors[node.id] = operands[0].type;
  }
  for (std::size_t i = 0; i < node.written(); ++i) storage(operands[i].type).store(operands[i].type, results[i].values);
}

}  // namespace peakfuzz::compile
