#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule::intake {

// An edge that the order in a dump breaks. So it is a fault of the compile that wrote the dump.
struct BrokenEdge {
  std::string check;
  std::string earlier;  // The node that had to run first.
  std::string later;
  std::string through;
  std::size_t line = 0;
  bool hazard = false;

  std::string headline() const;
};

struct Imported {
  Graph graph;
  std::string source;              // The file, and the line in a log.
  std::vector<std::string> notes;  // What the source could not tell, as sentences.
  Settings settings;
  std::string subgraph;  // Its name, if this is only a branch, a loop's body or a region of a model.
  std::vector<BrokenEdge> broken;
};

// Collects the items of a graph file as text, so that the reader of graph files validates them.
class GraphWriter {
 public:
  void add_input(const std::string& name, Bytes size, bool freeable);
  void add_node(const Json& node);
  void add_output(const std::string& name);
  // Throws InputError.
  Graph finish(const std::string& name, const std::string& source) const;

 private:
  std::string inputs_;
  std::string nodes_;
  std::string outputs_;
};

// Inductor puts a subgraph's name before those of its nodes, as in true_graph_0_op3. Empty for a node of a whole model.
std::string_view subgraph_of(std::string_view node);
// So that no file of a subgraph is taken for the model's.
std::string graph_name(const std::string& name, const std::string& subgraph);
// Whether a name ends as those of Inductor's nodes do, fused or not.
bool is_node_name(std::string_view name);

// "a, b, c and 7 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace peakfuzz::schedule::intake
