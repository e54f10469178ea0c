// Makes cases of the graphs that PyTorch prints. An operation that a function cannot hold is left out, and what it gave
// becomes an input. The data are made up, and the device is the CPU.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace peakfuzz::compile {

struct LoggedFunctions {
  struct Part {
    std::string text;  // Of its file.
    std::size_t nodes = 0;
  };

  std::vector<Part> parts;
  std::set<std::string> left_out;  // The operations.
  bool has_smaller_sizes = false;
};

// A graph of more than `most_nodes` operations is cut into parts.
LoggedFunctions functions_of_graph(std::string_view printed, std::size_t most_nodes);

}  // namespace peakfuzz::compile
