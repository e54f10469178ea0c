// A worker's messages, through the reader and then through the checks, which must trust none of it.
#include "fuzz/target.h"
#include "src/base/field.h"
#include "src/base/json.h"
#include "src/base/random.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/details.h"
#include "src/suites/schedule/generate/small_graphs.h"
#include "src/suites/schedule/guidance.h"
#include "src/suites/schedule/targets/messages.h"
#include "src/suites/schedule/variants.h"

namespace peakfuzz::schedule {
namespace {

void read(std::string_view input) {
  const Json json = parse_json(input, "input");
  const Field message(json, "input");
  if (message.find("protocol")) {
    read_hello(message);
    Tally::from_json(message);
    return;
  }
  const auto id = message.find("id");
  const Graph graph = small_graph(4, scramble(id ? id->natural() : 0) % count_small_graphs(4));
  const std::vector<Window> windows = sample_windows(graph.node_count());
  const Request request = {
      .graph = &graph, .method = message.find("estimates") ? kEstimateMethod : "method", .windows = windows};
  Answer answer;
  read_answer(message, request, nodes_by_name(graph), answer);
  Truth truth(graph);
  CheckCounts counts;
  Run run = {truth, request, answer, {.budget = 0}, counts, {}};
  check_run(run);
  std::vector<std::uint32_t> features;
  add_features(run, features);
  for (const Failure& failure : run.failures)
    require(!failure_details(graph, {}, failure, {}, answer.notes).empty(), "a failure has a report");
}

}  // namespace
}  // namespace peakfuzz::schedule

peakfuzz::FuzzTarget peakfuzz::fuzz_target() { return {.test_bytes = schedule::read}; }
