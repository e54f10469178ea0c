#include "src/workflows/merge_inputs.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "src/base/archive.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/finding.h"
#include "src/report/pages/run_page.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::string real_path(const std::string& path) { return std::filesystem::weakly_canonical(absolute_path(path)); }

bool lies_in(const std::string& path, const std::string& folder) {
  const auto with_slash = [](const std::string& real) { return real.ends_with('/') ? real : real + '/'; };
  return with_slash(real_path(path)).starts_with(with_slash(real_path(folder)));
}

bool is_named_as_tar(std::string_view file) {
  return file.ends_with(".tar") || file.ends_with(".tar.gz") || file.ends_with(".tgz");
}

// An archive has the names of its entries as plain text, even if it is encrypted or cut short. An empty one is a failed
// download. A tar file with only a finding is from `inspect --archive`, and so a copy.
bool may_hold_a_run(const std::string& archive) {
  try {
    const bool is_tar = is_named_as_tar(archive);
    const auto [bytes, cut_short] = read_file(archive, {.gunzip = is_tar, .first_bytes = kMaxFileBytes});
    return bytes.empty() || cut_short || bytes.contains(kSummaryFile) || bytes.contains(".runs/") ||
           (!is_tar && bytes.contains("finding.json"));
  } catch (const InputError&) {
    return true;
  }
}

class InputFinder {
 public:
  InputFinder(MergeInputs& inputs, const std::vector<std::string>& given, const std::string& out)
      : inputs_(inputs), given_(given), out_(real_path(out)) {}

  // Each returns whether there is anything to merge.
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

  bool unpack(const std::string& archive) {
    const std::string& folder = unpacked(archive);
    in_archive_ = true;
    const bool any = walk(folder);
    in_archive_ = false;
    return any;
  }

  void finish() {
    // A corpus may lie outside the folder of its run.
    for (const std::string& corpus : corpora_) {
      for (const std::string& file : is_folder(corpus) ? files_under(corpus) : std::vector<std::string>()) {
        if (useful_.emplace(real_path(file), true).second) take_case(file);
      }
    }
    choose_runs();
    std::erase_if(inputs_.findings, [&](const std::string& folder) { return history_.contains(real_path(folder)); });
    for (const std::string& folder : inputs_.findings) {
      if (listed_.contains(real_path(folder))) continue;
      // `confirm` may change the file, and the finding is still the same one.
      const std::string id = text("{:016x}", stable_hash(load_finding(folder).document.erase("confirm").line()));
      if (std::ranges::contains(inputs_.ids, id)) continue;
      inputs_.ids.push_back(id);
      inputs_.strays.push_back(folder);
    }
  }

 private:
  const std::string& unpacked(const std::string& archive) {
    if (!inputs_.archives.contains(archive)) {
      auto folder = std::make_unique<TempFolder>();
      unpack_archive(archive, *folder);
      inputs_.archives[archive] = std::move(folder);
    }
    return inputs_.archives[archive]->path();
  }

  // An archive that only lies in a folder may have nothing to do with peakfuzz.
  bool take_archive(const std::string& file) {
    if ((in_archive_ || is_named_as_tar(file)) && !may_hold_a_run(file)) {
      inputs_.remarks.push_back(text("Passed over {}, which holds no run.", display(file)));
      return false;
    }
    if (in_archive_) {
      throw HarnessError(inputs_.located(
          text("a run may be missing: {} is an archive in an archive; unpack the outer one", display(file))));
    }
    if (std::error_code gone; std::filesystem::file_size(file, gone) == 0)
      throw HarnessError(text("a run may be missing: {} is empty", display(file)));
    try {
      unpacked(file);
    } catch (const InputError& error) {
      if (may_hold_a_run(file)) throw HarnessError(text("a run may be missing: {}", error.what()));
      inputs_.remarks.push_back(text("Passed over {}.", error.what()));
      return false;
    }
    return unpack(file);
  }

  // Somebody else's summary must not get the user's cases into a folder that is made to be sent on.
  void take_corpus(const Field& summary, const std::string& file) {
    const std::string corpus = summary.string("corpus", "");
    if (!is_folder(corpus)) return;
    const auto holds_it = [&](const std::string& folder) { return lies_in(corpus, folder); };
    if (holds_it(".") || std::ranges::any_of(given_, holds_it) || names_own_corpus(summary)) {
      corpora_.insert(corpus);
    } else {
      inputs_.remarks.push_back(
          text("Passed over the corpus {} that {} names; give it to `merge` if you want its cases.", display(corpus),
               display(file)));
    }
  }

