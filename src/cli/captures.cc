#include "src/cli/captures.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/cli/conclusion.h"
#include "src/cli/console.h"
#include "src/engine/finding.h"
#include "src/engine/known.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/suites/schedule/intake/rank_comparison.h"
#include "src/suites/suites.h"

namespace peakfuzz {
using namespace schedule;
namespace {

// Any pass may have set the ranks apart, or the script itself.
constexpr const char* kMethod = "compile";
constexpr const char* kCheck = "rank-divergence";
constexpr std::size_t kPiecesOverEachNode = 4;
constexpr std::size_t kMostPiecesOfAGraph = 400;

std::vector<intake::Compile> compiles_of(const Options& options) {
  std::vector<intake::Compile> all;
  for (const std::string& path : options.paths)
    std::ranges::move(intake::compiles_under(path), std::back_inserter(all));
  return all;
}

// What a file says that it is, unless it may be a case, whole or damaged. Empty if it says nothing.
std::optional<std::string> other_format(std::string_view content) {
  const auto mentioned = [&](const SuiteKind* suite) { return content.contains(suite->format); };
  try {
    // No list is kept, so a large file takes no memory.
    const Json top = parse_json(content, "", [](std::string_view, const Json&) { return true; });
    const Json* stated = top.find("format");
    std::string format = stated != nullptr && stated->as<std::string>() != nullptr ? *stated->as<std::string>() : "";
    if (std::ranges::contains(suites(), format, &SuiteKind::format)) return std::nullopt;
    return format;
  } catch (const InputError&) {
    // Other programs write NaN, or one value to a line.
    const bool may_be_case =
        content.empty() || content.contains("\"nodes\"") || std::ranges::any_of(suites(), mentioned);
    return may_be_case ? std::nullopt : std::optional("");
  }
}

// Stands in for a target while a finding is saved: the compile has already run.
class Recorded final : public Judge {
 public:
  Recorded(std::string release, Explanation explanation)
      : release_(std::move(release)), explanation_(std::move(explanation)) {}

  std::vector<Failure> judge(const Case& /*judged*/, const Query& /*query*/) override { return {}; }
  Explanation explain(const Case& /*failing*/, const Failure& /*failure*/) override { return explanation_; }
  std::string target_name() const override { return "a capture of torch " + display(release_); }
  std::vector<std::string> methods() const override { return {kMethod}; }
  Tally tally(bool /*with_coverage*/) override { return {}; }

