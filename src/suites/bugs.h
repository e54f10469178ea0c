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

// What the catalogue knows of a target such as "torch 2.14.0+cpu". Only major and minor versions are compared.
class Release {
 public:
  explicit Release(std::string_view target);

  // Whether the fixes were tried on this very version.
  bool is_tested() const { return tested_ == std::vector{version_}; }
  // Whether they were tried on the release that stands for it.
  bool is_like_a_tested_one() const { return tested_ == std::vector{listed_}; }
  // The bug was seen in the release that stands for it, or both before and after.
  bool has(const Bug& bug) const;
  bool may_take_fix_of(const Bug& bug) const;

 private:
  std::string version_;
  std::string listed_;               // The newest release of any bug that is not later, or else the oldest.
  std::vector<std::string> tested_;  // The nearest on each side on which fixes were tried.
};

}  // namespace peakfuzz
