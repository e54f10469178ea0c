#include "src/suites/schedule/tools/suite_tools.h"

#include <algorithm>
#include <iterator>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/suites/schedule/intake/rank_comparison.h"
#include "src/suites/schedule/intake/recorded_orders.h"
#include "src/suites/schedule/pages/picture.h"
#include "src/suites/schedule/tools/comparison.h"
#include "src/suites/schedule/tools/compile_facts.h"

namespace peakfuzz::schedule {
namespace {

constexpr const char* kRankCheck = "rank-divergence";

Json capture_of(const std::string& graph) {
  return Json::object({{"capture", absolute_path(parent_folder(parent_folder(parent_folder(graph))))}});
}

void add_estimate_fault(const intake::Compile& compile, CaptureCheck& result) {
  constexpr std::int64_t kLeastShortfall = std::int64_t{64} << 10;
  for (const auto& [name, size, assumed] : compile.undersized_inputs) {
    if (size <= 2 * assumed || size - assumed < kLeastShortfall) continue;
    const std::string headline =
        text("Inductor's estimate takes the input {} for {}, which is its last read, but it has {}.", display(name),
             counted(assumed, "byte"), counted(size, "byte"));
    const Cause cause = {"reorder_for_peak_memory", "estimate", "an input is sized by its last read"};
    result.faults.push_back(
        {{cause, headline, Json::object(), true},
         {text("The graph is {}.\n", display(compile.folder)), {}, capture_of(compile.graph_path())},
         compile.graph_path()});
    return;
  }
}

void add_order_faults(const intake::Compile& compile, CaptureCheck& result) {
  constexpr const char* kWhat = "the order that a captured compile chose";
  const auto note_gap = [&](const NotTested& gap) {
    if (!std::ranges::contains(result.tally.not_tested, gap)) result.tally.not_tested.push_back(gap);
  };
  if (!compile.finished || !path_exists(text("{}/{}", compile.folder, intake::kUnfusedFile))) {
    note_gap({kWhat, text("{} has no final order, or no graph before fusion", display(compile.folder))});
    return;
  }
  if (!compile.storage_orders)
    note_gap({kWhat, "an older peakfuzz made the capture, which shows no views, sends, conditionals or draws"});
  for (const char* check : {"dependency", "ordering"}) ++result.tally.counts["checks"][check];
  for (const intake::OrderFault& fault : intake::judge_recorded_order(compile)) {
    const Json evidence = Json::object({{"earlier", fault.earlier}, {"later", fault.later}});
    result.faults.push_back({{{fault.stage, fault.check, fault.symptom}, fault.headline, evidence, fault.hazard},
                             {fault.details, {}, capture_of(compile.graph_path())},
                             compile.graph_path()});
  }
  add_estimate_fault(compile, result);
}

void add_rank_faults(const intake::RankComparison& comparison, CaptureCheck& result) {
  for (const std::string& gap : comparison.gaps) result.tally.not_tested.push_back({kRankCheck, gap});
  if (comparison.compared == 0) {
    result.tally.not_tested.push_back({kRankCheck, "no captured graph has a collective"});
    return;
  }
  result.tally.counts["checks"][kRankCheck] = comparison.compared;
  if (comparison.differences.empty()) {
    result.remarks.push_back(text("The {} captured ranks agree on the collectives of {}.", comparison.most_ranks,
                                  counted(comparison.compared, "graph")));
  }
  for (const intake::RankDifference& difference : comparison.differences) {
    const std::string& graph = difference.graphs.front();
    // It names no pass, because any pass, or the script itself, may have made the ranks differ.
    const Cause cause = {intake::kWholeCompile, kRankCheck, difference.symptom};
    result.faults.push_back({{cause, difference.headline, difference.evidence, difference.hazard},
                             {difference.details, {}, capture_of(graph)},
                             graph});
  }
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
    CaptureCheck result;
    if (!compiles.empty()) result.tally.target = "a capture of torch " + display(compiles.front().torch);
    for (const intake::Compile& compile : compiles) add_order_faults(compile, result);
    if (comparison.most_ranks > 1) {
      if (flag != options.flags.end()) options.flags.erase(flag);  // Real ranks take the place of made-up ones.
      add_rank_faults(comparison, result);
      return result;
    }
    if (flag == options.flags.end() || !flag->second.empty()) return result;
    throw InputError(
        text("--ranks without a number compares the ranks of a capture, but {}; give --ranks N to make up N ranks",
             compiles.empty() ? "there is no capture here" : "no run of this one has more than one"));
  }

  std::optional<CaptureCheck> recheck_capture(const StoredFinding& finding) const override {
    const Json* evidence = finding.document.find("evidence");
    if (evidence == nullptr || evidence->find("capture") == nullptr) return std::nullopt;
    const std::string capture = finding.fields()["evidence"]["capture"].string();
    if (!is_folder(capture))
      throw InputError(text("{}: its capture {} is gone", display(finding.folder), display(capture)));
    SuiteOptions options;
    if (finding.cause.check == kRankCheck) options.flags.emplace(capture_flag(), "");
    CaptureCheck again = check_captures({capture}, options);
    std::erase_if(again.faults, [&](const auto& fault) { return fault.failure.cause.check != finding.cause.check; });
    return again;
  }

  std::vector<CompileFacts> describe_capture(const std::string& folder) const override {
    std::vector<CompileFacts> facts;
    for (const intake::Compile& compile : intake::compiles_under(folder)) facts.push_back(facts_of(compile));
    return facts;
  }

  std::vector<SavedCompile> saved_compiles(const std::string& given) const override {
    const std::string path = file_name(given) == intake::kFusedFile ? parent_folder(given) : given;
    const std::vector<intake::Compile> compiles = intake::compiles_under(path);
    std::vector<SavedCompile> saved;
    for (const intake::Compile& compile : compiles) {
      const auto has = [&](const char* name) { return path_exists(text("{}/{}", compile.folder, name)); };
      if (!has(intake::kSavedGraphFile) && !has(intake::kPickledGraphFile)) continue;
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