  void choose_runs() {
    std::ranges::stable_sort(runs_, std::greater(),
                             [](const auto& run) { return std::pair(run.first.size(), run.second.scope.is_merge); });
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
  }

  bool take(const std::string& file) {
    const std::string folder = parent_folder(file);
    // What `inspect` writes is only a view of a case or of a finding.
    if (path_exists(text("{}/{}", folder, kInspectionFile))) return false;
    if (is_finding(folder)) {
      // `diff` saves under fixed/ what only its base showed, which is no finding of the run.
      if (!is_finding(file) || file_name(parent_folder(folder)) == "fixed") return false;
      inputs_.findings.push_back(folder);
      return true;
    }
    if (file.ends_with(".zip") || is_named_as_tar(file)) return take_archive(file);
    if (file_name(file) != kSummaryFile) return take_case(file);
    FolderOfRuns saved = load_runs(folder, real_path(folder) == out_);
    for (SavedRun& run : saved.runs) take_run(std::move(run));
    for (const std::string& name : saved.not_findings) history_.insert(real_path(text("{}/{}", folder, name)));
    inputs_.replaced.append_range(saved.replaced);
    return true;
  }

  void take_run(SavedRun run) {
    const std::string label = display(run.file);
    const Field summary(run.summary, label);
    for (const std::string& name : run.findings) listed_.insert(real_path(text("{}/{}", run.folder, name)));
    take_corpus(summary, run.file);
    std::vector<std::string> ids = summary.strings("merged");
    if (ids.empty()) ids = {run.id};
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
    inputs_.cases.emplace_back(suite->parse(content, display(file))->text(), origins_in(content, display(file)));
    return true;
  }

  MergeInputs& inputs_;
  const std::vector<std::string>& given_;
  std::string out_;
  bool in_archive_ = false;
  std::vector<std::pair<std::vector<std::string>, SavedRun>> runs_;  // Each with the ids that it stands for.
  std::map<std::string, bool> useful_;  // For each file that was met, whether it was taken.
  std::set<std::string> listed_;
  std::set<std::string> history_;
  std::set<std::string> corpora_;
  std::map<const SuiteKind*, std::unique_ptr<Suite>> suites_;
};

}  // namespace

std::string MergeInputs::located(std::string message) const {
  for (const auto& [archive, folder] : archives) {
    const std::string& unpacked = folder->path();
    for (std::size_t at = 0; (at = message.find(unpacked, at)) != std::string::npos; at += archive.size())
      message.replace(at, unpacked.size(), archive);
  }
  return message;
}

void refuse_runs_in_out(const std::vector<std::string>& paths, const std::string& out) {
  if (!is_folder(out) || std::ranges::none_of(paths, [&](const std::string& path) { return lies_in(out, path); }))
    return;
  for (const std::string& file : files_under(out)) {
    const auto names_it = [&](const std::string& path) { return lies_in(path, out) && lies_in(file, path); };
    if (file_name(file) != kSummaryFile || std::ranges::any_of(paths, names_it)) continue;
    const std::string folder = parent_folder(file);
    if (std::ranges::any_of(load_runs(folder, true).runs, [](const SavedRun& run) { return !run.scope.is_merge; })) {
      throw InputError(text("--out: {} holds one of the runs to merge, which would be left out; name another folder",
                            display(folder)));
    }
  }
}

MergeInputs find_merge_inputs(const std::vector<std::string>& paths, const std::string& out) {
  MergeInputs inputs;
  InputFinder finder(inputs, paths, out);
  try {
    for (const std::string& given : paths) {
      const std::string path = without_final_slash(given);
      if (!is_folder(path) && !is_archive(path))
        throw InputError(text("{}: not a folder or an archive", display(path)));
      if (!(is_folder(path) ? finder.walk(path) : finder.unpack(path)))
        throw InputError(text("{}: it has no {}, no finding and no case", display(path), kSummaryFile));
    }
    finder.finish();
  } catch (const InputError& error) {
    throw InputError(inputs.located(error.what()));
  }
  if (inputs.ids.empty() && inputs.cases.empty())
    throw InputError(text("{}: it has no run that ended, no finding and no case", display(paths.front())));
  return inputs;
}

}  // namespace peakfuzz
