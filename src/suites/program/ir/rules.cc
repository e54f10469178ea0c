#include "src/suites/program/ir/rules.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz::program {
namespace {

struct Range {
  std::size_t least;
  std::size_t most;
};
struct Shape {
  Range writes;
  Range reads;
  Range results;
};
constexpr std::size_t kAny = 64;
constexpr std::array<Shape, kOpKindNames.size()> kShapes = {{
    {{0, 0}, {0, kAny}, {1, 8}},     // fallback
    {{1, kAny}, {0, kAny}, {0, 1}},  // write
    {{0, 0}, {0, kAny}, {1, 1}},     // compute
    {{0, 0}, {1, 1}, {1, 1}},        // view
    {{0, 0}, {0, 0}, {1, 1}},        // empty
    {{1, 1}, {1, kAny}, {0, 0}},     // index_put
    {{0, 0}, {1, 1}, {1, 1}},        // copy
    {{0, 0}, {1, kAny}, {1, 1}},     // cond
    {{0, 0}, {1, 1}, {1, 1}},        // all_gather
    {{1, 1}, {0, 0}, {0, 0}},        // all_reduce
    {{1, 1}, {0, 0}, {0, 0}},        // wait
}};

class Mender {
 public:
  // If `source` is given, the program is a user's file, and anything that would need a repair throws InputError.
  Mender(Program program, std::optional<std::string_view> source) : program_(std::move(program)), source_(source) {}

  Program run() && {
    for (const TensorId input : program_.inputs) mend_input(input);
    IdVector<OpId, Operation> kept;
    for (Operation& operation : program_.operations) {
      ++operations_seen_;
      if (!mend(operation)) continue;
      permissions_.add(operation);
      kept.push_back(std::move(operation));
    }
    operations_seen_ = 0;
    while (!permissions_.in_flight().empty()) {
      repair("tensor", permissions_.in_flight().front(), "has no wait after its collective");
      permissions_.add(kept.emplace_back(Operation{OpKind::kWait, {permissions_.in_flight().front()}}));
    }
    program_.operations = std::move(kept);
    filter("outputs", program_.outputs, [&](TensorId tensor) {
      return std::ranges::contains(program_.inputs, tensor) ? "is an input" : permissions_.why_unreadable(tensor);
    });
    return renumbered();
  }

 private:
  void repair(std::string_view field, TensorId tensor, std::string_view reason) const {
    if (!source_) return;
    const std::string place = operations_seen_ == 0 ? "" : text("operations[{}].", operations_seen_ - 1);
    const std::string subject = tensor == kNoTensor ? "" : quoted(program_.name(tensor)) + " ";
    throw InputError(text("{}: {}{}: {}{}", *source_, place, field, subject, reason));
  }

  template <class Objection>
  void filter(std::string_view field, std::vector<TensorId>& tensors, const Objection& objection) const {
    std::vector<TensorId> kept;
    for (const TensorId tensor : tensors) {
      const char* reason = std::ranges::contains(kept, tensor) ? "is named twice" : objection(tensor);
      reason == nullptr ? kept.push_back(tensor) : repair(field, tensor, reason);
    }
    tensors = std::move(kept);
  }

  // Cuts the list to its range, and returns whether it is long enough.
  bool fit(std::string_view field, std::vector<TensorId>& tensors, Range range, OpKind kind) const {
    if (tensors.size() >= range.least && tensors.size() <= range.most) return true;
    if (source_) {
      const std::string allowed =
          range.least == range.most ? text("{}", range.least) : text("{} to {}", range.least, range.most);
      repair(field, kNoTensor, text("{} takes {}, not {}", kOpKindNames[index_of(kind)], allowed, tensors.size()));
    }
    tensors.resize(std::min(tensors.size(), range.most));
    return tensors.size() >= range.least;
  }

  void mend_symbol(std::string_view field, TensorId id, bool may_define) {
    Tensor& tensor = program_.tensors[id];
    tensor.elements = std::clamp<std::int64_t>(tensor.elements, 1, kMostElements);
    if (tensor.symbol.empty()) return;
    if (const auto known = symbols_.find(tensor.symbol); known != symbols_.end()) {
      if (tensor.elements != known->second) repair(field, id, "has other elements than its symbol has so far");
      tensor.elements = known->second;
    } else if (may_define && tensor.elements > 1) {
      symbols_[tensor.symbol] = tensor.elements;
    } else {
      repair(field, id, "has a new symbol, which takes 2 elements or more, in an input or a fallback's only result");
      tensor.symbol.clear();
    }
  }

  void mend_input(TensorId input) {
    Tensor& tensor = program_.tensors[input];
    if (tensor.constant && (tensor.freeable || !tensor.symbol.empty())) {
      repair("inputs", input, "is a constant, so it has no symbol and is not freeable");
      tensor.freeable = false;
      tensor.symbol.clear();
    }
    mend_symbol("inputs", input, true);
    permissions_.add_input(input, tensor.constant);
  }

  void mend_arguments(Operation& operation) {
    std::optional<Device> device;
    const auto why_elsewhere = [&](TensorId tensor) {
      if (!device) device = program_.tensors[tensor].device;
      return program_.tensors[tensor].device == device ? nullptr : "is on another device than the first argument";
    };
    filter("writes", operation.writes, [&](TensorId tensor) {
      if (operation.kind == OpKind::kWait)
        return std::ranges::contains(permissions_.in_flight(), tensor) ? nullptr : "has no collective to wait for";
      const char* reason = permissions_.why_unwritable(tensor);
      return reason != nullptr ? reason : why_elsewhere(tensor);
    });
    filter("reads", operation.reads, [&](TensorId tensor) {
      if (const char* reason = permissions_.why_unreadable(tensor)) return reason;
      if (std::ranges::contains(operation.writes, permissions_.base(tensor))) return "is written by it too";
      const Tensor& read = program_.tensors[tensor];
      if (operation.kind == OpKind::kAllGather && (!read.symbol.empty() || read.elements > kMostElements / kWorldSize))
        return "has a size that is dynamic, or too large to gather";
      return why_elsewhere(tensor);
    });
  }

