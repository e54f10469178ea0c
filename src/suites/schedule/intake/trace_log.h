// The log that TORCH_TRACE writes. A record is one line that ends in a JSON object, and the lines of its payload
// follow, each after a tab:
//
//   V0102 03:04:05.678000 99 memory.py:12] {"artifact": {"name": "f_fused"}, "rank": 0, "has_payload": "MD5"}
//   <tab>{
//   <tab>  "nodes": [
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "src/suites/schedule/intake/scan.h"

namespace peakfuzz::schedule::intake {

struct Artifact {
  std::string name;
  std::optional<std::int64_t> rank;
  std::string compile;   // Such as "0/1", the first recompile of frame 0. Empty outside a compile.
  std::size_t line = 0;  // Of the record. The payload starts on the next.
  std::string payload;   // With an empty line for each line of another program, so that line numbers hold.
  bool cut_short = false;
};

struct LogExtent {
  std::size_t records = 0;  // None in a text that is no such log.
  bool ends_in_a_record = false;
};

// Offers each payload in turn. Other lines may be mixed in, and a launcher may have put a prefix, such as [rank1]:,
// before each line of each process.
LogExtent read_artifacts(const Passage& log, const std::function<void(const Artifact&)>& take);

}  // namespace peakfuzz::schedule::intake
