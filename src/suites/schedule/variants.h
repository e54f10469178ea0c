// Graphs and orders that the judge derives from a case.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

// The changes that must leave a method's order as it is.
inline constexpr std::array<std::string_view, 3> kVariants = {"repeat", "rename", "scale"};

// Nodes keep their ids. None if the sizes are too large to scale.
std::optional<GraphFile> make_variant(std::string_view variant, const Graph& graph, const Settings& settings);

// The graph with each `after` edge that guards a value turned into a read. None if it has no such edge.
std::optional<Graph> guards_as_reads(const Graph& graph);

// A topological order far from the starting one, so that estimators are not only tried on the order that they planned.
Order contrary_order(const Graph& graph);

// The whole schedule, its ends, its halves and its middle.
std::vector<Window> sample_windows(std::size_t steps);

}  // namespace peakfuzz::schedule
