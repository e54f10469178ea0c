// What `check`, `replay` and `fuzz` do differently for the graphs of somebody's model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/cli/options.h"
#include "src/engine/campaign.h"
#include "src/engine/suite.h"
#include "src/engine/summary.h"

namespace peakfuzz {

// The value of a --ranks that has no number after it.
inline constexpr std::string_view kCapturedRanks = "captured";

// Compares the ranks of the captures among the command's paths, if --ranks asks for that.
class CapturedRanks {
 public:
  // Throws InputError if --ranks has no number, and no capture has two ranks.
  explicit CapturedRanks(const Options& options);

  // The options without a --ranks that real ranks take the place of.
  const Options& rest() const { return rest_; }
  // Adds the findings, saved under `out` unless that is empty.
  void report(const Suite& suite, const std::string& out, Summary& summary) const;

 private:
  Options rest_;
  std::size_t most_ranks_ = 0;
  bool wanted_ = false;
};

// Nothing unless `path` is a finding of CapturedRanks. It compares the ranks of the finding's capture again.
std::optional<ExitCode> replay_captured_ranks(const Options& options, const std::string& path);

// Nothing unless the path is a capture, or one graph of it.
std::optional<ExitCode> confirm_capture(const Options& options, double seconds);

// The case files at any depth under a folder, of which a finding has one. It says which other JSON it passed over.
std::vector<std::string> cases_under(const std::string& folder);

// The graphs of the --corpus folders that were captured or imported. A search stays near these, and adds nothing to
// their folders.
class Neighbourhood {
 public:
  // Throws InputError.
  Neighbourhood(const Options& options, const SuiteKind& kind, const Suite& suite, std::size_t most_nodes,
                std::uint64_t seed);

  bool empty() const { return pieces_.empty(); }
  const std::vector<std::string>& other_corpora() const { return other_corpora_; }
  // The graphs of at most `most_nodes` as they are, and pieces of that size from all over the larger ones.
  const std::vector<CasePtr>& pieces() const { return pieces_; }
  // Each of `starts` in turn, and then nothing but those after a few edits.
  CaseSource cases(std::vector<CasePtr> starts) const;
  std::string remark() const;

 private:
  const Suite& suite_;
  std::uint64_t seed_;
  std::size_t most_nodes_;
  std::size_t graphs_ = 0;
  std::size_t large_graphs_ = 0;
  std::vector<std::string> other_corpora_;
  std::vector<CasePtr> pieces_;
};

}  // namespace peakfuzz
