#include "src/workflows/merge.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/corpus.h"
#include "src/engine/merger.h"
#include "src/engine/saved_summary.h"
#include "src/report/pages/run_page.h"
#include "src/suites/suites.h"
#include "src/workflows/run.h"

namespace peakfuzz {
namespace {

// What lies in the folders that `merge` was given, at any depth.
struct MergeInputs {
  std::vector<SavedRun> runs;       // Without those that an earlier merge among them already holds.
  std::vector<std::string> ids;     // Of the runs that these stand for.
  std::vector<std::string> strays;  // Folders of findings that no summary lists.
  std::vector<std::string> cases;   // The text of each case of a corpus, as add_to_corpus() takes it.
};

std::string real_path(const std::string& path) { return std::filesystem::weakly_canonical(absolute_path(path)); }

class InputFinder {
 public:
  explicit InputFinder(const std::string& out) : out_(real_path(out)) {}

  // Returns whether the folder holds anything to merge.
  bool walk(const std::string& folder) {
    const bool may_enter_out = (real_path(folder) + '/').starts_with(out_ + '/');
    bool any = false;
    for (const std::string& file : files_under(folder)) {
      const std::string real = real_path(file);
      if (!may_enter_out && real.starts_with(out_ + '/')) continue;
      if (!useful_.contains(real)) useful_[real] = take(file);
      any |= useful_[real];
    }
    return any;
  }

  MergeInputs finish() && {
    // A corpus may lie outside the folder of its run.
    for (const std::string& corpus : corpora_) {
      for (const std::string& file : is_folder(corpus) ? files_under(corpus) : std::vector<std::string>()) {
        if (useful_.emplace(real_path(file), true).second) take_case(file);
      }
    }
    std::erase_if(inputs_.strays, [&](const std::string& folder) { return listed_.contains(real_path(folder)); });
    std::ranges::stable_sort(runs_, std::greater(), [](const auto& run) { return run.first.size(); });
    for (auto& [ids, run] : runs_) {
      const auto held =
          std::ranges::count_if(ids, [&](const auto& id) { return std::ranges::contains(inputs_.ids, id); });
      if (std::cmp_equal(held, ids.size())) continue;
      if (held != 0) {
        throw InputError(
            text("{}: another merge among the folders holds some of the same runs, which would count "
                 "twice; merge the runs' own folders",
                 display(run.file)));
      }
      inputs_.ids.insert(inputs_.ids.end(), ids.begin(), ids.end());
      inputs_.runs.push_back(std::move(run));
    }
    return std::move(inputs_);
  }

 private:
  bool take(const std::string& file) {
    const std::string folder = parent_folder(file);
    // What `inspect` writes is only a view of a case or of a finding.
    if (path_exists(text("{}/{}", folder, kInspectionFile))) return false;
    if (is_finding(folder)) {
      // `diff` saves under fixed/ what only its base showed, which is no finding of the run.
      if (!is_finding(file) || file_name(parent_folder(folder)) == "fixed") return false;
      inputs_.strays.push_back(folder);
      return true;
    }
    if (file_name(file) != kSummaryFile) return take_case(file);
    for (SavedRun& run : load_runs(folder)) take_run(std::move(run));
    return true;
  }

  void take_run(SavedRun run) {
    const std::string label = display(run.file);
    const Field summary(run.summary, label);
    for (const char* list : {"findings", "hazards"}) {
      for (const Field& entry : summary.items(list))
        listed_.insert(real_path(run.folder + '/' + file_name(entry.string("path", ""))));
    }
    if (const auto corpus = summary.find("corpus")) corpora_.insert(corpus->string());
    std::vector<std::string> ids = summary.strings("merged");
    if (ids.empty()) ids = {summary["run"].string()};
    runs_.emplace_back(std::move(ids), std::move(run));
  }

