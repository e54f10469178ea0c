#include "src/suites/schedule/intake/recorded_orders.h"

#include <algorithm>
#include <map>
#include <utility>

#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/hangs.h"
#include "src/suites/schedule/oracle/edges.h"

namespace peakfuzz::schedule::intake {
namespace {

using oracle::EdgeKind;

// A fused node's name joins those of its parts, as in op3_op4. In a subgraph, each part has a prefix.
std::vector<std::string> parts_of(const std::string& node) {
  std::vector<std::string> words = split(node, '_');
  std::erase_if(words, [](const std::string& word) { return !word.starts_with("op"); });
  return words.empty() ? std::vector{node} : words;
}

class Steps {
 public:
  explicit Steps(const std::vector<std::string>& nodes) : nodes_(nodes) {
    for (std::size_t step = 0; step < nodes.size(); ++step) {
      for (std::string& part : parts_of(nodes[step])) step_of_.emplace(std::move(part), step);
    }
  }

  // A node that was dropped breaks nothing.
  bool breaks(const std::string& earlier, const std::string& later) const {
    const auto first = step_of_.find(parts_of(earlier).front());
    const auto second = step_of_.find(parts_of(later).front());
    return first != step_of_.end() && second != step_of_.end() && first->second > second->second;
  }

  std::string holder_of(const std::string& node) const {
    const auto found = step_of_.find(parts_of(node).front());
    return found == step_of_.end() ? node : nodes_[found->second];
  }

 private:
  std::vector<std::string> nodes_;
  std::map<std::string, std::size_t> step_of_;
};

struct Words {
  const char* check;
  const char* symptom;
  const char* why;
  bool hazard = false;
};

constexpr Words kUnguarded = {"ordering", "a read and a write of one storage change order",
                              "one writes storage that the other reads through a view, and no edge joins them"};

Words words_for(const Graph& graph, const oracle::Edge& edge) {
  const Node& earlier = graph[edge.earlier];
  const Node& later = graph[edge.later];
  if (edge.kind == EdgeKind::kRead && !graph.is_weak(edge.later, edge.through))
    return {"dependency", "a node runs before its producer", "it reads that node's output"};
  // A setting may allow it, and ranks that agree on the new order don't hang.
  if (edge.kind == EdgeKind::kCollectiveOrder)
    return {"collective-order", "collectives change order", "ranks that disagree on their order hang", true};
  if (earlier.effect == Effect::kRandom && later.effect == Effect::kRandom)
    return {"ordering", "random draws change order", "both draw random numbers, so each now gets the other's"};
  const auto talks = [](const Node& node) { return communicates(node.effect) || is_collective(node.kind); };
  if (!talks(earlier) || !talks(later) || (earlier.effect == Effect::kNone && later.effect == Effect::kNone))
    return {"ordering", "a value guard is broken", "an edge guards a value between them"};
  if (earlier.effect == Effect::kConditional || later.effect == Effect::kConditional) {
    return {"ordering", kConditionalMoved,
            "one is a conditional with collectives inside, and ranks that disagree on their order hang", true};
  }
  return {"ordering", kSendMoved, "a peer relies on this order, so the job can hang"};
}

bool breaks_an_edge(const Graph& graph, const Steps& steps) {
  return std::ranges::any_of(oracle::edges(graph), [&](const oracle::Edge& edge) {
    return edge.kind != EdgeKind::kWaitOrder && steps.breaks(graph.name(edge.earlier), graph.name(edge.later));
  });
}

class OrderJudge {
 public:
  explicit OrderJudge(const Compile& compile)
      : compile_(compile),
        unfused_(read_graph(text("{}/{}", compile.folder, kUnfusedFile)).graph),
        fused_(read_graph(compile.graph_path()).graph) {
    std::vector<std::string> names;
    for (const NodeId node : fused_.nodes()) names.push_back(fused_.name(node));
    stages_.emplace_back("fusion", Steps(names));
    for (const auto& [stage, nodes] : compile.orders) stages_.emplace_back(stage, Steps(nodes));
  }

  std::vector<OrderFault> run() && {
    for (const oracle::Edge& edge : oracle::edges(unfused_)) {
      if (edge.kind != EdgeKind::kWaitOrder)
        judge(unfused_.name(edge.earlier), unfused_.name(edge.later), words_for(unfused_, edge), "fusion");
    }
    // A pass that breaks an edge may break these with it.
    if (compile_.storage_orders && std::ranges::all_of(faults_, &OrderFault::hazard)) {
      for (const Compile::StorageOrder& order : *compile_.storage_orders)
        judge(order.earlier, order.later, kUnguarded, "compute_dependencies");
    }
    return std::move(faults_);
  }

 private:
  // A stage whose order keeps every edge that it was given is innocent, and then `lost_by` is at fault.
  void judge(const std::string& earlier, const std::string& later, const Words& words, const char* lost_by) {
    auto stage = stages_.end();
    while (stage != stages_.begin() && std::prev(stage)->second.breaks(earlier, later)) --stage;
    if (stage == stages_.end() || std::ranges::contains(faults_, words.symptom, &OrderFault::symptom)) return;
    const Steps& fused = stages_.front().second;
    faults_.push_back({.stage = breaks_an_edge(fused_, stage->second) ? stage->first : lost_by,
                       .check = words.check,
                       .symptom = words.symptom,
                       .headline = text("{} runs before {}, though {}.", display(later), display(earlier), words.why),
                       .details = text("The order changes in {}, in {}.\n{}", display(stage->first),
                                       display(compile_.folder), table({origin_of(earlier), origin_of(later)})),
                       .earlier = fused.holder_of(earlier),
                       .later = fused.holder_of(later),
                       .hazard = words.hazard});
  }

  std::vector<std::string> origin_of(const std::string& name) const {
    for (const NodeId node : unfused_.nodes()) {
      if (unfused_.name(node) == name) return {display(name), unfused_.origin(node)};
    }
    return {display(name), ""};
  }

  const Compile& compile_;
  Graph unfused_;
  Graph fused_;
  std::vector<std::pair<std::string, Steps>> stages_;
  std::vector<OrderFault> faults_;
};

}  // namespace

std::vector<OrderFault> judge_recorded_order(const Compile& compile) { return OrderJudge(compile).run(); }

}  // namespace peakfuzz::schedule::intake
