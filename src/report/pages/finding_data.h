// A stored finding, as a page's script wants it. No target runs.
#pragma once

#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/finding.h"

namespace peakfuzz {

// What a summary's entry and a finding.json have in common.
Json entry_data(const Field& entry);

// `link` is the folder as seen from the page. A file in it that can't be read is named in `problems`.
Json finding_data(const StoredFinding& stored, const std::string& link, std::vector<std::string>& problems);

// The names and meanings that the `severity` of an entry indexes.
Json severities_data();

}  // namespace peakfuzz
