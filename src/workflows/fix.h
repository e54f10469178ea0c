// Tries the catalogue's bugs and their fixes on one install of PyTorch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/suites/bugs.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// The first line of a module of fixes.
inline constexpr std::string_view kFixModuleMark = "# Fixes for PyTorch, written by `peakfuzz fix`.";

struct BugTrial {
  const Bug* bug = nullptr;
  bool shows = false;
  std::string obstacle;  // Why its fix is of no use here. Empty if it mends the bug's case.
};

struct BugTrials {
  std::string target;  // Such as "torch 2.14.1".
  std::vector<BugTrial> trials;
  std::string diff;   // Of the fixes that mend, if it was asked for.
  std::string error;  // Why some of the bugs could not be tried. Empty if all could.

  std::vector<const Bug*> mended() const;
};

enum class Trying : std::uint8_t { kBugs, kFixes, kFixesForDiff };

BugTrials try_bugs(const std::vector<const Bug*>& chosen, const TargetChoice& target, Trying what, Listener& listener);

// A module that needs only torch, and applies these fixes when it is run or imported.
std::string fix_module(const std::vector<const Bug*>& mended, const std::string& target);

}  // namespace peakfuzz
