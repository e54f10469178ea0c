#include "src/cli/merge_inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding.h"
#include "src/report/pages/run_page.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::string real_path(const std::string& path) { return std::filesystem::weakly_canonical(absolute_path(path)); }

class Search {
 public:
  explicit Search(const std::string& out) : out_(real_path(out)) {}

  // Returns whether it holds anything to merge.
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
      // What `diff` puts under fixed/ fails no longer.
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
    // A summary or a known file only quotes cases.
    const Json head = parse_json(content, display(file), [](std::string_view, const Json&) { return true; });
    if (head.find("format") == nullptr || *head.find("format") != Json(kind.format)) return false;
    std::unique_ptr<Suite>& suite = suites_[&kind];
    if (suite == nullptr) suite = kind.make({});
    inputs_.cases.push_back(suite->parse(content, display(file))->text());
    return true;
  }

  std::string out_;
  MergeInputs inputs_;
  std::vector<std::pair<std::vector<std::string>, SavedRun>> runs_;  // Each with the ids that it stands for.
  std::map<std::string, bool> useful_;                               // Each file that was met.
  std::set<std::string> listed_;
  std::set<std::string> corpora_;
  std::map<const SuiteKind*, std::unique_ptr<Suite>> suites_;
};

}  // namespace

MergeInputs find_merge_inputs(const std::vector<std::string>& folders, const std::string& out) {
  Search search(out);
  for (const std::string& folder : folders) {
    if (!is_folder(folder)) throw InputError(text("{}: not a folder", display(folder)));
    if (!search.walk(folder))
      throw InputError(text("{}: the folder has no {}, no finding and no case", display(folder), kSummaryFile));
  }
  return std::move(search).finish();
}

}  // namespace peakfuzz
