#pragma once

#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule::intake {

struct Imported {
  Graph graph;
  std::string source;              // The file, and the line in a log.
  std::vector<std::string> notes;  // What the source could not tell, as sentences.
  Settings settings;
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

// "a, b, c and 7 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace peakfuzz::schedule::intake
