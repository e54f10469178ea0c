#include "src/suites/schedule/generate/small_graphs.h"

#include <array>

#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kMostNodes = 6;
constexpr std::array kKinds = {Kind::kCompute, Kind::kCollective, Kind::kWait};
constexpr std::array<Bytes, 2> kSizes = {1, 3};

// `choose(n)` gives a number below n. Counting the graphs and building one both use this function, so they can't
// disagree.
template <class Choose>
Graph build(std::size_t nodes, Choose choose) {
  Draft draft;
  for (std::size_t step = 0; step < nodes; ++step) {
    Draft::Node node = {{.kind = kKinds[choose(kKinds.size())]}};
    node.outputs = {draft.add_buffer(kSizes[choose(kSizes.size())])};
    if (choose(2) == 1) node.reads.push_back(draft.inputs.empty() ? draft.add_input(2, true) : draft.inputs.front());
    for (const Draft::Node& earlier : draft.nodes) {
      const std::uint64_t edge = choose(3);
      if (edge != 0) (edge == 1 ? node.reads : node.after).push_back(earlier.outputs.front());
    }
    if (step + 1 == nodes) draft.buffers[node.outputs.front()].returned = choose(2) == 1;
    draft.nodes.push_back(std::move(node));
  }
  return draft.build();
}

}  // namespace

std::uint64_t count_small_graphs(std::size_t nodes) {
  if (nodes > kMostNodes) return 0;
  std::uint64_t count = 1;
  build(nodes, [&](std::uint64_t choices) {
    count *= choices;
    return std::uint64_t{0};
  });
  return count;
}

Graph small_graph(std::size_t nodes, std::uint64_t number) {
  return build(nodes, [&](std::uint64_t choices) {
    const std::uint64_t digit = number % choices;
    number /= choices;
    return digit;
  });
}

}  // namespace peakfuzz::schedule
