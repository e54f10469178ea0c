// Faults to plant in the native pipeline, to show that each check can fail.
#pragma once

#include <memory>
#include <span>

#include "src/engine/catalogue.h"
#include "src/suites/program/passes/pipeline.h"

namespace peakfuzz::program {

// Makes a pipeline in which one stage is faulty.
using Injection = std::unique_ptr<Pipeline> (*)();

std::span<const PlantedFault<Injection>> planted_faults();

}  // namespace peakfuzz::program
