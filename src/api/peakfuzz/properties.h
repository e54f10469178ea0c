// Graphs for RapidCheck, and the property that a scheduler passes every check. docs/passes.md is the manual.
#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include "peakfuzz/scheduler.h"

namespace peakfuzz::api {

// A counterexample is printed as its file, which Graph::parse() and the `peakfuzz` command take.
inline void showValue(const Graph& graph, std::ostream& out) { out << graph.json(); }

// They grow with RapidCheck's size, and shrink to valid graphs.
inline rc::Gen<Graph> graphs(std::size_t most_nodes = 40) {
  return [most_nodes](rc::Random source, int size) {
    const std::size_t nodes = most_nodes * std::min(size + 10, rc::kNominalSize) / rc::kNominalSize;
    const auto smaller = [](const Graph& graph) {
      return rc::seq::mapMaybe(rc::seq::fromContainer(graph.shrinks()), [](const auto& shrink) {
        const std::optional<Graph> result = shrink();
        return result ? rc::Maybe<Graph>(*result) : rc::Maybe<Graph>();
      });
    };
    return rc::shrinkable::shrinkRecur(Graph::random(source.next(), std::max<std::size_t>(nodes, 1)), smaller);
  };
}

// For rc::check() and rc::prop(). Under RC_GTEST_PROP, call it with the graph.
inline auto passes_every_check(Scheduler scheduler) {
  return [scheduler = std::move(scheduler)](const Graph& graph) {
    if (const std::string fault = find_fault(scheduler, graph); !fault.empty()) RC_FAIL(fault);
  };
}

}  // namespace peakfuzz::api

template <>
struct rc::Arbitrary<peakfuzz::api::Graph> {
  static Gen<peakfuzz::api::Graph> arbitrary() { return peakfuzz::api::graphs(); }
};
