// A stored finding, as a page's script wants it. No target runs.
#pragma once

#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"

namespace peakfuzz {

// What a summary's entry and a finding.json have in common.
Json entry_data(const Field& entry);

// `link` is the folder as seen from the page. Throws InputError if its finding.json can't be read. Damage to another
// of its files goes to `problems`.
Json finding_data(const std::string& folder, const std::string& link, std::vector<std::string>& problems);

// The command that replays what is at `path`.
std::string replay_line(const std::string& path);

// The names and meanings that the `severity` of an entry indexes.
Json severities_data();

}  // namespace peakfuzz
