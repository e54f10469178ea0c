#include "properties/samples.h"

#include <utility>

#include "src/suites/schedule/generate/families.h"
#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/generate/mutator.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/reductions.h"

namespace peakfuzz::schedule {

Sample draw_sample(std::size_t most_nodes, Random& random) {
  const GraphFamily& family = families()[random.below(families().size())];
  const std::size_t nodes = random.between((most_nodes + 1) / 2, most_nodes);
  Graph graph = generate_graph(family, nodes, random);
  const Settings settings = random_settings(graph, random);
  if (random.below(3) != 0) return {make_case(std::move(graph), settings)};
  GraphFile mutated = mutate_graph(graph, settings, most_nodes, random);
  return {make_case(std::move(mutated.graph), mutated.settings)};
}

Graph with_stated_sizes(const Graph& graph, Random& random) {
  Draft draft(graph);
  for (Draft::Buffer& buffer : draft.buffers) {
    const Bytes like = draft.buffers[static_cast<BufferId>(random.below(draft.buffers.size()))].size;
    if (random.percent(30)) buffer.size_alloc = random.below(like + 8);
    if (random.percent(30)) buffer.size_free = random.below(like + 8);
  }
  return draft.build();
}

std::vector<Shrink> shrinks_of(const Case& whole) { return shrinks_of(whole, reductions()); }

}  // namespace peakfuzz::schedule
