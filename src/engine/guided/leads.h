// The minimized case of a finding is a lead: a few edits away, the same slip often does worse, or shows in another
// method. The triage leaves leads in a folder, and each searcher follows each of them for a while.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "src/engine/features.h"
#include "src/engine/minimizer.h"
#include "src/engine/suite.h"

namespace peakfuzz {

void leave_lead(const std::string& folder, const FailingCase& minimized);

class Leads {
 public:
  Leads(const Suite& suite, std::string folder) : suite_(suite), folder_(std::move(folder)) {}

  // The lead that has been followed least. Empty once all have had their share.
  Parent next();

 private:
  struct Lead {
    Parent parent;
    int followed = 0;
  };

  const Suite& suite_;
  std::string folder_;
  std::map<std::string, Lead> leads_;  // By path.
  double next_look_ = 0;
};

}  // namespace peakfuzz
