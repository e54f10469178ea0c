// Asks a target about one graph, outside any campaign: `estimate`, `reorder` and `inspect` do. Each function throws
// InputError for a bad setting or an unknown method, and HarnessError if the target can't answer.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/engine/suite.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/oracle/optimum.h"
#include "src/suites/schedule/reorder/pass.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

inline constexpr std::string_view kOptimalMethod = "optimal";

// Whether a method takes linear time. Any other may take quadratic time.
constexpr bool is_linear(std::string_view method) { return method == "bfs" || method == "dfs"; }

class GraphTarget {
 public:
  // Starts the target of the options, and writes their settings into the file.
  GraphTarget(GraphFile file, const SuiteOptions& options);

  const GraphFile& file() const { return file_; }
  const Target& target() const { return *target_; }

  // A method that takes FX graphs is asked about the graph's functional form.
  Answer ask(const Graph& graph, std::string_view method);
  // Calls a native method directly, which records no moves. Nothing unless the target is the native one without faults.
  std::optional<Schedule> run_directly(const Graph& graph, std::string_view method) const;
  // Throws HarnessError if there is a patch that no request reached.
  void finish();

 private:
  GraphFile file_;
  TargetSpec spec_;
  std::unique_ptr<Target> target_;
};

struct GraphEstimate {
  Bytes peak = 0;
  Timeline timeline;
};

GraphEstimate estimate_graph(GraphTarget& target);

// Why an iterative method stopped moving a collective or a wait.
struct NamedStop {
  Stop stop;
  std::string node;
  std::optional<std::string> blocker;
  double exposed_ns_before = 0;
  double exposed_ns = 0;
};

struct Reordering {
  std::vector<std::string> order;  // The names of the nodes.
  Bytes peak = 0;
  Bytes peak_before = 0;
  std::optional<oracle::Optimum> optimum;
  std::vector<NamedStop> stops;
};

// `pipeline` is a method, several joined by "+", or kOptimalMethod, which searches for `solver_seconds`.
Reordering reorder_graph(GraphTarget& target, const std::string& pipeline, double solver_seconds);

}  // namespace peakfuzz::schedule
