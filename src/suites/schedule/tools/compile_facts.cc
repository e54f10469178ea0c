#include "src/suites/schedule/tools/compile_facts.h"

#include <algorithm>
#include <map>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/pages/graph_data.h"

namespace peakfuzz::schedule {
namespace {

std::optional<Order> order_named(const Graph& graph, const std::vector<std::string>& names) {
  std::map<std::string, NodeId> ids;
  for (const NodeId node : graph.nodes()) ids.emplace(graph.name(node), node);
  Order order;
  for (const std::string& name : names) order.push_back(ids.contains(name) ? ids[name] : kNoNode);
  return can_run(graph, order) ? std::optional(order) : std::nullopt;
}

std::string text_at(const Json& origin, const char* key) {
  const Json* value = origin.find(key);
  return value != nullptr && value->as<std::string>() != nullptr ? *value->as<std::string>() : "";
}

std::string module_of(const Json& origin) {
  const std::string module = text_at(origin, "module");
  return module.empty() ? file_name(text_at(origin, "source")) : module;
}

// When each buffer that holds bytes is alive.
class Lifetimes {
 public:
  Lifetimes(const Graph& graph, const Order& order) : graph_(graph) {
    IdVector<NodeId, std::size_t> step_of(order.size());
    for (std::size_t step = 0; step < order.size(); ++step) step_of[order[step]] = step;
    oracle::Memory memory(graph);
    for (const Step& step : memory.timeline(order)) live_.push_back(step.after_alloc);
    const IdVector<BufferId, NodeId> last_users = memory.last_users(order);
    for (const BufferId id : graph.buffers()) {
      const Buffer& buffer = graph[id];
      if (buffer.size == 0 || (buffer.is_input() && last_users[id] == kNoNode)) continue;
      lives_[graph.name(id)] = {id, buffer.is_input() ? 0 : step_of[buffer.producer],
                                last_users[id] == kNoNode ? order.size() - 1 : step_of[last_users[id]]};
    }
  }

  // Storage that is kept for a later buffer stays allocated, and a kernel that works in place needs none.
  Bytes peak_with(const std::map<std::string, std::string>& reuses) const {
    std::vector<Bytes> live = live_;
    for (const auto& [taker, giver] : reuses) {
      if (!lives_.contains(taker) || !lives_.contains(giver)) continue;
      const Life& old = lives_.at(giver);
      const std::size_t taken = lives_.at(taker).first;
      if (taken == old.last) live[taken] -= graph_[old.id].size;
      for (std::size_t step = old.last + 1; step < taken; ++step) live[step] += graph_[old.id].size;
    }
    return std::ranges::max(live);
  }

  std::vector<NamedBytes> at_the_peak() const {
    const auto peak = static_cast<std::size_t>(std::ranges::max_element(live_) - live_.begin());
    std::map<std::string, Bytes> by_module;
    for (const auto& [name, life] : lives_) {
      if (life.first > peak || life.last < peak) continue;
      const Buffer& buffer = graph_[life.id];
      const bool has_origin = !buffer.is_input() && !graph_.labels().origins.empty();
      const std::string module = has_origin ? module_of(graph_.labels().origins[buffer.producer]) : "";
      by_module[buffer.is_input() ? "(saved for backward)" : module.empty() ? "(no module)" : module] += buffer.size;
    }
    std::vector<NamedBytes> alive;
    alive.reserve(by_module.size());
    for (const auto& [module, bytes] : by_module) alive.push_back({module, bytes});
    std::ranges::stable_sort(alive, std::greater(), &NamedBytes::bytes);
    return alive;
  }

 private:
  struct Life {
    BufferId id;
    std::size_t first;
    std::size_t last;
  };

  const Graph& graph_;
  std::vector<Bytes> live_;
  std::map<std::string, Life> lives_;
};

void add_estimates(const intake::Compile& compile, CompileFacts& facts) {
  const Graph unfused = read_graph(text("{}/{}", compile.folder, intake::kUnfusedFile)).graph;
  const Graph fused = read_graph(compile.graph_path()).graph;
  if (fused.node_count() == 0) return;
  Order order = starting_order(fused);
  oracle::Memory memory(fused);
  facts.estimates = {{"lowering", oracle::Memory(unfused).peak(starting_order(unfused))},
                     {"fusion", memory.peak(order)}};
  for (const auto& [stage, nodes] : compile.orders) {
    if (const std::optional<Order> chosen = order_named(fused, nodes))
      facts.estimates.push_back({stage, memory.peak(order = *chosen)});
  }
  const Lifetimes lifetimes(fused, order);
  if (compile.reuses) facts.estimates.push_back({"memory_plan_reuse", lifetimes.peak_with(*compile.reuses)});
  facts.alive = lifetimes.at_the_peak();
  // A rise that a later stage takes back costs nothing.
  Bytes lowest_since = facts.estimates.back().bytes;
  for (std::size_t i = facts.estimates.size() - 1; i > 0; --i) {
    lowest_since = std::min(lowest_since, facts.estimates[i].bytes);
    const Bytes rise = lowest_since - facts.estimates[i - 1].bytes;
    if (rise > (facts.largest_rise ? facts.largest_rise->bytes : 0))
      facts.largest_rise.emplace(facts.estimates[i].name, rise);
  }
}

}  // namespace

CompileFacts facts_of(const intake::Compile& compile) {
  CompileFacts facts = {compile.folder, compile.rank, compile.frame, compile.recompile,
                        compile.phase + (compile.is_subgraph ? " subgraph" : "")};
  if (compile.finished) add_estimates(compile, facts);
  for (const intake::Compile::Collective& call : compile.collectives) {
    CollectiveFacts& added = facts.collectives.emplace_back(call.op, call.group, module_of(call.origin));
    if (call.bytes) added.bytes = *call.bytes;
    if (call.awaited_at) added.nodes_between = std::max<std::int64_t>(*call.awaited_at - call.step - 1, 0);
  }
  return facts;
}

}  // namespace peakfuzz::schedule
