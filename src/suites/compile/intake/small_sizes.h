// Gives each size of a printed graph a small one, such that its views still fit: if 768 is split into 12 by 64, it
// becomes the product of what those become. A graph of small, fixed sizes keeps them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/suites/compile/intake/printed_graph.h"
#include "src/tensor/tensor.h"

namespace peakfuzz::compile {

class SmallSizes {
 public:
  explicit SmallSizes(const PrintedGraph& graph);

  bool shrinks() const { return shrinks_; }
  std::int64_t of(const std::string& size, int depth = 0) const;
  Dims shape_of(const PrintedType& type) const;
  // Dense, with the dimensions in the order that they had.
  Dims strides_of(const PrintedType& type) const;

 private:
  void learn(const PrintedType& from, const PrintedType& to);

  bool shrinks_ = false;
  std::map<std::string, std::vector<std::string>> factors_;
};

}  // namespace peakfuzz::compile
