#include "src/suites/schedule/generate/mix.h"

#include <algorithm>

namespace peakfuzz::schedule {
namespace {

// Returns up to `most` in `on` percent of the draws, and otherwise 0.
unsigned strength(Random& random, unsigned on, unsigned most) {
  return random.percent(on) ? static_cast<unsigned>(random.between(1 + most / 8, most)) : 0;
}

Bytes power_of_two(Random& random, unsigned least, unsigned most) { return Bytes{1} << random.between(least, most); }

Bytes number(Random& random, std::uint64_t least, std::uint64_t most) {
  return static_cast<Bytes>(random.between(least, most));
}

}  // namespace

Sizes::Sizes(Random& random)
    : style_(static_cast<Style>(random.below(5))),
      zeros_(strength(random, 25, 30)),
      outliers_(strength(random, 25, 20)) {
  const std::uint64_t distinct = random.between(1, palette_.size());
  for (std::size_t i = 0; i < palette_.size(); ++i)
    palette_[i] = i < distinct ? power_of_two(random, 3, 12) : palette_[0];
}

Bytes Sizes::draw(Random& random) const {
  if (random.percent(zeros_)) return 0;
  if (random.percent(outliers_)) {
    const Bytes huge = power_of_two(random, 20, 56);
    return huge + number(random, 0, 2) - 1;
  }
  switch (style_) {
    case Style::kTies:
      return random.pick(palette_);
    case Style::kSmall:
      return number(random, 1, 8);
    case Style::kNearEqual: {
      const Bytes base = random.pick(palette_);
      return base + number(random, 0, 4) - 2;
    }
    case Style::kTensors: {
      const Bytes rows = power_of_two(random, 6, 14);
      return rows * number(random, 1, 3);
    }
    case Style::kWide:
      return number(random, 1, power_of_two(random, 1, 16));
  }
  return 1;
}

Mix::Mix(Random& random)
    : sizes(random),
      gemm(strength(random, 50, 50)),
      collective(strength(random, 85, 60)),
      synchronous(strength(random, 35, 60)),
      in_place(strength(random, 35, 70)),
      other_group(strength(random, 15, 60)),
      chained_through_wait(strength(random, 60, 100)),
      prompt_wait(random.one_of({10U, 30U, 60U, 100U})),
      tuple(strength(random, 30, 30)),
      mutation(strength(random, 40, 40)),
      extra_output(strength(random, 35, 50)),
      side_input(strength(random, 65, 85)),
      fresh_input(random.one_of({10U, 25U, 60U})),
      freeable(strength(random, 60, 100)),
      returned(strength(random, 50, 40)),
      timed(random.one_of({0U, 0U, 60U, 100U, 100U})),
      origins(random.percent(2)) {
  if (random.percent(50)) return;
  stray_kind = strength(random, 50, 80);
  bare_wait = strength(random, 50, 100);
  missing_edge = strength(random, 50, 100);
  edits = strength(random, 70, 10);
}

double random_runtime(Random& random) {
  const auto whole = static_cast<double>(random.skewed(1, 60));
  return random.percent(10) ? whole / 10 : whole;
}

Bytes random_part(Bytes whole, Random& random) {
  return random.percent(25) ? whole - 1 : std::max<Bytes>(whole >> random.between(1, 10), 1);
}

double random_value(Setting setting, const Graph& graph, Random& random) {
  switch (info(setting).type) {
    case SettingType::kFlag:
      return 1 - info(setting).default_value;
    case SettingType::kFactor:
      return random.one_of({0.0, 0.0, 0.05, 0.1, 0.25, 0.5, 1.0, 3.0});
    case SettingType::kLimit:
      return static_cast<double>(random.skewed(0, 4));
    case SettingType::kBytes: {
      const auto buffers = graph.buffers();
      const Bytes size = buffers.empty() ? 1 : graph[buffers[random.below(buffers.size())]].size;
      return static_cast<double>(std::clamp<Bytes>(size - number(random, 0, 1), 1, Bytes{1} << 40));
    }
  }
  return 0;
}

Settings random_settings(const Graph& graph, Random& random) {
  Settings settings;
  const unsigned chance = random.one_of({0U, 0U, 15U, 30U, 50U});
  for (const Setting setting : all_settings()) {
    // A limit is set less often, because most values of it switch its pass off.
    if (!random.percent(info(setting).type == SettingType::kLimit ? chance / 3 : chance)) continue;
    const double value = random_value(setting, graph, random);
    if (value != info(setting).default_value) settings.set(setting, value);
  }
  // Most of the iterative passes' logic is about running times, and needs both the times and the setting.
  const bool timed = graph.node_count() > 0 && graph[static_cast<NodeId>(graph.node_count() / 2)].runtime_ns > 0;
  if (timed && random.percent(40)) settings.set(Setting::kRaiseUsesRuntimes, 1).set(Setting::kSinkUsesRuntimes, 1);
  if (random.percent(15)) leave_no_slack(settings);
  return settings;
}

void leave_no_slack(Settings& settings) { settings.set(Setting::kRaiseBudget, 0).set(Setting::kSinkBudget, 0); }

}  // namespace peakfuzz::schedule
