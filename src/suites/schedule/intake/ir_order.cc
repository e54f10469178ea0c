// The edges that a dump's own order breaks. A dump shows the order that the passes chose, which need not be valid.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "src/base/text.h"
#include "src/suites/schedule/intake/ir_dump.h"
#include "src/suites/schedule/oracle/edges.h"

namespace peakfuzz::schedule::intake {
namespace {

using oracle::EdgeKind;

// For each node, its dependencies on other nodes, each with the step of that node.
using Needs = std::vector<std::vector<std::pair<const IrDump::Dependency*, std::size_t>>>;

Needs needs_of(const IrDump& dump) {
  std::map<std::string_view, std::size_t> made_in;
  for (std::size_t step = 0; step < dump.nodes.size(); ++step) {
    for (const IrDump::Output& output : dump.nodes[step].outputs) made_in.emplace(output.name, step);
  }
  Needs needs(dump.nodes.size());
  for (std::size_t step = 0; step < dump.nodes.size(); ++step) {
    for (const IrDump::Dependency& dependency : dump.nodes[step].dependencies) {
      const auto found = made_in.find(dependency.name);
      if (!dependency.met && found != made_in.end() && found->second != step)
        needs[step].emplace_back(&dependency, found->second);
    }
  }
  return needs;
}

// The steps of the dump, in the order that always runs the earliest node whose needs are met.
std::vector<std::size_t> valid_order(const IrDump& dump) {
  const Needs needs = needs_of(dump);
  std::vector<std::vector<std::size_t>> needed_by(needs.size());
  std::vector<std::size_t> unmet(needs.size());
  std::set<std::size_t> ready;
  for (std::size_t step = 0; step < needs.size(); ++step) {
    for (const auto& [dependency, needed] : needs[step]) needed_by[needed].push_back(step);
    unmet[step] = needs[step].size();
    if (unmet[step] == 0) ready.insert(step);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const std::size_t next : needed_by[order.back()]) {
      if (--unmet[next] == 0) ready.insert(next);
    }
  }
  for (std::size_t step = 0; step < needs.size(); ++step) {
    for (const auto& [dependency, needed] : needs[step]) {
      if (unmet[needed] == 0) continue;
      Passage{.source = dump.source}.fail(dependency->line,
                                          text("{} needs {}, which no order can make first: the edges form a cycle",
                                               dump.nodes[step].name, display(dependency->name)));
    }
  }
  return order;
}

IrDump in_order(IrDump dump, const std::vector<std::size_t>& order) {
  std::vector<IrDump::Node> nodes;
  nodes.reserve(order.size());
  for (const std::size_t step : order) nodes.push_back(std::move(dump.nodes[step]));
  dump.nodes = std::move(nodes);
  return dump;
}

// An edge, between steps of the dump.
struct Link {
  std::size_t earlier;
  std::size_t later;
  std::string through;
  EdgeKind kind;

  bool broken() const { return earlier > later; }
};

// Every edge with what it demands, as the oracle sees it. Empty if the dump's order breaks none.
std::vector<Link> links_if_any_is_broken(const IrDump& dump) {
  const std::vector<std::size_t> order = valid_order(dump);
  if (std::ranges::is_sorted(order)) return {};
  IrDump valid = in_order(dump, order);
  // A weak dependency that keeps its buffer alive is a read in a graph, but no value flows along it.
  for (IrDump::Node& node : valid.nodes) {
    for (IrDump::Dependency& dependency : node.dependencies) dependency.fake = dependency.weak;
  }
  const Graph graph = graph_of(valid, "").graph;
  std::vector<Link> links;
  for (const oracle::Edge& edge : oracle::edges(graph))
    links.push_back({order[index_of(edge.earlier)], order[index_of(edge.later)], graph.name(edge.through), edge.kind});
  return links;
}

std::vector<BrokenEdge> described(const IrDump& dump, const std::vector<Link>& links) {
  std::vector<BrokenEdge> broken;
  std::set<std::pair<std::size_t, std::size_t>> seen;
  for (const Link& link : links) {
    if (!link.broken() || link.kind == EdgeKind::kWaitOrder || !seen.emplace(link.earlier, link.later).second) continue;
    const IrDump::Node& later = dump.nodes[link.later];
    const auto dependency = std::ranges::find(later.dependencies, link.through, &IrDump::Dependency::name);
    // A setting, which the dump does not show, may have let collectives change their order.
    const bool hazard = link.kind == EdgeKind::kCollectiveOrder;
    broken.push_back({.check = hazard                         ? "collective-order"
                               : link.kind == EdgeKind::kRead ? "dependency"
                                                              : "ordering",
                      .earlier = dump.nodes[link.earlier].name,
                      .later = later.name,
                      .through = link.through,
                      .line = dependency != later.dependencies.end() ? dependency->line : later.line,
                      .hazard = hazard});
  }
  std::ranges::stable_sort(broken, {}, &BrokenEdge::hazard);
  return broken;
}

// A collective may rise above the wait that it is chained to. It is then chained to that wait's collective instead, so
// that the dump's order stands and the collectives still keep theirs. Returns the collectives that had risen.
std::vector<std::string> rechain_risen_collectives(IrDump& dump, const std::vector<Link>& links) {
  std::vector<std::string> risen;
  std::set<std::pair<std::size_t, std::string_view>> passed;
  for (const Link& link : links) {
    IrDump::Node& later = dump.nodes[link.later];
    if (link.kind == EdgeKind::kWaitOrder && link.broken()) {
      std::erase_if(later.dependencies, [&](const IrDump::Dependency& other) { return other.name == link.through; });
      passed.emplace(link.later, link.through);
      if (risen.empty() || risen.back() != later.name) risen.push_back(later.name);
    } else if (link.kind == EdgeKind::kCollectiveOrder && passed.contains({link.later, link.through})) {
      const std::string& name = dump.nodes[link.earlier].outputs.front().name;
      if (!std::ranges::contains(later.dependencies, name, &IrDump::Dependency::name))
        later.dependencies.push_back({.name = name, .line = later.line, .weak = true, .fake = true});
    }
  }
  return risen;
}

}  // namespace

std::vector<BrokenEdge> broken_edges(const IrDump& dump) { return described(dump, links_if_any_is_broken(dump)); }

Imported graph_with_every_edge(IrDump dump, const std::string& name) {
  const std::vector<Link> links = links_if_any_is_broken(dump);
  if (links.empty()) return graph_of(dump, name);
  std::vector<BrokenEdge> broken = described(dump, links);
  if (const std::vector<std::string> risen = rechain_risen_collectives(dump, links); !risen.empty()) {
    dump.notes.push_back(
        text("In this order {} had risen above a wait, as the passes may, so the edge from it now comes from its "
             "collective.",
             some_of(risen)));
  }
  if (!broken.empty())
    dump.notes.emplace_back("The order in the dump breaks an edge, so the graph has the nearest order that keeps it.");
  const std::vector<std::size_t> order = valid_order(dump);
  Imported imported = graph_of(in_order(std::move(dump), order), name);
  imported.broken = std::move(broken);
  return imported;
}

}  // namespace peakfuzz::schedule::intake
