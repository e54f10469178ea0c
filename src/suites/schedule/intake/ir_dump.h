// Scheduler nodes as Inductor prints them: in ir_pre_fusion.txt and ir_post_fusion.txt, and in some artifacts of a log.
//
//   op1: ExternKernelSchedulerNode(_WaitKernel)
//   op1.unmet_dependencies = [StarDep(name='buf0', mode=None)]
//   op1.outputs = [
//       buf1: MutationOutput
//       buf1.mutations = ['buf0']
//   ]
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/intake/imported.h"
#include "src/suites/schedule/intake/scan.h"
#include "src/suites/schedule/intake/shapes.h"

namespace peakfuzz::schedule::intake {

struct IrDump {
  struct Dependency {
    std::string name;
    std::size_t line = 0;
    bool met = false;  // From the start: an input, or a constant.
    bool weak = false;
    bool fake = false;
    std::optional<std::string> sizes;  // Of the part that is read, if that is known.
  };
  struct Output {
    std::string name;
    Bytes size = 0;
    std::string mutates;
    std::vector<std::string> aliases;
    bool has_layout = true;  // False for the result of an operation that returns nothing.
    bool tuple = false;
    bool member = false;
    bool returned = false;
    std::vector<std::string> users;
  };
  struct Node {
    std::string name;
    std::size_t line = 0;
    Kind kind = Kind::kCompute;
    std::string kernel;
    std::vector<Dependency> dependencies;
    std::vector<Output> outputs;
    bool whole = false;  // Its list of outputs has ended.
  };
  struct Input {
    std::optional<Bytes> size;
    bool freeable = false;
  };

  std::vector<Node> nodes;
  std::map<std::string, Input> inputs;
  std::string source;
  std::string subgraph;  // Empty for a whole model.
  std::vector<std::string> notes;

  // A name without that of the subgraph.
  std::string_view bare(std::string_view name) const;
};

// Whether a line starts a node.
bool has_ir_nodes(std::string_view text);

// Lines that it does not know are passed over. It and the next three throw an InputError that names the line.
IrDump parse_ir_dump(const Passage& passage, const Hints& hints);
// The graph in the dump's order, without the ordering edges that this order breaks.
Imported graph_of(const IrDump& dump, const std::string& name);
std::vector<BrokenEdge> broken_edges(const IrDump& dump);
// The graph with its `broken` edges, in the order that keeps them and is nearest to the dump's.
Imported graph_with_every_edge(IrDump dump, const std::string& name);

// Buffers that alias each other share one list of users, so the dump marks all of them if one is returned. This keeps
// the mark on those that are.
void settle_returned_aliases(IrDump& dump, const Hints& hints);

// Parameters, arguments and random states belong to the caller, in every release. It takes a bare name.
bool is_never_freed(std::string_view input);

}  // namespace peakfuzz::schedule::intake
