// Says which bug of the catalogue a failure is.
//
// A failure is a bug that has a fix only if that fix mends it, so the case runs again with the fixes in force. They are
// ranked by how like the failure their bugs are, and the shortest run of them that mends it is searched for. Its last
// fix is the one that was needed. What no fix mends may still be a bug without one, and that is told by its cause.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "src/engine/suite.h"
#include "src/suites/bugs.h"

namespace peakfuzz {

// The same suite, whose judges give each failure on PyTorch its `bug`.
std::unique_ptr<Suite> with_bugs(std::unique_ptr<Suite> suite);

// Adds what the catalogue knows to a finding's report, and its ordinary program to the files.
void add_bug_facts(const Bug& bug, bool has_fix, Explanation& explanation);

// While it lives, the judge's target runs with these fixes.
class FixesInForce {
 public:
  FixesInForce(Judge& judge, std::vector<std::string> names) : judge_(judge) {
    judge_.fixes()->in_force = std::move(names);
  }
  FixesInForce(const FixesInForce&) = delete;
  FixesInForce& operator=(const FixesInForce&) = delete;
  ~FixesInForce() { judge_.fixes()->in_force.clear(); }

 private:
  Judge& judge_;
};

}  // namespace peakfuzz
