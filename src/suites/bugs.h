// The catalogue of PyTorch's own bugs, corpus/bugs, as the binary carries it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/engine/check.h"
#include "src/engine/failure.h"

namespace peakfuzz {

struct Bug {
  // One way in which it shows.
  struct Sign {
    std::string suite;
    Cause cause;
    std::string_view example;  // The text of a case. It may be empty.
  };

  std::string name;
  std::string title;
  std::string why;
  Harm harm = Harm::kOther;
  std::vector<std::string> releases;
  std::vector<std::string> fix_releases;  // Those on which the fix is known to mend it.
  bool default_settings = false;
  std::string function;  // As MODULE:NAME.
  std::string upstream;
  std::vector<Sign> signs;
  std::string_view program;  // An ordinary one that shows it. This and the next may be empty.
  std::string_view fix;

  bool shows_in(std::string_view suite) const;
  // As `list bugs` gives it.
  Json json() const;
};

// The worst first.
const std::vector<Bug>& bugs();
// Null if there is none of that name.
const Bug* find_bug(std::string_view name);

// The catalogue's release that stands for a target such as "torch 2.14.0+cpu": the newest whose major and minor version
// are not later, or else the oldest.
std::string release_for(std::string_view target);

}  // namespace peakfuzz
