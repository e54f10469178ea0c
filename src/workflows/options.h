// The groups of options that several workflows take.
//
// A workflow is what a command does, as a function from options to a result. It prints nothing. It throws InputError
// for bad options or files, and HarnessError if the target can't run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/engine/known.h"
#include "src/engine/suite.h"
#include "src/engine/target_spec.h"

namespace peakfuzz {

// Receives what a workflow has to say while it runs, from any thread. This one drops it.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void note(std::string_view /*message*/) {}
  // Each line replaces the one before.
  virtual void progress(std::string_view /*line*/) {}
};

// What the user said about the target. Each member is empty unless it was given.
struct TargetChoice {
  std::string target;
  std::string python;
  std::vector<std::string> patches;
  std::vector<std::string> plants;
  std::optional<double> timeout_seconds;
  std::optional<std::int64_t> memory_bytes;
  bool verbose = false;

  // `stored` is a finding's own target. Naming another target replaces it, with its patches and planted faults.
  TargetSpec spec(TargetSpec stored = {}) const;
  // The same, but a suite that needs PyTorch gets it without being told.
  TargetSpec spec_for(const SuiteKind& kind, TargetSpec stored = {}) const;
};

// What to test, and what counts as a failure.
struct TestOptions {
  std::vector<std::string> suite_names;  // Only `fuzz` and `diff` take several.
  TargetChoice target;
  SuiteOptions suite;  // Its target is set by make().
  std::vector<std::string> fail_on;
  bool trust = false;  // Somebody else's finding or capture may run what it names.

  // The suite that was named, or that of a planted fault, or else the first.
  const SuiteKind& kind() const;
  std::unique_ptr<Suite> make(const SuiteKind& of_kind, const TargetSpec& spec) const;
  // Whether the failure is only a hazard, which does not fail a run.
  bool tolerates(const Failure& failure) const;
  // For a mode that starts no target. Throws InputError if a flag chooses the target, its patches or its methods.
  void refuse_target_flags(std::string_view why) const;
};

// Throws InputError if the flag was given, so that a mode of a command never ignores it in silence.
void refuse_flag(bool given, std::string_view flag, std::string_view why);

// Which of a seed's cases to run.
struct CampaignChoice {
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> runs;
  std::optional<double> seconds;                                 // Without it or `runs`, 10, or 60 for a slow suite.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> shard;  // Its index, and the number of shards.
  std::size_t jobs = 1;

  // Without a seed it is a fresh one, or 0 for a shard, since all shards must use the same.
  std::uint64_t pick_seed() const;
};

// Where a run's findings go, and which are known already.
struct FindingFiles {
  std::string out = "peakfuzz-out";  // Empty saves nothing.
  std::string known;
  std::string write_known;
  bool knows_stock = false;  // The catalogue's bugs are known too.

  // The entries of both. Only on PyTorch can a failure be told to be a bug, so elsewhere each goes by its cause.
  KnownFile all_known(const TargetSpec& target) const;
};

}  // namespace peakfuzz