 private:
  std::string release_;
  Explanation explanation_;
};

}  // namespace

CapturedRanks::CapturedRanks(const Options& options)
    : rest_(options), most_ranks_(intake::compare_ranks(compiles_of(options)).most_ranks) {
  wanted_ = !options.ranks.empty() && most_ranks_ > 1;
  if (wanted_) rest_.ranks.clear();
  if (rest_.ranks == kCapturedRanks) {
    throw InputError(
        text("--ranks without a number compares the ranks of a capture, but {}; give --ranks N to make "
             "up N ranks",
             most_ranks_ == 0 ? "there is no capture here" : "no run of this one has more than one"));
  }
}

void CapturedRanks::report(const Suite& suite, const std::string& out, Summary& summary) const {
  std::vector<NotTested>& gaps = summary.tally.not_tested;
  if (most_ranks_ > 1 && !wanted_) gaps.push_back({kCheck, "the capture has several ranks, which --ranks compares"});
  if (!wanted_) return;
  const std::vector<intake::Compile> compiles = compiles_of(rest_);
  const intake::RankComparison comparison = intake::compare_ranks(compiles);
  for (const std::string& gap : comparison.gaps) gaps.push_back({kCheck, gap});
  if (comparison.compared == 0) {
    gaps.push_back({kCheck, "no captured graph has a collective"});
    return;
  }
  summary.tally.counts["checks"][kCheck] += comparison.compared;
  if (comparison.differences.empty()) {
    summary.remarks.push_back(text("The {} captured ranks agree on the collectives of {}.", most_ranks_,
                                   counted(comparison.compared, "graph")));
  }
  const KnownFile known = rest_.known.empty() ? KnownFile() : KnownFile::read(rest_.known);
  for (const intake::RankDifference& difference : comparison.differences) {
    const Cause cause = {kMethod, kCheck, difference.symptom};
    const bool hazard = difference.hazard && !std::ranges::contains(rest_.fail_on, kCheck);
    const auto same = [&](const Finding& other) { return other.cause == cause && other.hazard == hazard; };
    if (const auto earlier = std::ranges::find_if(summary.findings, same); earlier != summary.findings.end()) {
      ++earlier->count;
      continue;
    }
    const std::string& source = difference.graphs.front();
    const CasePtr graph = suite.parse(read_text(source), display(source));
    Finding finding = {.cause = cause, .original = graph, .count = 1, .hazard = hazard};
    finding.minimized = {graph, {cause, difference.headline, difference.evidence, hazard}};
    finding.known =
        std::ranges::any_of(known.entries, [&](const KnownEntry& entry) { return entry.cause.covers(cause); });
    std::erase_if(summary.stale_known, [&](const KnownEntry& entry) { return entry.cause.covers(cause); });
    if (!out.empty()) {
      finding.path = unused_path(text("{}/{}", out, cause.id()));
      const std::string run = absolute_path(parent_folder(parent_folder(parent_folder(source))));
      Recorded recorded(compiles.front().torch, {difference.details, {}, Json::object({{"capture", run}})});
      save_finding(suite, recorded, {.suite = summary.context.suite, .sources = {source}}, finding);
    }
    summary.remarks.push_back(difference.headline);
    summary.findings.push_back(std::move(finding));
  }
}

std::optional<ExitCode> replay_captured_ranks(const Options& options, const std::string& path) {
  if (!is_finding(path)) return std::nullopt;
  const StoredFinding stored = load_finding(path);
  if (stored.cause.method != kMethod || stored.cause.check != kCheck) return std::nullopt;
  const std::string file = stored.folder + "/finding.json";
  const std::string label = display(file);
  const Json document = parse_json(read_text(file), label);
  Options again = options;
  again.paths = {Field(document, label)["evidence"]["capture"].string()};
  again.ranks = kCapturedRanks;
  if (!stored.hazard) again.fail_on.emplace_back(kCheck);
  if (!is_folder(again.paths.front()))
    throw InputError(text("{}: its capture {} is gone", display(path), display(again.paths.front())));
  Summary summary = {.context = stored.context, .cases = 1, .tally = {.target = "a capture"}};
  CapturedRanks(again).report(*suite_named(stored.context.suite).make({}), "", summary);
  return conclude(again, std::move(summary));
}

std::vector<std::string> cases_under(const std::string& folder) {
  std::vector<std::string> cases;
  std::vector<std::string> strangers;
  for (const std::string& file : files_under(folder)) {
    if (is_finding(parent_folder(file))) {
      if (file_name(file) == "case.json") cases.push_back(file);
    } else if (file.ends_with(".json") || file.ends_with(".json.gz")) {
      const std::optional<std::string> format = other_format(read_text(file));
      if (!format) cases.push_back(file);
      if (format && !format->starts_with("peakfuzz.")) strangers.push_back(file);
    }
  }
  if (!strangers.empty()) {
    say(text("Passed over {} without the \"format\" of a case, such as {}\n", counted(strangers.size(), "JSON file"),
             display(strangers.front())));
  }
  return cases;
}

Neighbourhood::Neighbourhood(const Options& options, const SuiteKind& kind, const Suite& suite, std::size_t most_nodes,
                             std::uint64_t seed)
    : suite_(suite), seed_(seed), most_nodes_(most_nodes) {
  for (const std::string& folder : options.corpora) {
    if (!intake::holds_a_model(folder)) {
      other_corpora_.push_back(folder);
      continue;
    }
    if (kind.format != kGraphFormat)
      throw InputError(
          text("--corpus: {} holds a model's graphs, which only the schedule suite takes", display(folder)));
    const std::size_t before = pieces_.size();
    for (const std::string& file : cases_under(folder)) {
      const CasePtr graph = suite.parse(read_text(file), display(file));
      if (graph->nodes() == 0 || is_finding(parent_folder(file))) continue;
      Random random(~seed, graphs_++);
      if (graph->nodes() <= most_nodes) {
        pieces_.push_back(graph);
        continue;
      }
      ++large_graphs_;
      // A mutation cuts a large graph down to a run of its nodes, and its few edits mostly fall outside that.
      const std::size_t count = std::min(kPiecesOverEachNode * graph->nodes() / most_nodes, kMostPiecesOfAGraph);
      for (std::size_t i = 0; i < count; ++i) pieces_.push_back(suite.mutate(*graph, random));
    }
    if (pieces_.size() == before) throw InputError(text("--corpus: {} has no graph with a node", display(folder)));
  }
}

CaseSource Neighbourhood::cases(std::vector<CasePtr> starts) const {
  std::erase_if(starts, [&](const CasePtr& start) { return start->nodes() > most_nodes_; });
  return [this, starts = std::move(starts)](std::uint64_t number) {
    if (number < starts.size()) return starts[number];
    Random random(seed_, number);
    CasePtr near = random.pick(starts);
    if (random.percent(10)) near = suite_.crossover(*near, *random.pick(starts), random);
    return suite_.mutate(*near, random);
  };
}

std::string Neighbourhood::remark() const {
  std::string searched = text("Searched near {} of the model.", counted(graphs_, "graph"));
  if (large_graphs_ == 0) return searched;
  return text("{} The {} above {} ran in pieces; `peakfuzz check` runs them whole.", searched, large_graphs_,
              counted(most_nodes_, "node"));
}

}  // namespace peakfuzz
