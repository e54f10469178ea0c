#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"

namespace peakfuzz {

// Which target to run, and how. A finding stores it, so that it replays without flags.
struct TargetSpec {
  std::string target = "native";  // Or "torch", or "exec:COMMAND".
  std::string python = "python3";
  std::vector<std::string> patches;
  std::vector<std::string> plants;
  std::string folder;           // Where a worker starts. Empty means here.
  double timeout_seconds = 10;  // For a small case. A large one gets more.
  std::int64_t memory_bytes = std::int64_t{4} << 30;
  bool verbose = false;  // Passes a worker's standard error on.

  bool is_native() const { return target == "native"; }
  bool is_torch() const { return target == "torch"; }
  // Throws InputError for an unknown target, or flags that don't apply to it.
  void validate() const;

  Json json() const;
  static TargetSpec from_json(const Field& object);
};

}  // namespace peakfuzz
