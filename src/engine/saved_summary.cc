#include "src/engine/saved_summary.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <span>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding.h"
#include "src/engine/finding_folder.h"
#include "src/engine/signature.h"

namespace peakfuzz {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;
constexpr const char* kRunsFolder = ".runs";
constexpr const char* kReplacedFolder = ".runs/replaced";
// The lists whose entries have a `path`, and the subfolders that those are in. All but the first two are from `diff`.
constexpr std::array kLists = {"findings", "hazards", "broke", "fixed", "changed"};
constexpr std::array kGroups = {"", "hazards/", "broke/", "fixed/", "changed/"};

std::string new_id() {
  std::random_device source;
  return text("{:08x}{:08x}", source(), source());
}

std::vector<fs::path> entries_of(const std::string& folder) {
  std::vector<fs::path> entries;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

// The folders that runs have saved right under `folder`, relative to it.
std::vector<std::string> saved_folders(const std::string& folder) {
  std::vector<std::string> names;
  for (const std::string_view group : kGroups) {
    for (const fs::path& path : entries_of(text("{}/{}", folder, group))) {
      const std::string name = path.filename();
      const bool is_change = group == "changed/" && name.contains("-changed-") && path_exists(path / "case.json");
      if (is_change || (is_folder(path) && is_finding(path))) names.push_back(text("{}{}", group, name));
    }
  }
  return names;
}

SavedRun read_run(const std::string& folder, const std::string& file) {
  const std::string label = display(file);
  SavedRun run = {folder, file, parse_json(read_text(file), label)};
  const Field root(run.summary, label);
  root.require_format(kSummaryFormat, kFormatVersion);
  run.id = root["run"].string();
  run.scope = RunScope::of(root);
  run.unfinished = root.flag("unfinished", false);
  run.replaces = root.strings("replaces");
  for (const char* list : kLists) {
    for (const Field& entry : root.items(list)) run.findings.insert(folder_of_entry(entry));
  }
  run.findings.erase("");
  return run;
}

// Each run that may still speak, once. The one of summary.json comes first, and then the newest.
std::vector<SavedRun> read_runs(const std::string& folder) {
  std::vector<std::pair<fs::file_time_type, std::string>> files;
  for (const fs::path& path : entries_of(text("{}/{}", folder, kRunsFolder))) {
    std::error_code gone;
    if (path.extension() == ".json") files.emplace_back(fs::last_write_time(path, gone), path);
  }
  // An upload may have left the hidden folder behind.
  files.emplace_back(fs::file_time_type::max(), text("{}/{}", folder, kSummaryFile));
  std::ranges::sort(files, std::greater());
  std::vector<SavedRun> runs;
  for (const auto& [time, file] : files) {
    try {
      SavedRun run = read_run(folder, file);
      if (!std::ranges::contains(runs, run.id, &SavedRun::id)) runs.push_back(std::move(run));
    } catch (const InputError&) {
      if (path_exists(file)) throw;  // A run on another machine may have replaced it just now.
    }
  }
  return runs;
}

std::set<std::string> replaced_among(const std::vector<SavedRun>& runs) {
  std::set<std::string> named;
  for (const SavedRun& run : runs) named.insert_range(run.replaces);
  std::set<std::string> replaced;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    // A mistyped command line may not have said which shard it was. Once it is put right, the others speak again.
    if (!runs[i].unfinished || !named.contains(runs[i].id)) replaced.insert_range(runs[i].replaces);
    if (runs[i].summary.find("replaces") != nullptr) continue;
    // The first release did not record this, so the order of the files has to tell.
    for (const SavedRun& older : std::span(runs).subspan(i + 1)) {
      if (runs[i].scope.overlaps(older.scope)) replaced.insert(older.id);
    }
  }
  return replaced;
}

// A stored id is never used as a name, since anyone may have written it.
std::string copy_of(const SavedRun& run) {
  const bool is_plain = !run.id.empty() && run.id.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (file_name(run.file) != kSummaryFile) return run.file;
  return text("{}/{}/{}.json", run.folder, kRunsFolder, is_plain ? run.id : text("{:016x}", stable_hash(run.id)));
}

std::string mark_of(const SavedRun& run) { return fs::path(copy_of(run)).replace_extension(".lock"); }

bool is_locked(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

auto among(const std::string& suites) {
  return [names = split(suites, ',')](const std::string& name) { return std::ranges::contains(names, name); };
}

std::string corpus_signature(const Field& summary) {
  return sign({std::string(kSummaryFormat), summary["run"].string(), summary["corpus"].string()});
}

}  // namespace

bool RunScope::overlaps(const RunScope& other) const {
  if (!suite.empty() && !other.suite.empty() && !std::ranges::any_of(split(other.suite, ','), among(suite)))
    return false;
  return !shard || !other.shard || shard->second != other.shard->second || shard->first == other.shard->first;
}

bool RunScope::replaces(const RunScope& earlier, bool is_unfinished) const {
  if (is_merge) return true;
  // A diff leaves out the causes that both of its targets have, so it can't speak for a search, nor a search for it.
  if ((command == "diff") != (earlier.command == "diff") || !overlaps(earlier)) return false;
  // A run that failed before its suite was known may have been meant for any, so only its own command puts it right.
  if (is_unfinished && earlier.suite.empty()) return command == earlier.command;
  // A run of some suites can't speak for the others.
  if (!is_unfinished && !suite.empty() && !earlier.suite.empty() &&
      !std::ranges::all_of(split(earlier.suite, ','), among(suite)))
    return false;
  return !follows_up || (is_unfinished && earlier.follows_up);
}

Json RunScope::json() const {
  Json members = Json::object();
  if (!command.empty()) members.set("command", command);
  if (follows_up) members.set("follows_up", true);
  if (!suite.empty()) members.set("suite", suite);
  if (shard) members.set("shard", Json::object({{"index", shard->first}, {"of", shard->second}}));
  if (is_merge) members.set("merged", Json::array());
  return members;
}

RunScope RunScope::of(const Field& summary) {
  if (summary.find("merged")) return {.is_merge = true};
  RunScope scope = {.suite = summary.string("suite", ""),
                    .command = summary.string("command", ""),
                    .follows_up = summary.flag("follows_up", false)};
  if (const auto several = summary.find("cases_by_suite")) scope.suite = join(several->keys(), ",");
  if (const auto part = summary.find("shard")) scope.shard = {(*part)["index"].natural(), (*part)["of"].natural()};
  return scope;
}

bool names_own_corpus(const Field& summary) {
  const std::string stated = summary.string("signature", "");
  return !stated.empty() && stated == corpus_signature(summary);
}

std::string folder_of_entry(const Field& entry) {
  std::string path = entry.string("path", "");
  const auto is_step = [](const std::string& step) { return !step.empty() && !step.starts_with('.'); };
  return std::ranges::all_of(split(path, '/'), is_step) ? path : "";
}

FolderOfRuns load_runs(const std::string& folder, bool for_merge_into_it) {
  std::vector<SavedRun> runs = read_runs(folder);
  std::erase_if(runs, [&](const SavedRun& run) { return for_merge_into_it && run.unfinished && run.scope.is_merge; });
  std::set<std::string> replaced = replaced_among(runs);
  FolderOfRuns result;
  for (SavedRun& run : runs) {
    if (replaced.contains(run.id)) {
      result.not_findings.insert_range(run.findings);
    } else {
      result.not_findings.insert_range(Field(run.summary, display(run.file)).strings("earlier"));
      result.runs.push_back(std::move(run));
    }
  }
  for (const SavedRun& run : result.runs) {
    for (const std::string& name : run.findings) {
      if (name.starts_with("fixed/")) {
        result.not_findings.insert(name);
      } else {
        result.not_findings.erase(name);
      }
    }
  }
  for (const std::string& name : saved_folders(text("{}/{}", folder, kHistoryFolder)))
    result.not_findings.insert(text("{}/{}", kHistoryFolder, name));
  for (const fs::path& path : entries_of(text("{}/{}", folder, kReplacedFolder))) replaced.insert(path.stem());
  result.replaced.assign_range(replaced);
  return result;
}

RunRecord::LiveMark::LiveMark(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  flock(descriptor_, LOCK_EX);
}

RunRecord::LiveMark::~LiveMark() {
  remove_file(path_);
  close(descriptor_);
}

RunRecord::RunRecord(std::string folder, RunScope scope)
    : folder_(std::move(folder)), scope_(std::move(scope)), id_(new_id()), is_new_folder_(!path_exists(folder_)) {
  require_writable_folder(folder_);
  for (const char* name : {kReplacedFolder, kHistoryFolder}) require_writable_folder(text("{}/{}", folder_, name));
  make_folders(folder_);
  const FolderLock lock(folder_);
  try {
    before_ = read_runs(folder_);
  } catch (const InputError& error) {
    throw InputError(
        text("--out: {} has a file that is no run's summary, and it must not be replaced; move it, or name another "
             "folder ({})",
             display(folder_), error.what()));
  }
  make_folders(text("{}/{}", folder_, kRunsFolder));
  for (SavedRun& run : before_) {
    if (!path_exists(copy_of(run))) write_file(copy_of(run), run.summary.pretty());
    run.summary = {};
    if (is_locked(mark_of(run))) {
      live_.insert(run.id);
    } else {
      remove_file(mark_of(run));
    }
  }
  mark_.emplace(text("{}/{}/{}.lock", folder_, kRunsFolder, id_));
  // A live run's findings are in no summary yet, and that run has itself noted the ones that came before.
  const bool has_rival = std::ranges::any_of(
      before_, [&](const SavedRun& run) { return live_.contains(run.id) && scope_.overlaps(run.scope); });
  for (std::string& name : has_rival ? std::vector<std::string>() : saved_folders(folder_)) {
    const std::string path = text("{}/{}", folder_, name);
    try {
      found_.emplace_back(is_finding(path) ? load_finding(path).context.suite : "", std::move(name));
    } catch (const InputError&) {
      continue;  // A damaged finding stays where it is, and `report` names it.
    }
  }
  fail(kUnfinished);
}

bool RunRecord::replaces(const SavedRun& run, const RunScope& scope) const {
  return !live_.contains(run.id) && scope.replaces(run.scope, run.unfinished);
}

void RunRecord::write(const std::string& id, const Json& summary, const RunScope& scope) {
  Json file = Json::object({{"format", kSummaryFormat}, {"version", kFormatVersion}, {"run", id}});
  std::set<std::string> shown;  // By this run, or by one that it does not replace.
  for (const auto& [key, value] : summary.members()) {
    if (!std::ranges::contains(kLists, key)) {
      file.set(key, value);
      continue;
    }
    Json entries = Json::array();
    for (Json entry : value.items()) {
      if (const auto* path = entry.find("path")->as<std::string>())
        entry.set("path", *shown.insert(path->substr(folder_.size() + 1)).first);
      entries.push(std::move(entry));
    }
    file.set(key, std::move(entries));
  }
  if (!scope.command.empty()) file.set("command", scope.command);
  if (scope.follows_up) file.set("follows_up", true);
  if (file.find("corpus") != nullptr) file.set("signature", corpus_signature(Field(file, "the summary")));
  Json replaced = id == id_ ? Json::array() : Json::array({id_});
  for (const SavedRun& run : before_) {
    if (replaces(run, scope)) {
      replaced.push(run.id);
    } else {
      shown.insert_range(run.findings);
    }
  }
  Json earlier = Json::array();
  for (const auto& [suite, name] : found_) {
    // Only `diff` saves in subfolders.
    const RunScope finder = {.suite = suite, .command = name.contains('/') ? "diff" : "fuzz"};
    if (scope.replaces(finder, false) && !shown.contains(name)) earlier.push(name);
  }
  const std::string content = file.set("replaces", std::move(replaced)).set("earlier", std::move(earlier)).pretty();
  write_file(text("{}/{}", folder_, kSummaryFile), content);
  write_file(text("{}/{}/{}.json", folder_, kRunsFolder, id), content);
}

void RunRecord::discard() {
  const std::string runs = text("{}/{}", folder_, kRunsFolder);
  remove_file(text("{}/{}", folder_, kSummaryFile));
  remove_file(text("{}/{}.json", runs, id_));
  mark_.reset();
  rmdir(runs.c_str());
  if (is_new_folder_) rmdir(folder_.c_str());
}

void RunRecord::set_suite(std::string_view suite) {
  const FolderLock lock(folder_);
  scope_.suite = suite;
  fail(kUnfinished);
}

void RunRecord::fail(std::string_view why) {
  Json summary = scope_.json().set("cases", 0).set("seconds", 0).set("findings", Json::array());
  write(id_, summary.set("hazards", Json::array()).set("error", why).set("unfinished", true), scope_);
}

void RunRecord::finish(const Json& summary) {
  const FolderLock lock(folder_);
  RunScope scope = RunScope::of(Field(summary, "the summary"));
  scope.command = scope_.command;
  scope.follows_up = scope_.follows_up;
  // The id is a new one, so that a run which started meanwhile does not replace this one.
  write(new_id(), summary, scope);
  remove_file(text("{}/{}/{}.json", folder_, kRunsFolder, id_));
  for (const SavedRun& run : before_) {
    if (!replaces(run, scope)) continue;
    make_folders(text("{}/{}", folder_, kReplacedFolder));
    std::rename(copy_of(run).c_str(), text("{}/{}/{}", folder_, kReplacedFolder, file_name(copy_of(run))).c_str());
  }
}

std::size_t RunRecord::set_earlier_findings_aside() {
  const FolderLock lock(folder_);
  const FolderOfRuns now = load_runs(folder_);
  // A shard that is still going may be writing to any of the folders, so the last to end does this.
  if (std::ranges::any_of(now.runs, &SavedRun::unfinished)) return 0;
  std::size_t moved = 0;
  for (const std::string& name : saved_folders(folder_)) {
    const auto lists = [&](const SavedRun& run) { return run.findings.contains(name); };
    if (!now.not_findings.contains(name) || std::ranges::any_of(now.runs, lists)) continue;
    move_to_history(folder_, name);
    ++moved;
  }
  return moved;
}

void drop_gaps_that_others_filled(Tally& tally) {
  std::erase_if(tally.not_tested, [&](const NotTested& gap) {
    if (gap.why == kChangedNothing) return tally.counts["changes"][gap.what] != 0;
    return gap.why == kNotReached && tally.counts["methods"].contains(gap.what);
  });
}

Json printed_summary(const Json& summary) {
  Json printed = Json(summary).erase("failures").erase("trials").erase("coverage");
  // Those of a run of several suites hold its trials.
  return printed.find("shard") != nullptr ? printed.erase("splits") : printed;
}

bool is_summary(std::string_view content) {
  // Looking for the word first saves parsing a large case twice.
  if (!content.contains(kSummaryFormat)) return false;
  try {
    return stated_format(content, "") == kSummaryFormat;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace peakfuzz
