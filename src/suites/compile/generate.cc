#include "src/suites/compile/generate.h"

#include <algorithm>
#include <array>

#include "src/suites/compile/function/settings.h"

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

constexpr auto kFamilies = std::to_array<FunctionFamily>({
    {"writes", "views, writes and scatters on a few small tensors", {38, as_it_is}},
    {"kernels", "longer chains of what Inductor fuses, with writes among them", {14, kernels}},
    {"calls", "custom operations that write, and library calls that read", {9, library_calls}},
    {"aliased", "inputs that are strided, or share storage", {4, aliased}},
    {"dtypes", "tensors of two dtypes, and views in others", {6, dtypes}},
    {"vectors", "sizes that fill a vector loop", {4, vectors}},
    {"training", "inputs that need gradients", {10, training}},
    {"dynamic", "symbolic sizes", {2, as_it_is, 100}},
    {"data-sizes", "sizes that come from data", {3, sizes_from_data, 25}},
    {"control-flow", "cond and while_loop", {3, control_flow}},
    {"draws", "random draws, under fallback_random", {3, draws}},
    {"memory", "a layer on large tensors, several times over", {4, memory, 0, true}},
});

const FunctionFamily& some_family(std::span<const FunctionFamily> among, Random& random) {
  std::uint64_t left = random.below(100);
  for (const FunctionFamily& family : among) {
    if (left < family.recipe.share) return family;
    left -= family.recipe.share;
  }
  return among.front();
}

void set_some_setting(Function& function, Random& random) {
  const SettingInfo& setting = settings()[random.between(1, settings().size() - 1)];
  function.settings.set(setting.name, random.pick(setting.tried));
  function.settings = read_settings(Field(function.settings, ""));
}

Function grown(const Mix& mix, std::size_t size, Random& random) {
  Builder builder(mix, random);
  for (std::size_t tries = 0; builder.size() < size && tries < 2 * size; ++tries) builder.add_any();
  return std::move(builder).finish();
}

Function repeated(const Mix& mix, std::size_t size, Random& random) {
  const Function layer = grown(mix, random.between(2, 3), random);
  Builder builder(mix, random);
  for (std::size_t tries = 0; builder.size() < size && tries < size; ++tries) builder.splice(layer, 70);
  builder.join_results();
  return std::move(builder).finish();
}

// A mix that goes with the inputs that a function has.
Mix mix_for(const Function& function, Random& random) {
  Mix mix = plain_mix(random);
  if (function.trains()) training(mix, random);
  for (const Node& node : function.nodes) {
    if (!node.op->is_marker() && node.op->kind != kOpaque && !node.is("indices")) mix.ops.push_back(node.op);
  }
  if (!function.inputs.empty()) mix.shapes = {function.inputs[0].type.shape};
  if (!function.inputs.empty()) mix.dtypes = {function.inputs[0].type.dtype};
  return mix;
}

// Builds the function again, and lets `insert` add to it at some place. Nodes that no longer fit are dropped.
template <class Insert>
Function rebuilt(const Function& function, Random& random, Insert insert) {
  Builder builder(mix_for(function, random), random);
  builder.start_from(function);
  const std::size_t place = random.below(function.nodes.size() + 1);
  const bool replaces = random.percent(30);
  for (std::size_t i = 0; i <= function.nodes.size(); ++i) {
    if (i == place) insert(builder);
    if (i < function.nodes.size() && (i != place || !replaces)) builder.keep(function.nodes[i]);
  }
  return std::move(builder).finish();
}

Function mutated(const FunctionCase& parent, Random& random) {
  Function function = parent.function;
  const bool has_blocks = function.has(kCond) || function.has(kWhile);
  if (!has_blocks && random.percent(55)) return rebuilt(function, random, [](Builder& builder) { builder.add_any(); });
  const std::size_t place = random.below(function.nodes.size());
  Node& node = function.nodes[place];
  switch (random.below(6)) {
    case 0:
      set_some_setting(function, random);
      break;
    case 1:
      if (std::erase(function.outputs, node.id) == 0) function.outputs.push_back(node.id);
      break;
    case 2:
      std::swap(node, function.nodes[place == 0 ? 0 : place - 1]);
      break;
    case 3:
      if (!node.reads.empty()) node.reads[random.below(node.reads.size())] = random.below(node.id);
      break;
    default:
      if (node.reads.empty() || node.op->is_marker() || node.op->kind == kOpaque) break;
      for (int tries = 0; tries < 20; ++tries) {
        const Op& other = ops()[random.below(ops().size())];
        if (other.operands == node.op->operands && other.lists == node.op->lists && other.writes == node.op->writes &&
            !other.is_marker())
          node.op = &other;
      }
      node.literals =
          draw_literals(*node.op, parent.meaning.types.at(node.reads[0]), mix_for(function, random), random);
  }
  return function;
}

// Null if `tries` candidates give none.
template <class Make>
CasePtr first_worth_compiling(std::size_t most, int tries, Make make) {
  for (; tries > 0; --tries) {
    CasePtr made = make_case(make());
    if (made != nullptr && made->nodes() <= most && FunctionCase::of(*made).is_worth_compiling()) return made;
  }
  return nullptr;
}

}  // namespace

std::span<const FunctionFamily> families() { return kFamilies; }

CasePtr generate_case(std::span<const FunctionFamily> among, std::size_t least, std::size_t most, Random& random) {
  const Recipe& recipe = some_family(among, random).recipe;
  // A compile has a fixed cost of about five operations, and blame and grouping are sharper on a short program.
  constexpr std::size_t kUsualLeast = 4;
  constexpr std::size_t kUsualSpread = 9;
  const std::size_t low = std::clamp(kUsualLeast, least, most);
  const std::size_t size = random.skewed(low, random.percent(95) ? std::min(most, low + kUsualSpread) : most);
  const auto make = [&] {
    Mix mix = plain_mix(random);
    recipe.adjust(mix, random);
    const std::size_t wanted = random.between(std::max(least, size - 1), size);
    Function function = recipe.repeats ? repeated(mix, wanted + 3, random) : grown(mix, wanted, random);
    if (random.percent(recipe.dynamic_percent)) function.settings.set("dynamic", true);
    // That pass moves each read next to its user, so with it few lazy reads are still open at a write.
    if (random.percent(25)) function.settings.set("reorder_for_locality", false);
    for (int i = 0; i < 2 && random.percent(20); ++i) set_some_setting(function, random);
    return function;
  };
  if (CasePtr made = first_worth_compiling(most, 200, make)) return made;
  // No case of this family fits in --nodes, so this one has more.
  return first_worth_compiling(SIZE_MAX, INT32_MAX, make);
}

CasePtr mutate_case(const FunctionCase& parent, std::size_t most, Random& random) {
  CasePtr child = first_worth_compiling(std::max(most, parent.nodes()), 50, [&] { return mutated(parent, random); });
  return child != nullptr ? child : generate_case(families(), 1, most, random);
}

CasePtr splice_cases(const FunctionCase& parent, const FunctionCase& donor, std::size_t most, Random& random) {
  const auto splice = [&](Builder& builder) { builder.splice(donor.function, 80); };
  const bool has_blocks = parent.function.has(kCond) || parent.function.has(kWhile);
  CasePtr child =
      first_worth_compiling(most, has_blocks ? 0 : 5, [&] { return rebuilt(parent.function, random, splice); });
  return child != nullptr ? child : mutate_case(parent, most, random);
}

}  // namespace peakfuzz::compile
