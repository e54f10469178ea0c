#include "src/suites/metadata/targets/faults.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "src/suites/metadata/targets/target.h"

namespace peakfuzz::metadata {
namespace {

class Wrapper : public ChangeDetector {
 public:
  explicit Wrapper(ChangeDetector& inner) : inner_(inner) {}

  bool same_call(NodeId node, const Call& last, const Call& now) override { return inner_.same_call(node, last, now); }
  bool same_value(const Value& last, const Value& now) override { return inner_.same_value(last, now); }
  bool is_reached(const Call& call, const IdVector<NodeId, bool>& changed) override {
    return inner_.is_reached(call, changed);
  }

 private:
  ChangeDetector& inner_;
};

template <auto field>
struct IgnoresField final : Wrapper {
  using Wrapper::Wrapper;
  bool same_value(const Value& last, const Value& now) override {
    Value seen = now;
    for (std::size_t i = 0; i < std::min(last.tensors.size(), now.tensors.size()); ++i)
      seen.tensors[i].*field = last.tensors[i].*field;
    return Wrapper::same_value(last, seen);
  }
};

struct ComparesFirstResult final : Wrapper {
  using Wrapper::Wrapper;
  bool same_value(const Value& last, const Value& now) override {
    return Wrapper::same_value({{last.tensors.front()}, last.is_tuple}, {{now.tensors.front()}, now.is_tuple});
  }
};

struct IgnoresTarget final : Wrapper {
  using Wrapper::Wrapper;
  bool same_call(NodeId node, const Call& last, const Call& now) override {
    return Wrapper::same_call(node, last, {last.op, now.reads, now.literals});
  }
};

struct IgnoresKeywords final : Wrapper {
  using Wrapper::Wrapper;
  bool same_call(NodeId node, const Call& last, const Call& now) override {
    Call seen = now;
    for (std::size_t i = 0; i < seen.literals.size(); ++i) {
      if (now.op->parameters[i].keyword) seen.literals[i] = last.literals[i];
    }
    return Wrapper::same_call(node, last, seen);
  }
};

struct ComparesNumbersByValue final : Wrapper {
  using Wrapper::Wrapper;
  static Call as_reals(Call call) {
    for (Literal& literal : call.literals) {
      if (const auto* number = std::get_if<std::int64_t>(&literal)) literal = static_cast<double>(*number);
      if (const auto* flag = std::get_if<bool>(&literal)) literal = *flag ? 1.0 : 0.0;
    }
    return call;
  }
  bool same_call(NodeId node, const Call& last, const Call& now) override {
    return Wrapper::same_call(node, as_reals(last), as_reals(now));
  }
};

struct RemembersEveryCall final : Wrapper {
  using Wrapper::Wrapper;
  bool same_call(NodeId node, const Call& last, const Call& now) override {
    seen[node].push_back(last);
    return std::ranges::any_of(seen[node], [&](const Call& once) { return Wrapper::same_call(node, once, now); });
  }
  std::map<NodeId, std::vector<Call>> seen;
};

struct FollowsFirstOperand final : Wrapper {
  using Wrapper::Wrapper;
  bool is_reached(const Call& call, const IdVector<NodeId, bool>& changed) override {
    return !call.reads.empty() && Wrapper::is_reached({call.op, {call.reads.front()}}, changed);
  }
};

template <class Fault>
constexpr PlantedFault<Injection> in_updater(std::string_view name, std::string_view summary) {
  return {name, kUpdate, "stale-metadata", summary, {[](ChangeDetector& inner) -> std::unique_ptr<ChangeDetector> {
            return std::make_unique<Fault>(inner);
          }}};
}

void forget_outputs(Call& call) {
  if (call.is_output()) call.reads.clear();
}

void take_subclass_for_base(Call& call) {
  if (call.is("module_relu6")) call.op = find_operation("module_hardtanh");
}

void forget_transposed(Call& call) {
  if (call.is("convolution")) call.literals[3] = false;
}

constexpr std::array kFaults = {
    in_updater<IgnoresField<&Tensor::dtype>>("dtype-ignored", "A value with only another dtype counts as the same."),
    in_updater<IgnoresField<&Tensor::strides>>("strides-ignored", "Likewise with other strides."),
    in_updater<IgnoresField<&Tensor::offset>>("offset-ignored", "Likewise with another offset."),
    in_updater<IgnoresField<&Tensor::device>>("device-ignored", "Likewise on another device."),
    in_updater<IgnoresField<&Tensor::storage>>("storage-ignored", "Likewise in other storage."),
    in_updater<ComparesFirstResult>("later-results-ignored", "Of several results, only the first is compared."),
    in_updater<IgnoresTarget>("target-ignored", "A node that calls another operation counts as unchanged."),
    in_updater<IgnoresKeywords>("keywords-ignored", "Likewise one with other keyword arguments."),
    in_updater<ComparesNumbersByValue>("literal-type-ignored", "1, 1.0 and true count as the same literal."),
    in_updater<RemembersEveryCall>("undo-missed", "A node that returns to an earlier call counts as unchanged."),
    in_updater<FollowsFirstOperand>("later-operands-ignored", "A change reaches a user only by its first operand."),
    PlantedFault<Injection>{"outputs-not-realized",
                            kRealized,
                            "query",
                            "Being returned does not realize a node.",
                            {.misread = forget_outputs}},
    PlantedFault<Injection>{
        "subclass-matches", kMatches, "query", "A module matches its base class.", {.misread = take_subclass_for_base}},
    PlantedFault<Injection>{"transposed-counted-as-plain",
                            kFlops,
                            "query",
                            "A transposed convolution is counted by its result.",
                            {.misread = forget_transposed}},
};

}  // namespace

std::span<const PlantedFault<Injection>> planted_faults() { return kFaults; }

}  // namespace peakfuzz::metadata
