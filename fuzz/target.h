// Each libFuzzer target defines fuzz_target(). The same object is linked into the fuzzer and into a plain test.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "src/engine/suite.h"

namespace peakfuzz {

struct FuzzTarget {
  // One of the two is set. Both throw to report a fault, and a reader throws InputError to turn an input down.
  void (*test_case)(const Suite& suite, const Case& input) = nullptr;
  void (*test_bytes)(std::string_view input) = nullptr;
  std::vector<std::string> methods;  // For the suite that test_case gets.
  const SuiteKind* suite = nullptr;  // Null means the schedule suite.
};

FuzzTarget fuzz_target();

// Runs a target on inputs.
class Harness {
 public:
  Harness();

  // Null for a target on raw bytes.
  const Suite* suite() const { return suite_.get(); }
  std::string_view format() const { return target_.suite->format; }
  // Returns whether the target took the input as valid.
  bool run(std::string_view input) const;

 private:
  FuzzTarget target_;
  std::unique_ptr<Suite> suite_;
};

// Throws unless `holds`.
void require(bool holds, std::string_view what);

// The path of a file that holds the input until the next call, for a reader that opens its own.
std::string as_file(std::string_view input);

// Applies every check to the suite's methods.
void judge_methods(const Suite& suite, const Case& input);
// Whatever the suite's reader lets through must survive being written and read, and pass every check.
void read_and_judge(const Suite& suite, std::string_view input);

}  // namespace peakfuzz
