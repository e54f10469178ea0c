// Faults to plant in the native pipeline, to show that each check can fail.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "src/program/compiled.h"
#include "src/program/pipeline.h"

namespace peakfuzz::program {

struct PlantedFault {
  std::string_view name;
  std::string_view summary;
  std::string_view method;  // Where the finding should point.
  std::string_view check;
  std::unique_ptr<Pipeline> (*make)();
};

std::span<const PlantedFault> planted_faults();

}  // namespace peakfuzz::program
