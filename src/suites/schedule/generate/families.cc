#include "src/suites/schedule/generate/families.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/generate/mutator.h"
#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kLargestRichGraph = 100'000;

Value pop(Values& values) {
  const Value last = values.back();
  values.pop_back();
  return last;
}

// Up to `most` of the last `reach` values.
Values some_of(const Values& values, std::size_t most, std::size_t reach, Random& random) {
  Values chosen(random.between(1, most));
  for (Value& value : chosen) value = values[values.size() - 1 - random.below(std::min(reach, values.size()))];
  return chosen;
}

Value chain(Emitter& emitter, Value from) { return emitter.operation({from}); }

Value tree(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  const bool spreads = random.percent(40);
  Values open = {from};
  while (emitter.room() > 0) {
    if (spreads) {
      open.push_back(emitter.operation({random.pick(open)}));
      continue;
    }
    Values children;
    const bool is_leaf = open.size() < 2 || (open.size() < emitter.room() && random.percent(55));
    while (!is_leaf && !open.empty() && (children.size() < 2 || random.percent(25))) children.push_back(pop(open));
    open.push_back(emitter.operation(std::move(children)));
  }
  return open.back();
}

Value layers(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  const std::size_t widest = random.skewed(2, 2 + emitter.room() / 2);
  Values previous = {from};
  while (emitter.room() > 0) {
    Values layer(random.between(1, widest));
    for (Value& value : layer) value = emitter.operation(some_of(previous, 3, previous.size(), random));
    previous = std::move(layer);
  }
  return previous.back();
}

Value series_parallel(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  struct Fork {
    Value start;
    Values ends;
  };
  std::vector<Fork> forks;
  Value current = from;
  while (emitter.room() > 0) {
    if (forks.size() * 2 < emitter.room() && random.percent(35)) forks.push_back({current, {}});
    current = emitter.operation({current});
    if (forks.empty() || !random.percent(55)) continue;
    Fork& fork = forks.back();
    fork.ends.push_back(std::exchange(current, fork.start));
    if (random.percent(50)) continue;
    if (fork.ends.size() == 1) fork.ends.push_back(fork.start);
    current = emitter.operation(std::move(fork.ends));
    forks.pop_back();
  }
  return current;
}

Value fan(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  const Value hub = random.percent(50) ? emitter.operation({from}) : from;
  const std::size_t room_to_leave = random.skewed(1, 1 + emitter.room() / 2);
  Values blades;
  while (emitter.room() > room_to_leave) {
    blades.push_back(emitter.operation({hub}));
    if (random.percent(25)) blades.back() = emitter.operation({blades.back()});
  }
  return emitter.compute(blades);
}

Value dense(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  const std::size_t most_reads = random.between(1, 6);
  const std::size_t reach = random.one_of<std::size_t>({3, 8, kMaxNodes});
  const unsigned sources = random.one_of({0U, 15U, 40U});
  Values made = {from};
  while (emitter.room() > 0) {
    made.push_back(emitter.operation(random.percent(sources) ? Values() : some_of(made, most_reads, reach, random)));
  }
  return made.back();
}

// A forward pass that saves its activations, and the backward pass that uses them up. Without the forward pass, they
// arrive as freeable inputs, as in a compiled backward graph.
Value training(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  const bool with_forward = random.percent(60);
  Values saved = {from};
  Values weights;
  for (std::size_t depth = 1 + emitter.room() / random.between(3, 6); depth > 0; --depth) {
    weights.push_back(emitter.input(false));
    saved.push_back(with_forward ? emitter.operation({saved.back(), weights.back()}) : emitter.input(true));
  }
  Value gradient = emitter.compute({pop(saved)});
  while (!weights.empty()) {
    emitter.keep(emitter.operation({gradient, pop(saved)}));
    gradient = emitter.gemm({gradient, pop(weights)});
  }
  return gradient;
}