  Type result_type(const Operation& operation, Type stated) const {
    const std::vector<TensorId> arguments = operation.arguments();
    const Type& first = program_.tensors[arguments.empty() ? operation.results.front() : arguments.front()];
    stated.device = first.device;
    if (operation.kind == OpKind::kCond) stated.symbol.clear();
    if (operation.kind == OpKind::kView) return first;
    if (operation.kind == OpKind::kAllGather) return {first.elements * kWorldSize, "", first.dtype, first.device};
    if (operation.kind != OpKind::kCopy) return stated;
    return {first.elements, first.symbol, first.dtype, first.device == Device::kCpu ? Device::kCuda : Device::kCpu};
  }

  // Returns false if the operation must be dropped.
  bool mend(Operation& operation) {
    mend_arguments(operation);
    const auto fits = [&] {
      const Shape& shape = kShapes[index_of(operation.kind)];
      return fit("writes", operation.writes, shape.writes, operation.kind) &&
             fit("reads", operation.reads, shape.reads, operation.kind) &&
             fit("results", operation.results, shape.results, operation.kind);
    };
    if (!fits()) {
      if (operation.kind == OpKind::kWait) return false;
      operation.kind = operation.writes.empty() ? OpKind::kFallback : OpKind::kWrite;
      if (!fits()) return false;
    }
    if (!is_custom(operation.kind) && (operation.unsafe || !operation.custom_name.empty())) {
      repair("kind", kNoTensor, "only a fallback, a write or a view has an operator or is unsafe");
      operation.unsafe = false;
      operation.custom_name.clear();
    }
    for (const TensorId written : operation.writes) {
      if (std::exchange(program_.tensors[written].freeable, false))
        repair("writes", written, "is freeable, but the caller must see the write");
    }
    for (const TensorId result : operation.results) {
      Tensor& tensor = program_.tensors[result];
      const Type type = result_type(operation, tensor);
      if (type != tensor) repair("results", result, "has a type that does not follow from the arguments");
      tensor = {type, std::move(tensor.name)};
      mend_symbol("results", result, operation.kind == OpKind::kFallback && operation.results.size() == 1);
    }
    return true;
  }

  Program renumbered() {
    IdVector<TensorId, TensorId> ids(program_.tensors.size());
    IdVector<TensorId, Tensor> tensors;
    const auto number = [&](std::vector<TensorId>& defined) {
      for (TensorId& id : defined) id = ids[id] = tensors.add(std::move(program_.tensors[id]));
    };
    const auto translate = [&](std::vector<TensorId>& used) {
      for (TensorId& id : used) id = ids[id];
    };
    number(program_.inputs);
    for (Operation& operation : program_.operations) {
      translate(operation.writes);
      translate(operation.reads);
      number(operation.results);
    }
    translate(program_.outputs);
    // A default name could collide with one that a user chose.
    if (std::ranges::any_of(tensors, [](const Tensor& tensor) { return tensor.name.empty(); })) {
      for (Tensor& tensor : tensors) tensor.name.clear();
    }
    program_.tensors = std::move(tensors);
    return std::move(program_);
  }

  Program program_;
  std::optional<std::string_view> source_;
  Permissions permissions_;
  std::map<std::string, std::int64_t> symbols_;
  std::size_t operations_seen_ = 0;
};

}  // namespace

Permissions::State& Permissions::define(TensorId tensor, TensorId base) {
  if (states_.size() <= index_of(tensor)) states_.resize(index_of(tensor) + 1);
  return states_[tensor] = {.base = base, .version = states_[base].version};
}

void Permissions::add_input(TensorId tensor, bool constant) { define(tensor, tensor).constant = constant; }

void Permissions::add(const Operation& operation) {
  for (const TensorId written : operation.writes) ++states_[written].version;
  for (const TensorId result : operation.results)
    define(result, operation.kind == OpKind::kView ? base(operation.reads.front()) : result);
  if (operation.kind == OpKind::kAllReduce) in_flight_.push_back(operation.writes.front());
  if (operation.kind == OpKind::kAllGather) {
    in_flight_.push_back(operation.results.front());
    ++states_[states_[in_flight_.back()].source = base(operation.reads.front())].gatherers;
  }
  if (operation.kind == OpKind::kWait) {
    std::erase(in_flight_, operation.writes.front());
    const TensorId source = std::exchange(states_[operation.writes.front()].source, kNoTensor);
    if (source != kNoTensor) --states_[source].gatherers;
  }
}

const char* Permissions::why_unreadable(TensorId tensor) const {
  if (index_of(tensor) >= states_.size() || base(tensor) == kNoTensor) return "does not exist yet";
  if (states_[tensor].version != states_[base(tensor)].version) return "is a view from before a write: take it again";
  return std::ranges::contains(in_flight_, base(tensor)) ? "needs a wait first" : nullptr;
}

const char* Permissions::why_unwritable(TensorId tensor) const {
  if (const char* reason = why_unreadable(tensor)) return reason;
  if (base(tensor) != tensor) return "is a view: write its base";
  if (states_[tensor].constant) return "is a constant";
  return states_[tensor].gatherers != 0 ? "is read by an all-gather until its wait" : nullptr;
}

Program mended(Program edited) { return Mender(std::move(edited), std::nullopt).run(); }

void validate(const Program& program, std::string_view source) { Mender(program, source).run(); }

}  // namespace peakfuzz::program
