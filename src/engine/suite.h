// All that the engine knows of a suite. It never looks inside a case.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/random.h"
#include "src/engine/catalogue.h"
#include "src/engine/check.h"
#include "src/engine/failure.h"
#include "src/engine/features.h"
#include "src/engine/fixes.h"
#include "src/engine/tally.h"
#include "src/engine/target_spec.h"

namespace peakfuzz {

// A measure of a case, compared in dictionary order. The minimizer only accepts a smaller one, and so always ends.
using Complexity = std::array<std::uint64_t, 8>;

// Immutable.
class Case {
 public:
  virtual ~Case() = default;

  // The content of its file, which Suite::parse() reads back.
  virtual std::string text() const = 0;
  virtual std::size_t nodes() const = 0;
  virtual Complexity complexity() const = 0;
  // The first thing in it that the real compiler never emits. Empty if there is none.
  virtual std::string why_unrealistic() const = 0;

  bool realistic() const { return why_unrealistic().empty(); }
};

// One way to simplify a case. It only offers candidates: the minimizer chooses the ranges, and verifies.
struct Reduction {
  std::string_view name;
  std::size_t (*count)(const Case& whole);  // The places at which it may apply.
  // A valid case with the places in [begin, end) simplified, or null if that changes nothing.
  CasePtr (*apply)(const Case& whole, std::size_t begin, std::size_t end);
};

// Returns a valid case, or null if the rewrite does not apply.
using Rewrite = CasePtr (*)(const Case& whole);

// What one method made of a case, to compare between targets.
struct Outcome {
  std::string method;
  std::string result;  // Readable, and equal when the results are.
  // These three are for a method that reorders.
  bool moves = false;
  double peak = 0;
  double exposed_ns = 0;  // The communication that no compute hides.
};

struct Query {
  const Cause* focus = nullptr;  // Only its method need run, and only its check matters.
  bool thorough = false;         // Also run the costly checks that a campaign only samples.
  bool impatient = false;        // A hang is expected, so wait less for it.
  MethodTag tag = 0;             // A slow target need only run the method with this tag.
  bool with_long_case = false;   // Also try a very long case.
  bool may_skip_blame = false;   // A judge that takes long to find the method at fault may leave that empty.
  // If given, receives numbers that stand for what the case reached, to guide a search.
  std::vector<std::uint32_t>* features = nullptr;
  // If given, receives the outcome of each method that no check fails.
  std::vector<Outcome>* outcomes = nullptr;
};

// The suite's part of a finding's folder.
struct Explanation {
  std::string details;           // The body of report.txt.
  std::vector<NamedText> files;  // Such as repro.py.
  Json facts;                    // An object, added to the evidence.
};

// A running target, and the checks. Each thread has its own. Throws HarnessError if the target can't be driven.
class Judge {
 public:
  virtual ~Judge() = default;

  virtual std::vector<Failure> judge(const Case& judged, const Query& query) = 0;
  // A judge that takes shortcuts tries the failure without them. One that does not show then is never reported.
  virtual bool confirms(const Case& /*failing*/, const Failure& /*failure*/) { return true; }
  virtual Explanation explain(const Case& failing, const Failure& failure) = 0;
  virtual std::string target_name() const = 0;
  // A hash of the code under test, if the target gives one. Two installs of one version may differ in it.
  virtual std::string target_digest() const { return ""; }
  // The methods that a case goes through.
  virtual std::vector<std::string> methods() const = 0;
  virtual Tally tally(bool with_coverage) = 0;
  // Null unless the target is PyTorch. The pointer holds until the next case is judged.
  virtual Fixes* fixes() { return nullptr; }
};

struct SuiteOptions {
  TargetSpec target;
  std::vector<std::string> methods;   // Empty means all that the target has.
  std::vector<std::string> settings;  // NAME=VALUE. These hold in every case.
  std::string family;                 // Empty means all.
  std::size_t least_nodes = 2;
  std::size_t most_nodes = 40;
  bool vary_settings = true;  // Generated cases set some of the settings that are left open.
  // The values of the suite's own flags that were given, by name. A flag that takes no value has an empty one.
  std::map<std::string, std::string, std::less<>> flags;
};

// Immutable, and shared by all threads.
class Suite {
 public:
  virtual ~Suite() = default;

  virtual std::string_view name() const = 0;
  // Throws InputError.
  virtual CasePtr parse(std::string_view text, std::string_view source) const = 0;

  // Each gives a valid case, and depends on nothing but its arguments and the options.
  virtual CasePtr generate(Random& random) const = 0;
  virtual CasePtr mutate(const Case& parent, Random& random) const = 0;
  virtual CasePtr crossover(const Case& parent, const Case& donor, Random& random) const = 0;

  // The case with the options' settings written into it, so that its file needs no flags.
  virtual CasePtr standalone(const Case& original) const = 0;

  virtual std::span<const Reduction> reductions() const = 0;
  // Rewrites that remove one condition, even if the case grows: an input becomes a produced buffer, say. If the
  // rewritten case still fails, the fault does not need that condition.
  virtual std::span<const Rewrite> generalizations() const { return {}; }
  // One fault can show in several ways. This drops the conditions and details that only say which way it was, so that
  // they all get one cause. The result must cover `minimized`.
  virtual Cause canonical_cause(Cause minimized) const { return minimized; }

  // The exhaustive engine's cases with exactly that many nodes, all different. 0 if there are too many to number.
  virtual std::uint64_t enumerable(std::size_t /*nodes*/) const { return 0; }
  virtual CasePtr enumerate(std::size_t /*nodes*/, std::uint64_t /*number*/) const { return nullptr; }

  // Starts the target.
  virtual std::unique_ptr<Judge> new_judge() const = 0;
};

// A command-line flag that only one suite has.
struct SuiteFlag {
  std::string name;        // With its dashes.
  std::string value_name;  // For --help. Empty if it takes no value.
  std::string help;
  bool campaigns_only = false;  // Commands that judge stored cases don't take it.
};

// A section of a tally's counts, and its title on a terminal.
struct CountSection {
  std::string_view name;
  std::string_view title;
};

// A row in the table of suites: all that shared code can ask about a suite without making one.
struct SuiteKind {
  std::string_view name;
  std::string_view format;                                      // The "format" of its case files.
  std::unique_ptr<Suite> (*make)(const SuiteOptions& options);  // Throws InputError.
  std::span<const CheckInfo> checks;
  std::vector<CatalogueEntry> methods;
  std::vector<CatalogueEntry> families;
  std::vector<CatalogueEntry> faults;
  std::vector<CatalogueEntry> settings;
  std::vector<SuiteFlag> flags;
  std::vector<CountSection> count_sections;  // Those that only this suite has.
  std::vector<std::string_view> hangs;       // The symptoms that mean a hang, whatever the harm of their check.
  // In a run of several suites on PyTorch, its share of the time, and how many `schedule` cases one of its own costs.
  double share_of_time = 1;
  double cost_of_a_case = 1;
  bool guidance_pays_on_torch = false;  // There, a guided search finds its faults sooner than random cases do.
  bool needs_torch = false;             // It has no native target, and no protocol for other workers.
  // A case takes so long that minimizing costs as much as searching. Its judges share what they have been answered.
  bool is_slow = false;
  bool blames_stages = false;  // Each case runs through every method, and a failure names the one at fault.
};

}  // namespace peakfuzz
