// The peakfuzz.edits format (docs/formats.md).
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"
#include "src/suites/metadata/graph/edit_sequence.h"

namespace peakfuzz::metadata {

inline constexpr std::string_view kEditsFormat = "peakfuzz.edits";

// A valid sequence with its nodes numbered in order, and its states. Throws InputError, starting with `source`.
EditSequence parse_edits(std::string_view json_text, std::string_view source, std::vector<State>& states);

// Of such a sequence.
std::string edits_text(const EditSequence& sequence);

}  // namespace peakfuzz::metadata
