// Planted faults that only a long graph shows.
#include <algorithm>
#include <array>
#include <stdexcept>

#include "src/suites/schedule/targets/faults.h"

namespace peakfuzz::schedule {
namespace {

class PreviewsOncePerNode final : public ForwardingTracker {
 public:
  using ForwardingTracker::ForwardingTracker;

  const Preview& preview(Move move) override {
    for (std::size_t again = 1; again < order().size(); ++again) ForwardingTracker::preview(move);
    return ForwardingTracker::preview(move);
  }
};

std::unique_ptr<Tracker> preview_once_per_node(Tracker& inner) { return std::make_unique<PreviewsOncePerNode>(inner); }

// Throws where a recursion over the edges would run out of frames, since a real overflow would end the run.
void recurse_over_edges(const Plan& plan, const Request& /*request*/, Answer& /*answer*/) {
  constexpr std::size_t kFrames = 2000;
  IdVector<NodeId, std::size_t> depth(plan.size(), 1);
  for (const NodeId node : plan.graph.nodes()) {
    for (const NodeId need : plan.needs[node]) depth[node] = std::max(depth[node], depth[need] + 1);
    if (depth[node] > kFrames) throw std::logic_error("the stack overflows");
  }
}

constexpr std::array<PlantedFault<Injection>, 2> kFaults = {{
    {"preview-per-node",
     "simple_overlap",
     "cost",
     "previews each move once for every node",
     {.wrap_tracker = preview_once_per_node, .needs_long_graphs = true}},
    {"recursive-visit",
     "dfs",
     "crash",
     "takes a stack frame for each node of a chain",
     {.edit_answer = recurse_over_edges, .needs_long_graphs = true}},
}};

}  // namespace

std::span<const PlantedFault<Injection>> cost_faults() { return kFaults; }

}  // namespace peakfuzz::schedule