  bool take_case(const std::string& file) {
    if (!file.ends_with(".json") && !file.ends_with(".json.gz")) return false;
    const std::string content = read_text(file);
    const SuiteKind& kind = suite_of_file(content);
    if (!content.contains(quoted(kind.format))) return false;
    if (stated_format(content, display(file)) != kind.format) return false;  // A summary or a known file quotes cases.
    std::unique_ptr<Suite>& suite = suites_[&kind];
    if (suite == nullptr) suite = kind.make({});
    inputs_.cases.push_back(suite->parse(content, display(file))->text());
    return true;
  }

  std::string out_;
  MergeInputs inputs_;
  std::vector<std::pair<std::vector<std::string>, SavedRun>> runs_;  // Each with the ids that it stands for.
  std::map<std::string, bool> useful_;  // For each file that was met, whether it was taken.
  std::set<std::string> listed_;
  std::set<std::string> corpora_;
  std::map<const SuiteKind*, std::unique_ptr<Suite>> suites_;
};

// Passes over `out`, unless `folders` names it.
MergeInputs find_merge_inputs(const std::vector<std::string>& folders, const std::string& out) {
  InputFinder finder(out);
  for (const std::string& given : folders) {
    const std::string folder = without_final_slash(given);
    if (!is_folder(folder)) throw InputError(text("{}: not a folder", display(folder)));
    if (!finder.walk(folder))
      throw InputError(text("{}: the folder has no {}, no finding and no case", display(folder), kSummaryFile));
  }
  return std::move(finder).finish();
}

// Copies the finding that `entry` names, with the merged figures, and returns its new place.
std::string copy_finding(const Field& entry, bool hazard, const std::string& out) {
  const std::string from = entry["path"].string();
  std::string to = text("{}/{}", out, entry["id"].string());
  // A folder that is in the way is only replaced if it is an earlier copy of the same case.
  const auto case_of = [](const std::string& folder) { return read_bytes(folder + "/case.json"); };
  if (path_exists(to) && !(is_finding(to) && case_of(to) == case_of(from))) to = unused_path(to);

  std::vector<NamedText> files;
  for (const std::string& file : files_under(from)) {
    if (parent_folder(file) != from || is_finding(file)) continue;
    NamedText& copy = files.emplace_back(file_name(file), read_bytes(file));
    if (copy.name == "report.txt") restate_for_merge(copy.content, entry["count"].natural(), to);
  }
  Json finding = load_finding(from).document.set("hazard", hazard);
  for (const char* key : {"count", "known"}) finding.set(key, entry[key].json());
  files.push_back({"finding.json", finding.pretty()});
  write_folder(to, files);
  return to;
}

Json merged_summary(const MergeInputs& inputs) {
  Merger merger;
  for (const SavedRun& run : inputs.runs) merger.add_run(Field(run.summary, display(run.file)), run.folder);
  for (const std::string& folder : inputs.strays) merger.add_stray(load_finding(folder).fields(), folder);
  return merger.summary().set("versions", own_versions());
}

}  // namespace

RunReport merge_runs(const std::vector<std::string>& folders, const std::string& out, Listener& listener) {
  require_writable_folder(out);
  const MergeInputs inputs = find_merge_inputs(folders, out);
  Json summary = merged_summary(inputs);

  for (const bool hazard : {false, true}) {
    const char* list = hazard ? "hazards" : "findings";
    Json entries = Json::array();
    for (const Field& entry : Field(summary, "").items(list))
      entries.push(
          Json(entry.json()).set("path", entry.find("path") ? Json(copy_finding(entry, hazard, out)) : Json()));
    summary.set(list, std::move(entries));
  }
  const std::string corpus = out + "/corpus";
  const auto added = std::ranges::count_if(inputs.cases, [&](const auto& one) { return add_to_corpus(corpus, one); });
  if (!inputs.cases.empty()) {
    const std::string remark = text("Added {} to {}.", counted(added, "case"), display(corpus));
    summary.set("remarks", Json(*summary.find("remarks")).push(remark));
  }
  save_summary(out, summary.set("merged", Json::list(inputs.ids)));
  for (const std::string& problem : write_run_page(out).problems) listener.note(problem);
  return RunReport::of(std::move(summary));
}

}  // namespace peakfuzz
