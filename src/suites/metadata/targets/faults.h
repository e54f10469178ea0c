// Faults that --plant puts into the native target, to show that the checks find them.
#pragma once

#include <memory>
#include <span>

#include "src/engine/catalogue.h"
#include "src/suites/metadata/graph/call.h"
#include "src/suites/metadata/passes/updater.h"

namespace peakfuzz::metadata {

// One of the two functions is set.
struct Injection {
  std::unique_ptr<ChangeDetector> (*wrap_detector)(ChangeDetector& inner) = nullptr;
  void (*misread)(Call& call) = nullptr;  // What a query makes of each node.
};

std::span<const PlantedFault<Injection>> planted_faults();

}  // namespace peakfuzz::metadata
