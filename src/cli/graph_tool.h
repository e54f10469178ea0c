// What the commands that ask a target about one graph share.
#pragma once

#include <memory>
#include <string_view>

#include "src/cli/options.h"
#include "src/engine/target_spec.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz {
using namespace schedule;

// Throws InputError for an unknown method, and HarnessError for one that the target lacks.
void require_method(const Target& target, std::string_view method);

// One request, outside any campaign. A method that takes FX graphs gets the graph's functional form.
Answer ask_once(Target& target, const Graph& graph, const Settings& settings, std::string_view method);

// The graph that the command names, and the target to ask about it.
class GraphTool {
 public:
  explicit GraphTool(const Options& options);

  const Graph& graph() const { return file_.graph; }
  const Settings& settings() const { return file_.settings; }
  // Whether the native library can answer directly, with no record of its moves.
  bool is_plain_native() const { return spec_.is_native() && spec_.plants.empty(); }

  // Such a method is asked about the graph's functional form, which lacks some edges.
  bool takes_fx_graphs(std::string_view method) const;

  // Throws InputError for an unknown method, and HarnessError if the target gives no answer.
  Answer ask(const Graph& about, std::string_view method);
  // Throws HarnessError if there is a patch that nothing has reached.
  void finish();

 private:
  TargetSpec spec_;
  GraphFile file_;
  std::unique_ptr<Target> target_;
};

}  // namespace peakfuzz
