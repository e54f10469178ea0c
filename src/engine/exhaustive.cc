#include "src/engine/exhaustive.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {

Enumeration::Enumeration(const Suite& suite, std::size_t least_nodes, std::size_t most_nodes)
    : suite_(suite), least_nodes_(least_nodes) {
  if (suite.enumerable(1) == 0) throw InputError(text("the {} suite has no exhaustive engine", suite.name()));
  for (std::size_t nodes = least_nodes; nodes <= most_nodes; ++nodes) {
    const std::uint64_t count = suite.enumerable(nodes);
    if (count == 0)
      throw InputError(
          text("the {} suite can't enumerate its cases of {}; lower --nodes", suite.name(), counted(nodes, "node")));
    ends_.push_back(count + (ends_.empty() ? 0 : ends_.back()));
  }
}

CasePtr Enumeration::operator[](std::uint64_t number) const {
  const std::size_t done = std::ranges::upper_bound(ends_, number) - ends_.begin();
  return suite_.enumerate(least_nodes_ + done, number - (done == 0 ? 0 : ends_[done - 1]));
}

std::size_t Enumeration::nodes_covered_by(std::uint64_t cases) const {
  const std::size_t done = std::ranges::upper_bound(ends_, cases) - ends_.begin();
  return done == 0 ? 0 : least_nodes_ + done - 1;
}

}  // namespace peakfuzz
