// What commands ask a suite beyond running its cases: pictures for pages, debug listings, and what it can read in a
// capture. These are not part of Suite, so that a program that only judges cases need not compile them. A suite that
// offers none of them uses this class as it is.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/base/json.h"
#include "src/engine/finding.h"
#include "src/engine/model_facts.h"
#include "src/engine/suite.h"

namespace peakfuzz {

struct ViewOptions {
  SuiteOptions suite;              // Of these, the target, the methods and the settings apply.
  double solver_seconds = 2;       // How long to search for the best possible result.
  Json evidence = Json::object();  // Of the finding that the case belongs to, if any.
};

// A suite's part of the debug folder that `inspect` writes.
struct CaseView {
  std::string title;      // Empty if the case has no name.
  std::string case_text;  // With the settings of the options written into it.
  std::vector<NamedText> files;
  Json record;                     // Members for inspection.json.
  Json charts;                     // For the page's script. Null if the case is too large for them.
  std::string table;               // For a terminal.
  std::vector<std::string> notes;  // What was left out, and why.
};

// What the checks find in the decisions that real compiles recorded in a capture. No target runs for these.
struct CaptureCheck {
  struct Fault {
    Failure failure;
    Explanation explanation;
    std::string case_path;
  };

  std::vector<Fault> faults;
  Tally tally;  // Its `target` names the PyTorch that compiled.
  std::vector<std::string> remarks;
};

// A compile that a capture saved whole, so that `confirm` can repeat it.
struct SavedCompile {
  std::string folder;
  std::string case_path;
  std::string method;    // The pipeline that it ran.
  std::string obstacle;  // Why it can't be repeated, or empty.
};

// Each function throws InputError for a damaged file.
class SuiteTools {
 public:
  virtual ~SuiteTools() = default;

  // The data from which a page draws the finding, or null.
  virtual Json picture(const StoredFinding& /*finding*/) const { return {}; }
  // Nothing if `inspect` has no view of this suite's cases. Throws HarnessError if the target can't run.
  virtual std::optional<CaseView> view(std::string_view /*case_text*/, const std::string& /*source*/,
                                       const ViewOptions& /*options*/) const {
    return std::nullopt;
  }
  // The checks that a judge applies to one method only when the query's focus names them, since they are slow.
  virtual std::vector<std::string> costly_checks() const { return {}; }

  // Whether a folder holds cases that were captured or imported from somebody's model.
  virtual bool holds_a_model(const std::string& /*folder*/) const { return false; }
  // The cases that this suite makes of such a folder's other files, each of at most that many nodes.
  virtual std::vector<NamedText> cases_of_model(const std::string& /*folder*/, std::size_t /*most_nodes*/) const {
    return {};
  }
  // The suite's flag that a capture can answer. `check` takes it without its value too.
  virtual std::string_view capture_flag() const { return ""; }
  // Checks the captures among `paths`. If they answer capture_flag(), it is removed from the options.
  virtual CaptureCheck check_captures(const std::vector<std::string>& /*paths*/, SuiteOptions& /*options*/) const {
    return {};
  }
  virtual std::vector<CompileFacts> describe_capture(const std::string& /*folder*/) const { return {}; }
  // Checks the finding's capture again. Nothing unless check_captures() gave the finding.
  virtual std::optional<CaptureCheck> recheck_capture(const StoredFinding& /*finding*/) const { return std::nullopt; }
  // Empty unless `path` is a capture, or one graph of one.
  virtual std::vector<SavedCompile> saved_compiles(const std::string& /*path*/) const { return {}; }
};

}  // namespace peakfuzz
