// An FX graph as PyTorch prints it in a log. The text is only read, and nothing in it is run.
//
//   def forward(self, arg0_1: "f32[4, 8][8, 1]cuda:0"):
//       sum_1: "f32[4][1]cuda:0" = torch.ops.aten.sum.dim_IntList(arg0_1, [1]);  arg0_1 = None
//       return (sum_1,)
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"

namespace peakfuzz::compile {

struct PrintedType {
  std::string dtype;                 // Such as "f32".
  std::vector<std::string> shape;    // Each a number, or an expression such as "2*s77".
  std::vector<std::string> strides;  // Empty if they were not printed.
};

struct PrintedNode {
  std::string name;
  std::string target;               // Such as "aten.sum.dim_IntList". Empty for an input.
  std::optional<PrintedType> type;  // Nothing unless it gives one tensor.
  std::string size;                 // The expression, if it gives a symbolic size.
  // As in a function's file, but {"name": NAME} stands for another node.
  Json arguments = Json::array();
  Json keywords = Json::object();
};

struct PrintedGraph {
  std::vector<PrintedNode> nodes;
  std::vector<std::string> results;
};

// Reads the first function in the text. A line that is no plain call becomes a node with the target "other".
PrintedGraph parse_printed_graph(std::string_view printed);

}  // namespace peakfuzz::compile
