// Lets a test spell out a graph in a few lines.
#pragma once

#include <string>
#include <string_view>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz::schedule {

// One line for each input, node, or list of the graph's outputs:
//
//   input x:64          a freeable input; `weight w:8` is one that is not
//   C collective@900 x ~a -> c:512
//                       node C, its kind and running time (both optional), a read, an `after` edge, and its outputs
//   W wait c x -> w=c   an output that mutates c; `t:tuple` is a tuple, and `m:8<t` a member of it
//   return w
Graph sketch(std::string_view lines);

// "A B C".
std::string names(const Graph& graph, const Order& order);
Order order_of(const Graph& graph, std::string_view names);

}  // namespace peakfuzz::schedule
