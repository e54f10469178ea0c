// Judges the order that a captured compile really chose.
#pragma once

#include <string>
#include <vector>

#include "src/suites/schedule/intake/capture_folder.h"

namespace peakfuzz::schedule::intake {

struct OrderFault {
  std::string stage;
  std::string check;
  std::string symptom;
  std::string headline;
  std::string details;  // Where the two nodes came from.
  std::string earlier;  // The node of the fused graph that had to run first.
  std::string later;
  bool hazard = false;
};

// The compile must have ended. Gives the first fault of each symptom. Throws InputError for a damaged graph.
std::vector<OrderFault> judge_recorded_order(const Compile& compile);

}  // namespace peakfuzz::schedule::intake