// Fully sharded: each layer gathers its weight, perhaps a layer ahead, and may scatter a gradient.
Value sharded(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  const bool prefetches = random.percent(50);
  const bool backward = random.percent(50);
  const auto gather = [&] {
    const Value shard = emitter.input();
    return emitter.collective(random.percent(50) ? emitter.compute({shard}) : shard, false);
  };
  Value activation = random.percent(50) ? emitter.compute({from}) : from;
  for (Value weight = gather(); emitter.room() > 0;) {
    const Value current = prefetches ? std::exchange(weight, gather()) : weight;
    const Value next = emitter.gemm({activation, current});
    if (backward) emitter.keep(emitter.collective(emitter.gemm({activation, next}), false));
    activation = random.percent(50) ? emitter.operation({next, activation}) : next;
    if (!prefetches) weight = gather();
  }
  return activation;
}

// Column-parallel products side by side, a row-parallel one, its reduction, and the residual.
Value tensor_parallel(Emitter& emitter, Value from) {
  Random& random = emitter.random();
  Value normed = emitter.compute({from});
  if (random.percent(40)) normed = emitter.collective(normed, false);
  Values heads(random.between(1, 3));
  for (Value& head : heads) head = emitter.gemm({normed, emitter.input()});
  const Value mixed = emitter.operation(heads);
  const Value partial = emitter.gemm({mixed, emitter.input()});
  return emitter.compute({emitter.collective(partial, random.percent(60)), from});
}

constexpr std::array<GraphFamily, 9> kFamilies = {{
    {"chain", "each operation reads the one before", chain},
    {"tree", "a tree that gathers its leaves, or one that spreads", tree},
    {"layers", "layers of random width, each reading the one before", layers},
    {"series_parallel", "nested forks and joins", series_parallel},
    {"fan", "one value read by many, all joined again", fan},
    {"dense", "a random DAG", dense},
    {"training", "forward then backward, with saved inputs", training},
    {"sharded", "layers that gather weights and scatter gradients", sharded},
    {"tensor_parallel", "blocks of split products, each with a reduction", tensor_parallel},
}};

}  // namespace

std::span<const GraphFamily> families() { return kFamilies; }

Graph generate_graph(const GraphFamily& family, std::size_t nodes, Random& random) {
  Mix mix(random);
  // Several buffers for each of a million nodes would take a file past the format's limit.
  if (nodes > kLargestRichGraph) {
    mix.side_input /= 8;
    mix.extra_output /= 8;
    mix.origins = false;
  }
  Emitter emitter(nodes, mix, random);
  for (Value last = emitter.input(); emitter.room() > 0;) last = family.recipe(emitter, last);
  Draft draft = std::move(emitter).finish();
  for (unsigned i = 0; i < mix.edits; ++i) edit_in_place(draft, random);
  return draft.build();
}

Graph with_effects(const Graph& graph, Random& random) {
  constexpr std::array kEffects = {Effect::kSend, Effect::kReceive, Effect::kConditional, Effect::kRandom};
  const Effect favourite = random.pick(kEffects);
  const unsigned mixed = random.one_of({0U, 0U, 50U});
  const unsigned chance = random.one_of({15U, 40U, 70U});
  Draft draft(graph);
  for (Draft::Node& node : draft.nodes) {
    const bool unpacks = !node.outputs.empty() && draft.buffers[node.outputs.front()].member_of != kNoBuffer;
    if (node.kind != Kind::kCompute || unpacks || !random.percent(chance)) continue;
    node.effect = random.percent(mixed) ? random.pick(kEffects) : favourite;
  }
  return draft.build();
}

Graph with_partial_reads(const Graph& graph, Random& random) {
  const unsigned chance = random.one_of({15U, 40U, 70U});
  Draft draft(graph);
  for (const NodeId node : graph.nodes()) {
    if (!may_be_a_generated_kernel(graph, node)) continue;
    for (const BufferId read : graph.reads(node)) {
      const Bytes whole = graph[graph.storage(read)].size;
      if (whole > 1 && random.percent(chance))
        draft.nodes[index_of(node)].read_details.push_back({.buffer = read, .size = random_part(whole, random)});
    }
  }
  return draft.build();
}

}  // namespace peakfuzz::schedule
