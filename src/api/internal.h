// Internal: joins the public types to the schedule suite.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "peakfuzz/scheduler.h"
#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz::api {

struct Internal {
  static Graph graph_of(CasePtr whole);
  static const CasePtr& case_of(const Graph& graph);
};

// A suite that generates the same cases as for an `exec:` worker. Its new_judge() must not be called.
std::unique_ptr<Suite> outsiders_suite(std::size_t most_nodes = SuiteOptions().most_nodes);

// `features` receives what the case reached, if it is given.
std::string fault_report(const Scheduler& scheduler, const Graph& graph, std::vector<std::uint32_t>* features);

}  // namespace peakfuzz::api
