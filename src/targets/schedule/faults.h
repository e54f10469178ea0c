// Faults that --plant puts into the native target, to show that each check can fail. None touches a pass: each changes
// what goes into one, what comes out, or its tracker.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "src/graph/answer.h"
#include "src/graph/draft.h"
#include "src/graph/settings.h"
#include "src/memory/plan.h"
#include "src/memory/tracker.h"

namespace peakfuzz {

struct PlantedFault {
  std::string_view name;
  std::string_view method;
  std::string_view check;  // The one that must find it.
  std::string_view summary;

  // A fault has one of these.
  void (*edit_graph)(const Graph& graph, Draft& seen) = nullptr;  // Keeps the nodes as they are numbered.
  void (*edit_settings)(Settings& seen) = nullptr;
  std::unique_ptr<Tracker> (*wrap_tracker)(Tracker& inner) = nullptr;
  void (*edit_answer)(const Plan& plan, const Request& request, Answer& answer) = nullptr;

  bool needs_long_graphs = false;  // Planting it implies --cost.
};

std::span<const PlantedFault> input_faults();
std::span<const PlantedFault> tracker_faults();
std::span<const PlantedFault> answer_faults();
std::span<const PlantedFault> cost_faults();

inline std::vector<const PlantedFault*> planted_faults() {
  std::vector<const PlantedFault*> all;
  for (const auto faults : {input_faults(), tracker_faults(), answer_faults(), cost_faults()}) {
    for (const PlantedFault& fault : faults) all.push_back(&fault);
  }
  return all;
}

}  // namespace peakfuzz
