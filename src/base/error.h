#pragma once

#include <stdexcept>

namespace peakfuzz {

// Bad usage or input. The message names the place and the cause. Exit code 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The harness or the target could not run: never a finding, and never a pass. Exit code 3.
class HarnessError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace peakfuzz
