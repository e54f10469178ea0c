#include "benchmarks/shapes.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/generate/emitter.h"
#include "src/suites/schedule/generate/mix.h"

namespace peakfuzz::schedule {
namespace {

Mix steady_mix() {
  // A Mix can only be drawn at random, so take the first one whose sizes vary and have no huge outliers.
  for (std::uint64_t seed = 0;; ++seed) {
    Random random(seed);
    Mix mix(random);
    std::array<Bytes, 200> sizes{};
    for (Bytes& size : sizes) size = mix.sizes.draw(random);
    std::ranges::sort(sizes);
    if (sizes.front() < 64 || sizes.back() > 1 << 16 || sizes.back() < 100 * sizes.front()) continue;
    mix.gemm = 30;
    mix.collective = mix.tuple = mix.mutation = mix.returned = 5;
    mix.extra_output = mix.side_input = 15;
    mix.fresh_input = mix.freeable = 60;
    mix.chained_through_wait = mix.prompt_wait = mix.timed = 100;
    mix.synchronous = mix.in_place = mix.other_group = mix.stray_kind = mix.bare_wait = mix.missing_edge = 0;
    mix.origins = false;
    return mix;
  }
}

// One to three of the last `reach` values.
Values some_of(const Values& values, std::size_t reach, Random& random) {
  Values chosen(random.between(1, 3));
  for (Value& value : chosen) value = values[values.size() - 1 - random.below(std::min(reach, values.size()))];
  return chosen;
}

void training(Emitter& emitter) {
  Values saved = {emitter.input()};
  Values weights;
  for (std::size_t depth = 1 + emitter.room() / 4; depth > 0; --depth) {
    weights.push_back(emitter.input(false));
    saved.push_back(emitter.operation({saved.back(), weights.back()}));
  }
  Value gradient = emitter.compute({saved.back()});
  for (std::size_t layer = weights.size(); layer-- > 0;) {
    emitter.keep(emitter.operation({gradient, saved[layer]}));
    gradient = emitter.gemm({gradient, weights[layer]});
  }
  while (emitter.room() > 0) gradient = emitter.operation({gradient});
}

void deep(Emitter& emitter) {
  Random& random = emitter.random();
  for (Values made = {emitter.input()}; emitter.room() > 0;) {
    const std::size_t reach = random.percent(70) ? 6 : made.size();
    made.push_back(emitter.operation(some_of(made, reach, random)));
  }
}

void wide(Emitter& emitter) {
  const std::size_t width = emitter.room() / 10 + 1;
  Values previous(width);
  for (Value& input : previous) input = emitter.input();
  while (emitter.room() > 0) {
    Values layer;
    for (const std::size_t end = emitter.room() - std::min(width, emitter.room()); emitter.room() > end;) {
      layer.push_back(emitter.operation(some_of(previous, previous.size(), emitter.random())));
    }
    previous = std::move(layer);
  }
}

void fan(Emitter& emitter) {
  const Value hub = emitter.compute({emitter.input()});
  Values blades;
  while (emitter.room() > 1) blades.push_back(emitter.compute({hub}));
  emitter.compute(blades);
}

}  // namespace

Graph shaped_graph(std::string_view shape, std::size_t nodes, std::uint64_t seed) {
  constexpr std::array kEmitters = {training, deep, wide, fan};
  const auto* found = std::ranges::find(kShapes, shape);
  if (found == kShapes.end()) throw InputError(text("no shape is named {}", quoted(shape)));
  static const Mix mix = steady_mix();
  Random random(seed);
  Emitter emitter(nodes, mix, random);
  kEmitters[found - kShapes.begin()](emitter);
  return std::move(emitter).finish().build();
}

}  // namespace peakfuzz::schedule
