// Each rewrite removes one feature from a case, and keeps its memory timeline the same, or nearly so.
#include <algorithm>
#include <array>
#include <utility>

#include "src/suites/schedule/case.h"
#include "src/suites/schedule/checks/move_replay.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/reductions.h"

namespace peakfuzz::schedule {
namespace {

void prepend(Draft& draft, std::vector<BufferId> outputs) {
  draft.nodes.insert(draft.nodes.begin(), Draft::Node{{}, {}, {}, std::move(outputs)});
}

void append_reader(Draft& draft, std::vector<BufferId> reads) {
  draft.nodes.push_back({{}, std::move(reads), {}, {draft.add_buffer(0)}});
}

// Adds a node in front, because a minimal case tends to involve the first step whether or not the fault needs that.
bool pad_front(Draft& draft) {
  const BufferId token = draft.add_buffer(0);
  for (Draft::Node& node : draft.nodes) node.reads.push_back(token);
  prepend(draft, {token});
  draft.nodes.front().kind = Kind::kCollective;  // As a collective, it is never grouped with a moving node.
  return true;
}

bool produce_inputs(Draft& draft) {
  const auto freeable = [&](BufferId input) { return draft.buffers[input].freeable; };
  for (const BufferId input : draft.inputs) {
    if (freeable(input)) prepend(draft, {input});
  }
  return std::erase_if(draft.inputs, freeable) != 0;
}

bool read_graph_outputs(Draft& draft) {
  std::vector<BufferId> returned;
  for (const BufferId id : draft.buffers.ids()) {
    if (std::exchange(draft.buffers[id].returned, false)) returned.push_back(id);
  }
  if (returned.empty()) return false;
  append_reader(draft, std::move(returned));
  return true;
}

bool read_storage_directly(Draft& draft) {
  for (Draft::Node& node : draft.nodes) {
    for (std::size_t i = 0; i < node.reads.size(); ++i) {
      const BufferId storage = draft.buffers[node.reads[i]].mutates;
      if (storage != kNoBuffer && !draft.buffers[storage].is_input()) node.reads.push_back(storage);
    }
  }
  bool found = false;
  for (Draft::Buffer& buffer : draft.buffers) found = std::exchange(buffer.mutates, kNoBuffer) != kNoBuffer || found;
  return found;
}

bool split_outputs(Draft& draft) {
  std::vector<Draft::Node> nodes;
  for (const Draft::Node& node : draft.nodes) {
    for (std::size_t i = 0; i + 1 < node.outputs.size(); ++i) nodes.push_back({{}, {}, {}, {node.outputs[i]}});
    nodes.push_back(node);
    if (!node.outputs.empty()) nodes.back().outputs = {node.outputs.back()};
  }
  const bool found = nodes.size() > draft.nodes.size();
  draft.nodes = std::move(nodes);
  return found;
}

template <bool (*Edit)(Draft&)>
CasePtr rewrite(const Case& whole) {
  const ScheduleCase& original = ScheduleCase::of(whole);
  Draft draft(original.graph);
  return Edit(draft) ? make_case(draft.build(), original.settings) : nullptr;
}

// A case often has a wide budget only so that a move is allowed. A large buffer at the very end allows it too, by
// raising the starting peak, so this puts one in the setting's place.
CasePtr replace_budget_by_buffer(const Case& whole) {
  const ScheduleCase& original = ScheduleCase::of(whole);
  Settings settings = original.settings;
  settings.unset(Setting::kRaiseBudget);
  settings.unset(Setting::kSinkBudget);
  if (settings == original.settings) return nullptr;
  Draft draft(original.graph);
  Bytes total = 0;
  for (const BufferId id : original.graph.buffers()) total += original.graph[id].extent();
  append_reader(draft, {});
  draft.buffers.back().size = total;
  return make_case(draft.build(), settings);
}

constexpr std::array<Rewrite, 6> kRewrites = {replace_budget_by_buffer,       rewrite<pad_front>,
                                              rewrite<produce_inputs>,        rewrite<read_graph_outputs>,
                                              rewrite<read_storage_directly>, rewrite<split_outputs>};

}  // namespace

std::span<const Rewrite> generalizations() { return kRewrites; }

// Stale state and wrong sizes can make a figure too high or too low, in any later move. So for those, the direction and
// the features of the move are dropped.
Cause canonical_cause(Cause minimized) {
  std::vector<std::string>& conditions = minimized.conditions;
  const auto needs = [&](std::string_view condition) { return std::ranges::contains(conditions, condition); };
  if (needs(kLastUserChangedEarlier)) std::erase(conditions, kMovedBefore);
  const bool stale = needs(kLastUserChangedEarlier) || needs(kMovedBefore);
  if (stale) std::erase_if(conditions, [](const std::string& c) { return c == kLargeGroup || c == kLastUserChanges; });
  // A fault that also needs some feature of the graph is more likely about that feature than about stale state.
  const bool wrong_sizes = needs(kAfterEdgeOnInput) || needs(kPartialRead);
  if (minimized.check != Check("crash") && ((stale && conditions.size() == 1) || wrong_sizes)) {
    minimized.drop_detail();
  }
  return minimized;
}

}  // namespace peakfuzz::schedule
