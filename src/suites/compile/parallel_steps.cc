#include "src/suites/compile/parallel_steps.h"

#include <ranges>
#include <utility>

namespace peakfuzz::compile {
namespace {

constexpr std::string_view kGather = "all_gather_into_tensor";
constexpr std::string_view kScatter = "reduce_scatter_tensor";
constexpr std::string_view kReduce = "all_reduce";

class Step {
 public:
  Step(Builder& builder, Random& random) : builder_(builder), random_(random) {}

  std::int64_t width() { return random_.one_of({2L, 4L, 4L, 6L}); }

  // Its values are so small that several products in a row stay exact.
  Id input(const Dims& shape, std::int64_t unit = 1) {
    const auto period = random_.one_of({3L, 5L, 5L});
    const Ramp data = {-2 * unit, random_.one_of({1L, 2L}) * unit, period * unit};
    return builder_.new_input(shape, builder_.mix().dtypes[0], data);
  }

  Id start(std::string_view collective, Id operand) {
    const std::int64_t group = random_.percent(builder_.mix().other_group_percent) ? 1 : 0;
    const Id started = builder_.append(collective, {operand}, {group});
    if (random_.percent(wait_percent_)) builder_.awaited(started);
    return started;
  }

  Id product(Id left, Id right) {
    if (random_.percent(10)) builder_.add_any();
    return builder_.append("mm", {left, right});
  }

  Id activation(Id of) { return random_.percent(35) ? builder_.append("relu", {of}) : of; }

  Id gradient(Id layer_input, std::int64_t columns, std::int64_t unit = 1) {
    const Id transposed = builder_.append("transpose", {layer_input});
    return product(transposed, input({builder_.type(layer_input).shape[0], columns}, unit));
  }

