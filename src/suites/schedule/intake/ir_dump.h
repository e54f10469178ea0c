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
  std::vector<std::string> notes;
};

// Whether a line starts a node.
bool has_ir_nodes(std::string_view text);

// Lines that it does not know are passed over. Both throw an InputError that names the line.
IrDump parse_ir_dump(const Passage& passage, const Hints& hints);
Imported graph_of(const IrDump& dump, const std::string& name);

// Parameters, arguments and random states belong to the caller, in every release.
bool is_never_freed(std::string_view input);

}  // namespace peakfuzz::schedule::intake
