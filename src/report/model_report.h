// The graphs of a user's model, for a terminal.
#pragma once

#include <string>
#include <vector>

#include "src/engine/model_facts.h"

namespace peakfuzz {

std::string graphs_text(const ModelFacts& model);
std::string estimates_text(const std::vector<CompileFacts>& compiles);

}  // namespace peakfuzz
