#include "src/suites/schedule/guidance.h"

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/engine/features.h"
#include "src/suites/schedule/checks/move_replay.h"

namespace peakfuzz::schedule {
namespace {

// 0 on the limit, and one more for each factor of four away from it, on either side.
std::int64_t nearness(Bytes figure, Bytes limit) {
  if (figure == limit) return 0;
  const double gap =
      (static_cast<double>(figure) - static_cast<double>(limit)) / std::max(1.0, static_cast<double>(limit));
  const int distance =
      std::min(3, std::bit_width(static_cast<std::uint32_t>(std::min(std::abs(gap), 1.0) * 64)) / 2) + 1;
  return gap < 0 ? -distance : distance;
}

class FeatureCollector {
 public:
  FeatureCollector(const Run& run, std::vector<std::uint32_t>& features)
      : run_(run),
        features_(features),
        method_(stable_hash(run.request.method)),
        aim_(method_tag(run.request.method)),
        handovers_(run.graph().buffer_count()) {}

  using Parts = std::initializer_list<std::int64_t>;

  void add(Parts parts) { features_.push_back(make_feature(aim_, hash_of(parts))); }
  void warn(Parts parts) { features_.push_back(make_warning(aim_, hash_of(parts))); }

  // Fusing never lowers memory, so a kernel that leaves no room is close to passing the budget.
  void add_result(Bytes peak) {
    const auto kernels = static_cast<std::int64_t>(std::min<std::size_t>(run_.answer.fused.size(), 3));
    const Bytes start = oracle::highest(run_.truth.start);
    const Parts parts = {7, nearness(peak, allowed()), kernels, peak > start ? 1 : 0};
    kernels > 0 && peak >= start ? warn(parts) : add(parts);
  }

  void add_moves() {
    oracle::Memory& memory = run_.truth.memory;
    const Bytes limit = allowed();
    auto users = memory.last_users(starting_order(run_.graph()));
    std::int64_t streak = 0;
    Order previous_group;
    // Each move costs a walk over the graph, and on a large one the early moves have features enough.
    constexpr std::size_t kMostSteps = 1 << 22;
    for (MoveReplay replay(run_.truth, run_.answer);
         replay.next() && replay.number() * run_.graph().node_count() <= kMostSteps;) {
      const auto& window = replay.window();
      if (!window) continue;
      const auto in_window = [&](const Order& order) {
        return std::span(order).subspan(window->first, window->size());
      };
      if (!std::ranges::is_permutation(in_window(replay.after()), in_window(replay.before()))) return;
      const Order group = replay.group();
      streak = !previous_group.empty() && std::ranges::contains(group, previous_group.front()) ? streak + 1 : 0;
      previous_group = group;
      const auto next_users = memory.last_users(replay.after());
      std::int64_t changed = 0;
      std::int64_t changed_before = 0;
      for (const BufferId id : users.ids()) {
        if (users[id] == next_users[id]) continue;
        ++changed;
        changed_before = std::max(changed_before, handovers_[id]);
        handovers_[id] += replay.move().taken ? 1 : 0;
      }
      if (replay.move().taken) users = next_users;
      const Bytes peak =
          oracle::highest(std::span(memory.timeline(replay.after())).subspan(window->first, window->size()));
      const auto size = static_cast<std::int64_t>(std::min<std::size_t>(group.size(), 6));
      const std::int64_t at_front = window->first != 0 ? 0 : memory.live_inputs() > 0 ? 2 : 1;
      const NodeId candidate = replay.candidate();
      const std::int64_t kind = candidate == kNoNode ? -1 : static_cast<std::int64_t>(run_.graph()[candidate].kind);
      add({1, nearness(peak, limit), at_front, std::min<std::int64_t>(streak, 1), std::min<std::int64_t>(changed, 1)});
      add({2, size, std::min<std::int64_t>(changed, 5), std::min<std::int64_t>(changed_before, 1)});
      add({3, std::min<std::int64_t>(changed_before, 5), std::min<std::int64_t>(changed, 2)});
      add({4, kind, std::min<std::int64_t>(size, 3), std::min<std::int64_t>(changed, 2), replay.move().taken ? 1 : 0});
      if (const std::optional<Bytes> predicted = replay.move().predicted; predicted && *predicted != peak) {
        warn({6, nearness(peak, limit), *predicted < peak ? 1 : 0, at_front == 2 ? 1 : 0});
      }
      add({5, std::min<std::int64_t>(streak, 6), std::min<std::int64_t>(size, 2)});
    }
  }

 private:
  Bytes allowed() const {
    return oracle::allowance(oracle::highest(run_.truth.start), run_.promises.budget.value_or(0));
  }

  std::uint64_t hash_of(Parts parts) const {
    std::uint64_t hash = method_;
    for (const std::int64_t part : parts) hash = scramble(hash + static_cast<std::uint64_t>(part) + 1);
    return hash;
  }

  const Run& run_;
  std::vector<std::uint32_t>& features_;
  std::uint64_t method_;
  MethodTag aim_;
  IdVector<BufferId, std::int64_t> handovers_;
};

}  // namespace

void add_features(const Run& run, std::vector<std::uint32_t>& features) {
  FeatureCollector collector(run, features);
  for (const std::uint32_t branch : run.answer.covered) collector.add({0, branch});
  if (run.peak) collector.add_result(*run.peak);
  if (run.answer.moves.size() != 0 && run.failed("permutation") == nullptr) collector.add_moves();
}

}  // namespace peakfuzz::schedule
