#include "src/suites/compile/function/machine.h"

#include <algorithm>
#include <cmath>

#include "src/suites/compile/function/collectives.h"
#include "src/tensor/literal_json.h"

namespace peakfuzz::compile {
namespace {

constexpr std::int64_t kMostBytes = 1 << 25;
constexpr std::int64_t kMostVisits = 1 << 24;
// Gradients are products of such values, and must be exact too.
constexpr double kMostInTraining = 4096;
constexpr const char* kUsesAFlight = "only wait_tensor may read a collective";
constexpr const char* kNoExactGradient = "the operation has no exact gradient";

int category(Dtype dtype) { return is_float(dtype) ? 2 : dtype == Dtype::kBool ? 0 : 1; }

bool has_overlapping_windows(const Node& node) {
  return node.is("unfold") && std::get<std::int64_t>(node.literals[1]) > std::get<std::int64_t>(node.literals[2]);
}

}  // namespace

const Tensor& Machine::type(Id id) const {
  if (const auto flight = flights_.find(id); flight != flights_.end()) return flight->second.parts.front();
  const auto found = tensors.find(id);
  require(found != tensors.end(), "it reads a node that has no result, or one inside a block that has ended");
  return found->second;
}

void Machine::charge(std::int64_t elements) {
  require((visited_ += elements) <= kMostVisits, "the function is past the limit of 2^24 elements read");
}

PerRank Machine::load(Id id) {
  require(!flights_.contains(id), kUsesAFlight);
  return load(type(id));
}

PerRank Machine::load(const Tensor& view) {
  charge(view.shape.product());
  PerRank arrays(mode_.ranks);
  for (std::size_t rank = 0; rank < mode_.ranks; ++rank) arrays[rank] = storage(view).load(view, rank);
  return arrays;
}

void Machine::store(const Tensor& view, const PerRank& arrays) {
  for (std::size_t rank = 0; rank < mode_.ranks; ++rank)
    storage(view).store(view, rank, arrays[rank % arrays.size()].values);
}

void Machine::require_exact(const Array& array) const {
  const Dtype dtype = array.type.dtype;
  const bool needs_exact_gradients = mode_.trains && !mode_.may_round;
  require(!needs_exact_gradients || (dtype != Dtype::kFloat16 && dtype != Dtype::kBfloat16),
          "16-bit gradients may round");
  for (const double value : array.values) {
    if (std::isnan(value)) continue;
    compile::require_exact(dtype, value);
    require(!needs_exact_gradients || std::abs(value) <= kMostInTraining,
            "a value is so large that gradients may round");
  }
}

Tensor Machine::allocate(const PerRank& arrays) {
  Tensor view = arrays.front().type;
  require(arrays.back().shape() == view.shape, "a size differs between the ranks");
  view.offset = 0;
  const std::int64_t size = extent(view) * element_bytes(view.dtype);
  require(allocated_ + size <= kMostBytes, "the function is past the limit of 32 MiB of tensors");
  allocated_ += size;
  storages.emplace_back(size, mode_.ranks);
  view.storage = storages.size();
  store(view, arrays);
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
    PerRank data;
    for (std::int64_t shift = 0; data.size() < mode_.ranks; shift += input.differs_by_rank() ? kRankShift : 0) {
      require_exact(data.emplace_back(tabulate(fresh({elements}, view.dtype), [&](const Dims& at) {
        const std::int64_t value = start + shift + (period == 0 ? at[0] * step : at[0] * step % period);
        return static_cast<double>(view.dtype == Dtype::kBool ? value & 1 : value);
      })));
    }
    view.storage = allocate(data).storage;
    storage(view).is_writable = !input.requires_grad;
  }
  tensors[input.id] = view;
}

