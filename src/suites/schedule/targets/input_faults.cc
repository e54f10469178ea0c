// Planted faults in which a pass gets a wrong picture of the graph, or of its settings.
#include <array>

#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/targets/faults.h"

namespace peakfuzz::schedule {
namespace {

void drop_mutation_reads(const Graph& graph, Draft& seen) {
  for (Draft::Node& node : seen.nodes)
    std::erase_if(node.reads, [&](BufferId b) { return graph[b].mutates != kNoBuffer; });
}

void keep_two_reads(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Node& node : seen.nodes) {
    if (node.reads.size() > 2) node.reads.resize(2);
  }
}

void drop_after_edges(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Node& node : seen.nodes) node.after.clear();
}

void drop_after_edges_of_compute(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Node& node : seen.nodes) {
    if (!is_collective(node.kind)) node.after.clear();
  }
}

void drop_collective_chain(const Graph& graph, Draft& seen) {
  for (Draft::Node& node : seen.nodes) {
    if (!is_collective(node.kind)) continue;
    std::erase_if(node.after,
                  [&](BufferId b) { return !graph[b].is_input() && is_communication(graph[graph[b].producer].kind); });
  }
}

void chain_within_groups(const Graph& graph, Draft& seen) {
  drop_collective_chain(graph, seen);
  for (auto later = seen.nodes.begin(); later != seen.nodes.end(); ++later) {
    for (auto earlier = seen.nodes.begin(); earlier != later; ++earlier) {
      const bool same_group =
          is_collective(earlier->kind) && is_collective(later->kind) && earlier->group == later->group;
      if (same_group && !earlier->outputs.empty()) later->after.push_back(earlier->outputs.front());
    }
  }
}

// Such nodes become plain compute, with no `after` edge from or to them.
template <Effect... Hidden>
void overlook(const Graph& graph, Draft& seen) {
  const auto is_hidden = [](Effect effect) { return ((effect == Hidden) || ...); };
  for (Draft::Node& node : seen.nodes) {
    std::erase_if(node.after, [&](BufferId b) {
      return is_hidden(node.effect) || (!graph[b].is_input() && is_hidden(graph[graph[b].producer].effect));
    });
    if (is_hidden(node.effect)) node.effect = Effect::kNone;
  }
}

void free_outputs(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Buffer& buffer : seen.buffers) buffer.returned = false;
}

void read_after_edges(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Node& node : seen.nodes) node.reads.insert(node.reads.end(), node.after.begin(), node.after.end());
}

void allocate_members_late(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Buffer& buffer : seen.buffers) buffer.member_of = kNoBuffer;
}

void forget_mutations(const Graph& /*graph*/, Draft& seen) {
  for (Draft::Buffer& buffer : seen.buffers) buffer.mutates = kNoBuffer;
}

void always_unsafe(Settings& seen) { seen.set(Setting::kRaiseUnsafe, 1); }

void double_budget(Settings& seen) { seen.set(Setting::kRaiseBudget, 2 * seen[Setting::kRaiseBudget]); }

void borrow_budget(Settings& seen) { seen.set(Setting::kSinkBudget, seen[Setting::kRaiseBudget]); }

void fix_threshold(Settings& seen) { seen.set(Setting::kSizeThreshold, 4096); }

constexpr std::array<PlantedFault<Injection>, 20> kFaults = {{
    {"mutation-reads-ignored", "dfs", "dependency", "does not wait for an in-place write", {drop_mutation_reads}},
    {"third-read-ignored", "raise_comms", "dependency", "sees only two reads of each node", {keep_two_reads}},
    {"raise-ignores-after", kRaiseMethod, "ordering", "ignores `after` edges", {drop_after_edges}},
    {"sink-ignores-after", kSinkMethod, "ordering", "ignores `after` edges", {drop_after_edges}},
    {"lpmf-ignores-guards",
     "lpmf",
     "ordering",
     "honours `after` edges on collectives only",
     {drop_after_edges_of_compute}},
    {"in-place-collective-unguarded",
     kRaiseMethod,
     "ordering",
     "takes a guard between collectives for mere order",
     {drop_collective_chain}},
    {"collective-chain-ignored",
     "bfs",
     "collective-order",
     "ignores edges between collectives",
     {drop_collective_chain}},
    {"ranks-order-by-size",
     "lpmf",
     "rank-divergence",
     "orders collectives by each rank's own sizes",
     {drop_collective_chain}},
    {"groups-chained-apart",
     "dfs",
     "rank-divergence",
     "chains the collectives of each process group apart",
     {chain_within_groups}},
    {"sends-look-like-compute",
     "simple_overlap",
     "ordering",
     "lifts collectives above sends and receives",
     {overlook<Effect::kSend, Effect::kReceive>}},
    {"conditionals-look-like-compute",
     "reorder_for_peak_memory",
     "ordering",
     "overlooks the collectives inside a conditional",
     {overlook<Effect::kConditional>}},
    {"draws-look-like-compute", "dfs", "ordering", "takes random draws for pure", {overlook<Effect::kRandom>}},
    {"outputs-freed", kEstimateMethod, "estimate", "frees what the graph returns", {free_outputs}},
    {"after-keeps-alive",
     kEstimateMethod,
     "estimate",
     "lets an `after` edge keep its buffer alive",
     {read_after_edges}},
    {"members-allocate", kEstimateMethod, "estimate", "allocates members one by one", {allocate_members_late}},
    {"mutation-ends-life",
     kEstimateMethod,
     "estimate",
     "frees storage that lives under a new name",
     {forget_mutations}},
    {"raise-always-unsafe",
     kRaiseMethod,
     "collective-order",
     "passes collectives whatever the setting says",
     {.edit_settings = always_unsafe}},
    {"budget-doubled", kRaiseMethod, "budget", "spends its budget twice", {.edit_settings = double_budget}},
    {"wrong-budget", kSinkMethod, "budget", "reads the raising pass's budget", {.edit_settings = borrow_budget}},
    {"absolute-threshold", "lpmf", "metamorphic", "has a size threshold built in", {.edit_settings = fix_threshold}},
}};

}  // namespace

std::span<const PlantedFault<Injection>> input_faults() { return kFaults; }

}  // namespace peakfuzz::schedule
