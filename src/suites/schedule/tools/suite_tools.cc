#include "src/suites/schedule/tools/suite_tools.h"

#include <algorithm>
#include <iterator>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/suites/schedule/intake/rank_comparison.h"
#include "src/suites/schedule/pages/picture.h"
#include "src/suites/schedule/tools/comparison.h"

namespace peakfuzz::schedule {
namespace {

// The finding names no pass, because any pass, or the script itself, may have made the ranks differ.
constexpr const char* kWholeCompile = "compile";
constexpr const char* kRankCheck = "rank-divergence";

CaptureCheck rank_faults(const std::vector<intake::Compile>& compiles, const intake::RankComparison& comparison) {
  CaptureCheck result = {.tally = {.target = "a capture of torch " + display(compiles.front().torch)}};
  for (const std::string& gap : comparison.gaps) result.tally.not_tested.push_back({kRankCheck, gap});
  if (comparison.compared == 0) {
    result.tally.not_tested.push_back({kRankCheck, "no captured graph has a collective"});
    return result;
  }
  result.tally.counts["checks"][kRankCheck] = comparison.compared;
  if (comparison.differences.empty()) {
    result.remarks.push_back(text("The {} captured ranks agree on the collectives of {}.", comparison.most_ranks,
                                  counted(comparison.compared, "graph")));
  }
  for (const intake::RankDifference& difference : comparison.differences) {
    const std::string& graph = difference.graphs.front();
    const std::string run = absolute_path(parent_folder(parent_folder(parent_folder(graph))));
    const Cause cause = {kWholeCompile, kRankCheck, difference.symptom};
    result.faults.push_back({{cause, difference.headline, difference.evidence, difference.hazard},
                             {difference.details, {}, Json::object({{"capture", run}})},
                             graph});
  }
  return result;
}

class ScheduleTools final : public SuiteTools {
 public:
  Json picture(const StoredFinding& finding) const override {
    const Json nothing = Json::object();
    return picture_data(read_graph(finding.case_path()).graph,
                        finding.fields().find("evidence").value_or(Field(nothing, "")));
  }

  std::optional<CaseView> view(std::string_view case_text, const std::string& source,
                               const ViewOptions& options) const override {
    return view_graph(parse_graph(case_text, source), options);
  }

  std::vector<std::string> costly_checks() const override { return {"metamorphic"}; }

  bool holds_a_model(const std::string& folder) const override { return intake::holds_a_model(folder); }
  std::string_view capture_flag() const override { return "--ranks"; }

  CaptureCheck check_captures(const std::vector<std::string>& paths, SuiteOptions& options) const override {
    std::vector<intake::Compile> compiles;
    for (const std::string& path : paths) std::ranges::move(intake::compiles_under(path), std::back_inserter(compiles));
    const intake::RankComparison comparison = intake::compare_ranks(compiles);
    const auto flag = options.flags.find(capture_flag());
    if (comparison.most_ranks > 1) {
      if (flag == options.flags.end())
        return {.tally = {.not_tested = {{kRankCheck, "the capture has several ranks, which --ranks compares"}}}};
      options.flags.erase(flag);  // Real ranks take the place of made-up ones.
      return rank_faults(compiles, comparison);
    }
    if (flag == options.flags.end() || !flag->second.empty()) return {};
    throw InputError(
        text("--ranks without a number compares the ranks of a capture, but {}; give --ranks N to make up N ranks",
             compiles.empty() ? "there is no capture here" : "no run of this one has more than one"));
  }

  std::optional<CaptureCheck> recheck_capture(const StoredFinding& finding) const override {
    if (finding.cause.method != kWholeCompile || finding.cause.check != kRankCheck) return std::nullopt;
    const std::string capture = finding.fields()["evidence"]["capture"].string();
    if (!is_folder(capture))
      throw InputError(text("{}: its capture {} is gone", display(finding.folder), display(capture)));
    SuiteOptions options = {.flags = {{std::string(capture_flag()), ""}}};
    return check_captures({capture}, options);
  }

  std::vector<SavedCompile> saved_compiles(const std::string& given) const override {
    const std::string path = file_name(given) == intake::kFusedFile ? parent_folder(given) : given;
    const std::vector<intake::Compile> compiles = intake::compiles_under(path);
    std::vector<SavedCompile> saved;
    for (const intake::Compile& compile : compiles) {
      if (!path_exists(text("{}/{}", compile.folder, intake::kSavedGraphFile))) continue;
      const std::string pipeline = join(compile.passes, "+");
      // A capture names a custom pass with its module, and so with a dot.
      saved.push_back({compile.folder, compile.graph_path(), pipeline.empty() ? "estimate" : pipeline,
                       pipeline.contains('.') ? "It ran a pass of the script's own, which was not saved." : ""});
    }
    if (saved.empty() && !compiles.empty())
      throw InputError(text("{}: no FX graph was saved; capture with --save-compile", display(path)));
    return saved;
  }
};

}  // namespace

const SuiteTools& suite_tools() {
  static const ScheduleTools kTools;
  return kTools;
}

}  // namespace peakfuzz::schedule
