// Faults that --plant puts into the native target, to show that the checks find them.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "src/metadata/call.h"
#include "src/metadata/updater.h"

namespace peakfuzz::metadata {

// One of the two functions is set.
struct PlantedFault {
  std::string_view name;
  std::string_view method;
  std::string_view check;  // The one that finds it.
  std::string_view summary;
  std::unique_ptr<ChangeDetector> (*wrap_detector)(ChangeDetector& inner) = nullptr;
  void (*misread)(Call& call) = nullptr;  // What a query makes of each node.
};

std::span<const PlantedFault> planted_faults();

}  // namespace peakfuzz::metadata