void Machine::run(const Node& node) {
  const Op& op = *node.op;
  require(!mode_.trains || mode_.may_round || !op.has(kNoGradient), kNoExactGradient);
  if (op.kind == Kind::kWait) return wait(node);
  require(std::ranges::none_of(node.reads, [&](Id read) { return flights_.contains(read); }), kUsesAFlight);
  if (op.compute != nullptr) {
    run_computation(node);
  } else if (op.kind == Kind::kDraw) {
    tensors[node.id] = allocate({draw(node)});
  } else if (op.kind == Kind::kCollective) {
    start_collective(node);
  } else if (op.kind == Kind::kOpaque) {
    run_opaque(node);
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
    const PerRank counts = load(node.reads[1]);
    const Array& count = counts.front();
    require(count.type.dtype == Dtype::kInt64 && count.type.rank() == 0 && count.values[0] >= 0, "it needs one count");
    require(counts.back().values == count.values, "a size differs between the ranks");
    const auto cut = static_cast<std::int64_t>(std::min<double>(count.values[0], kMaxElements));
    const Node slice = make_node(0, "slice", {}, {0L, node.is("head") ? 0 : cut, node.is("head") ? cut : kMaxElements});
    return infer(rules::slice, {&base, 1}, slice.literals);
  }
  require(!node.op->has(kReadsLayout) || storage(base).is_layout_known, "its result depends on strides that may vary");
  const Tensor view = infer(node.op->view, {&base, 1}, node.literals);
  if (view.storage != 0) return view;
  PerRank copies = load(node.reads[0]);
  for (Array& copy : copies) copy.type = view;
  return allocate(copies);
}

Array Machine::draw(const Node& node) {
  const std::int64_t high = std::get<std::int64_t>(node.literals[1]);
  const Tensor result = fresh(std::get<Dims>(node.literals[0]), std::get<Dtype>(node.literals[2]));
  // For a wider range, PyTorch takes two numbers of the generator for each element.
  require(high <= 1 << 20 && result.dtype != Dtype::kBool, "it draws from too wide a range, or draws bools");
  require_exact({result, {static_cast<double>(high)}});
  return tabulate(result, [&](const Dims&) { return static_cast<double>(generator_() % high); });
}

void Machine::start_collective(const Node& node) {
  require(mode_.ranks == 2 && (node.group() == 0 || node.group() == 1), "it needs two ranks, and group 0 or 1");
  require(!mode_.trains || !node.reduces_to_max(), kNoExactGradient);
  Flight flight = {.waits = std::vector<std::optional<Id>>(node.reads.size())};
  for (const Id read : node.reads) {
    const Tensor& sent = type(read);
    require(sent.dtype == type(node.reads[0]).dtype, "the operands differ in dtype");
    require(!sized_by_data_.contains(read), "the size of what it sends comes from data");
    PerRank received = exchanged(node, load(read));
    for (Array& array : received) {
      if (mode_.may_round) std::ranges::fill(array.values, NAN);
      require_exact(array);
    }
    // An all-reduce works on a copy, whose strides vary from release to release.
    const bool copies = node.op->name.starts_with("all_reduce");
    const bool is_layout_known = !copies || (is_contiguous(sent) && storage(sent).is_layout_known);
    storage(flight.parts.emplace_back(allocate(received))).is_layout_known = is_layout_known;
    if (!copies) flight.sources.insert(sent.storage);
  }
  flights_[node.id] = std::move(flight);
}

void Machine::wait(const Node& node) {
  const auto flight = flights_.find(node.reads[0]);
  require(flight != flights_.end(), "it waits for what is no collective");
  const auto part = static_cast<std::size_t>(std::get<std::int64_t>(node.literals[0]));
  std::vector<std::optional<Id>>& waits = flight->second.waits;
  require(part < waits.size() && !waits[part], "the collective has no such part, or it was waited for already");
  waits[part] = node.id;
  tensors[node.id] = flight->second.parts[part];
}

std::vector<Node> Machine::missing_waits(Id first) const {
  std::vector<Node> missing;
  for (const auto& [id, flight] : flights_) {
    for (std::int64_t part = 0; id >= first && part < std::ssize(flight.waits); ++part) {
      if (!flight.waits[part]) missing.push_back(make_node(0, "wait_tensor", {id}, {part}));
    }
  }
  return missing;
}

void Machine::forget_flights(Id first) {
  flights_.erase(flights_.lower_bound(first), flights_.end());
  for (auto& [id, flight] : flights_)
    std::ranges::replace_if(flight.waits, [&](std::optional<Id> wait) { return wait >= first; }, std::nullopt);
}

