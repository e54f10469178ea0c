#pragma once

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/suites/schedule/graph/graph.h"

namespace peakfuzz::schedule {

// What a page's script needs to draw a finding: its graph, each order that the evidence mentions, and the places that
// the evidence points at. Throws InputError.
Json picture_data(const Graph& graph, const Field& evidence);

}  // namespace peakfuzz::schedule
