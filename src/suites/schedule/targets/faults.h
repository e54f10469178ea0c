// Faults that --plant puts into the native target, to show that each check can fail. None touches a pass: each changes
// what goes into one, what comes out, or its tracker.
#pragma once

#include <memory>
#include <span>

#include "src/engine/catalogue.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/memory/tracker.h"

namespace peakfuzz::schedule {

// A fault has one of the four functions.
struct Injection {
  void (*edit_graph)(const Graph& graph, Draft& seen) = nullptr;  // Keeps the nodes as they are numbered.
  void (*edit_settings)(Settings& seen) = nullptr;
  std::unique_ptr<Tracker> (*wrap_tracker)(Tracker& inner) = nullptr;
  void (*edit_answer)(const Plan& plan, const Request& request, Answer& answer) = nullptr;

  bool needs_long_graphs = false;  // Planting it implies --cost.
};

std::span<const PlantedFault<Injection>> input_faults();
std::span<const PlantedFault<Injection>> tracker_faults();
std::span<const PlantedFault<Injection>> answer_faults();
std::span<const PlantedFault<Injection>> cost_faults();

// All four tables, joined.
std::span<const PlantedFault<Injection>> planted_faults();

}  // namespace peakfuzz::schedule