void Machine::run_opaque(const Node& node) {
  for (const Id read : node.reads) type(read);
  require_separate_writes(node);
  const auto unknown = [](const Tensor& type) { return PerRank{tabulate(type, [](const Dims&) { return NAN; })}; };
  const Field call(node.call, "");
  if (call.flag("result", true)) {
    Tensor result = fresh(std::get<Dims>(node.literals[0]), std::get<Dtype>(node.literals[1]));
    const auto strides = call.find("strides");
    if (strides) result.strides = std::get<Dims>(read_literal(strides, {"", Role::kPadding, Dims()}));
    require(result.strides.size() == result.rank() && extent(result) <= kMostElements && !overlaps_itself(result),
            "the strides do not fit the shape");
    storage(tensors[node.id] = allocate(unknown(result))).is_layout_known = strides.has_value();
  }
  for (const Id target : std::span(node.reads).first(node.written())) store(type(target), unknown(type(target)));
}

// Eager mode leaves open whether an operand that overlaps the target is read before or after the write.
void Machine::require_separate_writes(const Node& node) const {
  const std::size_t length = node.op->list_length(node.reads.size());
  for (std::size_t target = 0; target < node.written(); ++target) {
    const Tensor& written = type(node.reads[target]);
    require(storage(written).is_writable, "it writes an input that needs a gradient, or what a loop carries");
    require(!overlaps_itself(written) && !windows_.contains(node.reads[target]),
            "it writes a tensor whose elements overlap");
    for (const auto& [id, flight] : flights_) {
      require(!flight.sources.contains(written.storage) || !std::ranges::contains(flight.waits, std::optional<Id>()),
              "it writes what a collective in flight reads");
    }
    for (std::size_t other = target + 1; other < node.reads.size(); ++other) {
      const Tensor& operand = type(node.reads[other]);
      const bool pairs_up = node.op->kind == Kind::kOpaque || (node.op->has(kElementwise) && other % length == target);
      const bool in_step = pairs_up && operand == written;
      require(in_step || !overlap(operand, written), "an operand overlaps the tensor that is written");
    }
  }
}

// On one rank.
std::vector<Array> Machine::results_of(const Node& node, std::vector<Array> operands) const {
  const auto computed = [&] {
    std::vector<Array> results = node.op->compute({operands, node.literals});
    for (std::size_t i = 0; i < results.size(); ++i) {
      require_exact(results[i]);
      if (i >= node.written()) continue;
      const Tensor& target = operands[i].type;
      require(results[i].shape() == target.shape && category(results[i].type.dtype) <= category(target.dtype),
              "the result does not fit the tensor that is written");
      require_exact({target, results[i].values});
    }
    return results;
  };
  try {
    if (std::ranges::none_of(operands, &Array::has_unknowns)) return computed();
  } catch (const Inexact&) {
    if (!mode_.may_round) throw;
  }
  require(node.op->kind != Kind::kSizeFromData, "a size depends on values that are not known");
  // Zeros stand in for the values, to find the type of the result.
  for (Array& operand : operands) {
    if (operand.has_unknowns() || is_float(operand.type.dtype)) std::ranges::fill(operand.values, 0);
  }
  std::vector<Array> results = computed();
  for (Array& result : results) std::ranges::fill(result.values, NAN);
  return results;
}

void Machine::run_computation(const Node& node) {
  require_separate_writes(node);
  std::vector<std::vector<Array>> operands(mode_.ranks);
  bool is_contiguous_so_far = true;
  bool is_layout_known = true;
  for (const Id read : node.reads) {
    for (std::size_t rank = 0; Array& operand : load(read)) operands[rank++].push_back(std::move(operand));
    is_contiguous_so_far = is_contiguous_so_far && is_contiguous(type(read));
    is_layout_known = is_layout_known && storage(type(read)).is_layout_known && type(read).rank() < 4;
  }
  std::vector<PerRank> results;
  for (std::vector<Array>& of_one_rank : operands) {
    std::vector<Array> made = results_of(node, std::move(of_one_rank));
    results.resize(made.size());
    for (std::size_t i = 0; i < made.size(); ++i) results[i].push_back(std::move(made[i]));
  }
  if (results.size() > node.written()) {
    storage(tensors[node.id] = allocate(results.back())).is_layout_known =
        is_layout_known && node.op->kind != Kind::kSizeFromData && (is_contiguous_so_far || node.op->has(kKeepsLayout));
  } else if (node.op->has(kReturnsTarget)) {
    tensors[node.id] = type(node.reads[0]);
  }
  for (std::size_t i = 0; i < node.written(); ++i) store(type(node.reads[i]), results[i]);
}

}  // namespace peakfuzz::compile
