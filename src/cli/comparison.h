// Every method on one graph, for `inspect`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/base/json.h"
#include "src/cli/options.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/schedule.h"

namespace peakfuzz {
using namespace schedule;

struct Attempt {
  std::string method;
  std::optional<Order> order;  // None if the method gave none that can run.
  std::optional<double> seconds;
  std::string note;  // Why there is no order, or what is wrong with it.
};

struct Comparison {
  std::string target;
  std::vector<Attempt> attempts;  // The given order first, and the solver's last.
  Bytes lower_bound = 0;
  bool proved = false;
};

// Runs the target and the methods that the flags choose. Throws InputError and HarnessError.
Comparison compare_methods(const Options& options, const GraphFile& file);

// The members of inspection.json.
Json comparison_json(const Comparison& comparison, const GraphFile& file);
// The same for the page, with each distinct order once.
Json comparison_data(const Comparison& comparison, const GraphFile& file);

}  // namespace peakfuzz