 private:
  Builder& builder_;
  Random& random_;
  unsigned wait_percent_ = random_.one_of({0U, 50U, 100U});  // How often a wait comes right after its collective.
};

Dtype other_dtype(Dtype usual, Random& random) {
  const Dtype other = random.one_of({Dtype::kFloat64, Dtype::kBfloat16, Dtype::kFloat16, Dtype::kInt32});
  return other == usual ? Dtype::kFloat32 : other;
}

}  // namespace

void add_sharded_step(Builder& builder, Random& random) {
  Step step(builder, random);
  const std::size_t layers = random.skewed(2, 3);
  const std::size_t prefetched = random.below(layers);
  const bool casts = random.percent(20);
  std::vector<std::int64_t> widths(layers + 1);
  for (std::int64_t& width : widths) width = step.width();
  std::vector<Id> shards;
  std::vector<Id> gathers;
  std::vector<Id> activations = {step.input({2, widths[0]})};
  if (casts) activations[0] = builder.append("to", activations, {Dtype::kFloat64});
  for (std::size_t layer = 0; layer < layers; ++layer) {
    while (gathers.size() < std::min(layers, layer + prefetched + 1)) {
      const Id shard = shards.emplace_back(step.input({widths[gathers.size()] / 2, widths[gathers.size() + 1]}));
      gathers.push_back(step.start(kGather, casts ? builder.append("to", {shard}, {Dtype::kFloat64}) : shard));
    }
    activations.push_back(step.activation(step.product(activations.back(), builder.awaited(gathers[layer]))));
  }
  if (builder.mix().gradient_percent != 0 || casts || random.percent(25)) return;
  // A weight that two layers share gets two gradients.
  std::vector<std::vector<Id>> scatters(layers);
  for (std::size_t layer = layers; layer-- > layers - 2;) {
    for (int uses = random.percent(30) ? 2 : 1; uses > 0; --uses)
      scatters[layer].push_back(step.start(kScatter, step.gradient(activations[layer], widths[layer + 1])));
  }
  const bool updates = random.percent(50);
  for (std::size_t layer = layers; layer-- > layers - 2;) {
    Id gradient = builder.awaited(scatters[layer].front());
    if (scatters[layer].size() > 1) gradient = builder.append("add", {gradient, builder.awaited(scatters[layer][1])});
    if (updates) builder.append("sub_", {shards[layer], gradient});
  }
}

void add_data_parallel_step(Builder& builder, Random& random) {
  Step step(builder, random);
  const Id batch = step.input({2, step.width()});
  std::vector<Id> sums;
  for (std::uint64_t count = random.skewed(2, 4); count > 0; --count) {
    const Id gradient = step.gradient(batch, step.width(), 2);
    sums.push_back(step.start(kReduce, builder.append("div_scalar", {gradient}, {2L})));
  }
  const bool stores = random.percent(40);
  for (const Id sum : sums) {
    const Id mean = builder.awaited(sum);
    if (stores) builder.append(random.percent(85) ? "copy_" : "sub_", {step.input(builder.type(mean).shape), mean});
  }
}

void add_tensor_parallel_step(Builder& builder, Random& random) {
  Step step(builder, random);
  const std::int64_t model = step.width();
  const std::int64_t hidden = step.width();
  const Id columns = step.input({model, hidden});
  const Id rows = step.input({hidden, model});
  // Sequences are split between the ranks, or tokens go to their experts, or each rank has the whole batch.
  const auto [into, out_of] = random.one_of<std::pair<std::string_view, std::string_view>>(
      {{kGather, kScatter}, {"all_to_all_single", "all_to_all_single"}, {"", kReduce}});
  std::vector<Id> batches(random.between(1, 2));
  for (Id& batch : batches) batch = step.input({2, model});
  std::vector<Id> flights = batches;
  for (Id& flight : flights) flight = into.empty() ? flight : step.start(into, flight);
  for (Id& flight : flights) {
    const Id inner = step.activation(step.product(into.empty() ? flight : builder.awaited(flight), columns));
    flight = step.start(out_of, step.product(inner, rows));
  }
  for (const auto [batch, flight] : std::views::zip(batches, flights))
    builder.append(random.percent(70) ? "add" : "add_", {batch, builder.awaited(flight)});
}

void add_conditional_step(Builder& builder, Random& random) {
  Step step(builder, random);
  const std::int64_t width = random.one_of({2L, 4L});
  Id activation = step.input({2, width});
  const auto layer = [&] {
    const bool gathers = random.percent(60);
    const Id weight = step.input({gathers ? width / 2 : width, width});
    if (gathers) return step.product(activation, builder.awaited(step.start(kGather, weight)));
    return builder.awaited(step.start(kReduce, step.product(activation, weight)));
  };
  const std::uint64_t layers = random.skewed(2, 3);
  const std::uint64_t conditional = random.below(layers);
  for (std::uint64_t number = 0; number < layers; ++number) {
    bool is_first_branch = true;
    const auto fill = [&] {
      if (std::exchange(is_first_branch, false) || random.percent(20)) layer();
    };
    activation = number == conditional ? builder.add_cond(activation, fill) : layer();
  }
}

void add_runs_of_collectives(Builder& builder, Random& random) {
  const Dtype usual = builder.mix().dtypes[0];
  const unsigned wait_percent = random.one_of({0U, 60U, 100U});
  std::vector<Id> started;
  for (std::uint64_t runs = random.between(1, 2); runs > 0; --runs) {
    const std::string_view usual_kind = random.one_of({kGather, kScatter, kReduce});
    for (std::uint64_t count = random.between(2, 3); count > 0; --count) {
      const std::string_view kind = random.percent(25) ? random.one_of({kGather, kScatter, kReduce}) : usual_kind;
      const auto rows = random.one_of({2L, 4L});
      const Dims shape = random.percent(80) ? Dims{rows, random.one_of({2L, 3L, 4L})} : Dims{2 * rows};
      const Dtype dtype = random.percent(18) ? other_dtype(usual, random) : usual;
      const bool depends = !started.empty() && random.percent(22);
      Id operand = depends ? builder.awaited(random.percent(60) ? started.back() : random.pick(started))
                           : builder.new_input(shape, dtype);
      if (random.percent(depends ? 60 : 25)) operand = builder.append("add_scalar", {operand});
      if (random.percent(8)) operand = builder.append("to", {operand}, {dtype});
      const Dims has = builder.type(operand).shape;
      if (kind == kScatter && has[0] % 2 != 0) operand = builder.append("cat", {operand, operand});
      std::vector<Literal> literals = {random.percent(12) ? 1L : 0L};
      if (kind != kGather) literals.emplace_back(builder.mix().gradient_percent == 0 && random.percent(15));
      started.push_back(builder.append(kind, {operand}, std::move(literals)));
      if (random.percent(wait_percent)) builder.awaited(started.back());
      if (random.percent(15)) builder.add_any();
    }
  }
  for (int count = 0; count < 2 && random.percent(40); ++count) builder.add_any();
}

}  // namespace peakfuzz::compile
