#include "src/suites/compile/families.h"

#include <algorithm>
#include <array>

#include "src/suites/compile/parallel_steps.h"

namespace peakfuzz::compile {
namespace {

using enum Kind;

// Adds some of the operations of a kind, so that together they are about `weight` draws in the mix.
void add_kind(Mix& mix, Kind kind, std::size_t weight, Random& random) {
  std::vector<const Op*> all;
  for (const Op& op : ops()) {
    if (op.kind == kind && op.name != "indices") all.push_back(&op);
  }
  for (; weight > 0; --weight) mix.ops.push_back(random.pick(all));
}

void add_kinds(Mix& mix, std::initializer_list<Kind> kinds, unsigned percent, Random& random) {
  for (const Kind kind : kinds) {
    if (random.percent(percent)) add_kind(mix, kind, random.between(1, 3), random);
  }
}

std::vector<Dims> shapes_of(std::int64_t rows, std::int64_t columns, Random& random) {
  std::vector<Dims> shapes(6, {rows, columns});
  if (random.percent(35)) shapes.push_back({columns});
  if (random.percent(15)) shapes.push_back({1, columns});
  if (random.percent(15)) shapes.push_back({rows, 1});
  if (random.percent(15)) shapes.push_back({2, rows, columns});
  if (random.percent(8)) shapes.assign(1, random.percent(80) ? Dims{rows * 2} : Dims{1});
  return shapes;
}

void as_it_is(Mix& /*mix*/, Random& /*random*/) {}

// No operation here is made in-place by a pass, so what goes wrong does so after lowering.
void kernels(Mix& mix, Random& random) {
  mix.ops.clear();
  add_kinds(mix, {kPointwise, kPointwise, kPointwiseWrite, kCopyWrite, kReduction, kGather, kView}, 75, random);
  add_kinds(mix, {kCat, kProduct, kScan, kCustom, kIndexedWrite, kOverlappingView}, 40, random);
  add_kind(mix, kPointwise, 1, random);
}

void library_calls(Mix& mix, Random& random) {
  mix.ops.clear();
  add_kinds(mix, {kCustom, kDtypeView, kView, kScan, kProduct, kPointwise, kOut, kCopy}, 55, random);
  add_kind(mix, kCustomWrite, 4, random);
}

void aliased(Mix& mix, Random& /*random*/) { mix.shared_percent = mix.strided_percent = 50; }

void dtypes(Mix& mix, Random& random) {
  mix.dtypes = {static_cast<Dtype>(random.between(1, 7)), static_cast<Dtype>(random.between(2, 7))};
  mix.ops.push_back(find_op("to"));
  add_kinds(mix, {kDtypeView}, 50, random);
}

void vectors(Mix& mix, Random& random) {
  const auto columns = random.one_of<std::int64_t>({16, 17, 32, 35});
  mix.shapes = shapes_of(random.percent(40) ? columns : 4, columns, random);
}

void training(Mix& mix, Random& /*random*/) {
  std::erase_if(mix.ops, [](const Op* op) { return op->has(kNoGradient); });
  mix.ops.push_back(find_op("mul"));
  mix.gradient_percent = 75;
}

void sizes_from_data(Mix& mix, Random& random) {
  mix.ops.clear();
  add_kind(mix, kSizeFromData, 4, random);
  add_kinds(mix, {kCat, kProduct, kProduct, kPointwise, kReduction, kPointwiseWrite}, 50, random);
  // Such a size matters most where it goes into that of a new buffer.
  mix.ops.insert(mix.ops.end(), 3, find_op("cat"));
  if (random.percent(40)) training(mix, random);
}

void control_flow(Mix& mix, Random& random) {
  mix.ops.insert(mix.ops.end(), mix.ops.size() / 2 + 1, find_op(random.one_of({"cond", "while"})));
}

void draws(Mix& mix, Random& random) {
  add_kind(mix, kDraw, mix.ops.size() / 2 + 1, random);
  mix.ops.insert(mix.ops.end(), 3, find_op("add"));
}

void memory(Mix& mix, Random& random) {
  mix = {.shapes = {{2048, 16}}};
  add_kinds(mix, {kProduct, kReduction, kPointwise, kView}, 80, random);
  add_kinds(mix, {kCat, kGather, kScan, kCustom, kPointwiseWrite, kCopyWrite}, 20, random);
  mix.ops.push_back(find_op("mm"));
  if (random.percent(50)) training(mix, random);
}

// A function has only one or two kinds of collective, so that a pass finds some to merge.
void collectives(Mix& mix, Random& random) {
  const auto rows = random.one_of<std::int64_t>({2, 4, 4});
  mix = {.shapes = shapes_of(rows, random.percent(70) ? rows : 3, random), .feedback_percent = 25};
  mix.other_group_percent = random.percent(20) ? 40 : 0;
  add_kinds(mix, {kPointwise, kProduct, kCustom, kCustomWrite, kPointwiseWrite}, 50, random);
  add_kinds(mix, {kView, kCopyWrite, kReduction, kCat, kCopy}, 15, random);
  for (std::size_t kinds = random.between(1, 2), weight = mix.ops.size() / kinds + 1; kinds > 0; --kinds) {
    add_kind(mix, kCollective, 1, random);
    if (random.percent(60))
      mix.ops.back() = find_op(random.one_of({"all_reduce", "all_gather_into_tensor", "reduce_scatter_tensor"}));
    mix.ops.insert(mix.ops.end(), random.between(weight / 2, weight), mix.ops.back());
  }
  mix.strided_percent = random.percent(8) ? 50 : 0;
  if (random.percent(8)) mix.dtypes.push_back(random.one_of({Dtype::kFloat64, Dtype::kBfloat16, Dtype::kInt32}));
  if (random.percent(10)) training(mix, random);
}

// It is added to the first tensor, so that the largest buffers of one rank are dead before most collectives.
void add_uneven_start(Builder& builder, Random& /*random*/) {
  builder.append("add_uneven_batch", {builder.new_input(builder.mix().shapes[0], Dtype::kFloat32)});
  for (int tries = 0; builder.size() < 8 && tries < 8; ++tries) builder.add_any();
}

void sharded(Mix& mix, Random& random) {
  collectives(mix, random);
  mix.dtypes.resize(1);
  if (random.percent(25)) training(mix, random);
}

void conditional(Mix& mix, Random& random) {
  sharded(mix, random);
  mix.gradient_percent = 0;
}

void collectives_in_blocks(Mix& mix, Random& random) {
  collectives(mix, random);
  mix.gradient_percent = 0;
  mix.ops.insert(mix.ops.end(), mix.ops.size() / 3 + 1, find_op(random.percent(80) ? "cond" : "while"));
}

void uneven(Mix& mix, Random& random) {
  (random.percent(70) ? collectives_in_blocks : collectives)(mix, random);
  mix.gradient_percent = 0;
}

constexpr auto kFamilies = std::to_array<FunctionFamily>({
    {"writes", "views, writes and scatters on a few small tensors", {25, as_it_is}},
    {"kernels", "longer chains of what Inductor fuses, with writes among them", {10, kernels}},
    {"calls", "custom operations that write, and library calls that read", {7, library_calls}},
    {"aliased", "inputs that are strided, or share storage", {3, aliased}},
    {"dtypes", "tensors of two dtypes, and views in others", {4, dtypes}},
    {"vectors", "sizes that fill a vector loop", {3, vectors}},
    {"training", "inputs that need gradients", {7, training}},
    {"dynamic", "symbolic sizes", {1, as_it_is, 100}},
    {"data-sizes", "sizes that come from data", {2, sizes_from_data, 25}},
    {"control-flow", "cond and while_loop", {2, control_flow}},
    {"draws", "random draws, under fallback_random", {2, draws}},
    {"memory", "a layer on large tensors, several times over", {3, memory, 0, true}},
    {"collectives", "collectives of any kind among other operations", {10, collectives, 3, false, 55}},
    {"buckets",
     "runs of collectives that could nearly share a bucket",
     {10, collectives, 2, false, 100, add_runs_of_collectives}},
    {"sharded", "a step that gathers weights and scatters gradients", {3, sharded, 0, false, 85, add_sharded_step}},
    {"data-parallel", "a step that averages gradients", {2, collectives, 0, false, 50, add_data_parallel_step}},
    {"tensor-parallel",
     "a step whose products are split between the ranks",
     {2, sharded, 0, false, 70, add_tensor_parallel_step}},
    {"conditional", "a parallel step with a layer inside a cond", {3, conditional, 0, false, 15, add_conditional_step}},
    {"collective-blocks",
     "collectives inside and around cond and while_loop",
     {2, collectives_in_blocks, 0, false, 20}},
    {"uneven", "ranks whose own batches differ in size", {2, uneven, 0, false, 0U, add_uneven_start}},
});

}  // namespace

std::span<const FunctionFamily> families() { return kFamilies; }

Mix plain_mix(Random& random) {
  const auto rows = random.one_of<std::int64_t>({2, 3, 4, 4, 4, 6, 9});
  const std::int64_t columns = random.percent(60) ? rows : random.one_of<std::int64_t>({2, 3, 4, 8});
  Mix mix = {.shapes = shapes_of(rows, columns, random), .strided_percent = random.percent(10) ? 50U : 0U};
  mix.feedback_percent = random.one_of({0U, 25U, 60U});
  if (random.percent(45)) {
    // Each way to change a tensor has code of its own in a compiler, so here the rare ones are as likely as the others.
    const auto kinds = {kCopyWrite, kIndexedWrite, kViewScatter, kIndexedScatter, kForeach, kForeach, kCustomWrite};
    for (int i = 0; i < 2; ++i)
      add_kind(mix, random.percent(12) ? random.one_of({kLibraryWrite, kOut}) : random.one_of(kinds), i + 1, random);
    add_kinds(mix, {kView, kPointwise, kCopy, kCat}, 25, random);
  } else {
    add_kinds(mix, {kView, kPointwise, kPointwiseWrite, kCopyWrite}, 70, random);
    add_kinds(mix, {kCopy, kReduction, kProduct, kCat, kGather, kScan, kIndexedWrite}, 30, random);
    add_kinds(mix, {kViewScatter, kIndexedScatter, kForeach, kCustomWrite, kCustom}, 15, random);
    add_kinds(mix, {kOverlappingView, kDtypeView, kConstant, kLibraryWrite, kOut}, 12, random);
  }
  add_kind(mix, random.one_of({kPointwiseWrite, kCopyWrite}), 1, random);
  return mix;
}

Mix mix_for(const Function& function, Random& random) {
  Mix mix = plain_mix(random);
  if (function.trains()) training(mix, random);
  for (const Node& node : function.nodes) {
    if (!node.op->is_marker() && node.op->kind != kOpaque && node.op->kind != kWait && !node.is("indices"))
      mix.ops.push_back(node.op);
  }
  if (!function.inputs.empty()) mix.shapes = {function.inputs[0].type.shape};
  if (!function.inputs.empty()) mix.dtypes = {function.inputs[0].type.dtype};
  mix.may_round = function.may_round;
  return mix;
}

void favor(std::span<const Op* const> favored, Mix& mix, Random& random) {
  for (std::size_t count = mix.ops.size(); count > 0; --count) mix.ops.push_back(random.pick(favored));
  if (mix.gradient_percent == 0 && random.percent(45)) dtypes(mix, random);
}

}  // namespace peakfuzz::compile
