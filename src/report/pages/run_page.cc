#include "src/report/pages/run_page.h"

#include <set>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/failure.h"
#include "src/engine/model_facts.h"
#include "src/engine/saved_summary.h"
#include "src/report/diff_report.h"
#include "src/report/pages/finding_data.h"
#include "src/report/pages/page.h"

namespace peakfuzz {
namespace {

Json comparison_data(const Comparison& comparison) {
  Json changes = Json::array();
  const auto add = [&](const std::string& method, const std::string& what, bool is_idle) {
    changes.push(Json::object({{"method", method}, {"what", what}, {"idle", is_idle}}));
  };
  for (const Movement& movement : comparison.moved)
    add(movement.method, movement_text(movement), movement.is_now_idle());
  for (const ChangedResult& change : comparison.changed) add(change.method, change_text(change), false);
  return Json::object({{"before", comparison.before}, {"after", comparison.after}, {"changes", changes}});
}

class RunReader {
 public:
  explicit RunReader(std::string folder) : folder_(std::move(folder)) {}

  RunPage write() {
    std::vector<std::string> summaries;
    for (const std::string& path : files_under(folder_)) {
      const std::string home = parent_folder(path);
      if (file_name(path) == kSummaryFile) summaries.push_back(home);
      if (file_name(path) != "finding.json") continue;
      if (!link_to(home).empty() && path_exists(text("{}/{}", home, kInspectionFile))) continue;
      homes_.insert(link_to(home));
    }
    if (summaries.empty() && homes_.empty()) {
      throw InputError(text("{}: the folder has no finding and no {}; give the --out of `fuzz` or `check`",
                            display(folder_), kSummaryFile));
    }
    for (const std::string& home : summaries) or_note_problem([&] { add_runs(home); });
    for (const std::string& link : homes_) or_note_problem([&] { add_finding(link); });
    if (runs_.empty() && findings_.empty()) throw InputError(page_.problems.front());

    Json data = Json::object({{"title", folder_}, {"problems", Json::list(page_.problems)}});
    data.set("severities", severities_data()).set("runs", std::move(runs_)).set("findings", std::move(findings_));
    page_.path = text("{}/{}", folder_, kIndexFile);
    page_.displaced = write_index(folder_, PageKind::kRun, page_html(PageKind::kRun, folder_, data));
    return std::move(page_);
  }

 private:
  // One damaged file must not hide the other findings.
  template <class Read>
  void or_note_problem(Read read) {
    try {
      read();
    } catch (const InputError& error) {
      page_.problems.emplace_back(error.what());
    }
  }

  // Empty, or with a final slash.
  std::string link_to(const std::string& inner) const {
    return inner.size() <= folder_.size() ? "" : inner.substr(folder_.size() + 1) + '/';
  }

  void add(Json finding) {
    const Field data(finding, "");
    ++(data.flag("earlier", false) ? page_.earlier : data["hazard"].flag() ? page_.hazards : page_.findings);
    findings_.push_back(std::move(finding));
  }

  void add_finding(const std::string& link) {
    const std::string home = link.empty() ? folder_ : text("{}/{}", folder_, link.substr(0, link.size() - 1));
    Json data = finding_data(load_finding(home), link, page_.problems);
    add(data.set("earlier", earlier_.contains(link)).set("fixed", fixed_.contains(link)));
  }

  static Json run_data(const Field& file) {
    Json run = Tally::from_json(file).json().set("interrupted", file.flag("interrupted", false));
    run.set("cases", file["cases"].natural()).set("seconds", file["seconds"].number());
    for (const auto* key : {"suite", "engine", "error"}) run.set(key, file.string(key, ""));
    if (const auto seed = file.find("seed")) run.set("seed", std::to_string(seed->natural()));
    add_evidence(run, record_in<ModelFacts>(file));
    if (file.find("sides"))
      run.set("comparison", comparison_data(Comparison::of(RunReport::of(file.json())).value_or(Comparison())));
    Json stale = Json::array();
    for (const Field& entry : file.items("stale_known")) stale.push(Cause::from_json(entry).json());
    return run.set("stale_known", std::move(stale)).set("remarks", Json::list(file.strings("remarks")));
  }

  void add_runs(const std::string& home) {
    const FolderOfRuns saved = load_runs(home);
    for (const std::string& name : saved.not_findings) earlier_.insert(text("{}{}/", link_to(home), name));
    // A summary at the top is a merge's, which already counts the runs further down.
    if (home != folder_ && path_exists(text("{}/{}", folder_, kSummaryFile))) return;
    for (const SavedRun& run : saved.runs) {
      const std::string source = display(run.file);
      const Field file(run.summary, source);
      runs_.push_back(run_data(file).set("link", link_to(home)));
      if (const auto error = file.find("error")) page_.errors.push_back(text("{}: {}", display(home), error->string()));
      for (const Field& entry : file.items("fixed"))
        fixed_.insert(text("{}{}/", link_to(home), folder_of_entry(entry)));
      for (const bool hazard : {false, true}) {
        for (const Field& entry : file.items(hazard ? "hazards" : "findings")) {
          const std::string link = text("{}{}/", link_to(home), folder_of_entry(entry));
          if (!homes_.contains(link)) add(entry_data(entry).set("hazard", hazard));
        }
      }
    }
  }

  std::string folder_;
  std::set<std::string> homes_;    // The findings' folders, as links.
  std::set<std::string> earlier_;  // Those that the latest runs did not show.
  std::set<std::string> fixed_;    // Those of them that the base of a diff showed.
  Json::Array runs_;
  Json::Array findings_;
  RunPage page_;
};

}  // namespace

RunPage write_run_page(const std::string& folder) {
  if (!is_folder(folder)) throw InputError(text("{}: not a folder", display(folder)));
  const std::string trimmed = without_final_slash(folder);
  return RunReader(trimmed == "/" ? "/." : trimmed).write();
}

}  // namespace peakfuzz
