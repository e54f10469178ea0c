// What a run tested, and what it could not.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"

namespace peakfuzz {

struct NotTested {
  std::string what;
  std::string why;
  bool operator==(const NotTested&) const = default;
};

// A line of the target's source, or a branch from it to the line `to`.
struct CoveragePoint {
  std::string file;
  std::string function;
  std::int64_t line = 0;
  std::int64_t to = 0;  // 0 for a line.
  std::string source;
  bool reached = false;
};

// The case on which a heuristic's result was furthest above the optimum.
struct OptimalityGap {
  double ratio = 1;
  Json details;  // An object.
};

// Where a method is defined.
struct SourcePlace {
  std::string file;
  std::int64_t line = 1;
};

struct Tally {
  std::string target;  // Its name and version.
  std::vector<NotTested> not_tested;
  // By section: "methods" (runs), "checks" (times applied), "patched" (calls), "workers" (restarts).
  std::map<std::string, std::map<std::string, std::uint64_t>> counts;
  std::vector<CoveragePoint> coverage;
  std::map<std::string, OptimalityGap> furthest_from_optimum;  // By method.
  std::map<std::string, SourcePlace> sources;                  // By method, as far as the target says.

  void add(const Tally& other);
  Json json() const;
  static Tally from_json(const Field& object);
};

}  // namespace peakfuzz
