#include "src/engine/finding_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/scratch.h"
#include "src/base/text.h"
#include "src/engine/finding.h"

namespace peakfuzz {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMainFile = "finding.json";
constexpr const char* kReportFile = "report.txt";
constexpr const char* kEarlierFolder = ".earlier";
constexpr const char* kVerdictField = "confirm";
constexpr std::array kVerdictFiles = {"confirm.py", "confirm.json"};
// In report.txt, this opens the verdict, whose lines are indented.
constexpr std::string_view kVerdictHeading = "\nIn a real compile:\n";
constexpr std::string_view kIndent = "  ";
// Lists the files that the run wrote, and the length and the hash of its report.
constexpr const char* kWrittenField = "written";

std::string inside(const std::string& folder, std::string_view name) { return text("{}/{}", folder, name); }

// Nothing if the path is anything but a finding that can be read.
std::optional<StoredFinding> finding_at(const std::string& path) {
  try {
    return is_folder(path) && !fs::is_symlink(path) ? std::optional(load_finding(path)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator(folder, gone)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

// A link in somebody else's finding could lead to any file of the user's.
bool is_plain_file(const std::string& path) { return fs::is_regular_file(fs::symlink_status(path)); }

bool has_usual_name(std::string_view name) {
  constexpr std::array kNames = {"case.json",       "original.json", "realistic.json", "repeated.json",
                                 "functional.json", "repro.py",      kReportFile};
  return std::ranges::contains(kNames, name) || (name.starts_with("narrower-") && name.ends_with(".json"));
}

bool is_from_the_run(const Json& document, const std::string& name) {
  const auto written = Field(document, kMainFile).find(kWrittenField);
  return written ? std::ranges::contains(written->strings("files"), name) : has_usual_name(name);
}

std::string hash_of(std::string_view content) { return text("{:016x}", stable_hash(content)); }

// Cuts report.txt into what the run wrote, and what `confirm` or a user appended to that.
std::pair<std::string, std::string> report_parts(const std::string& folder, const Json& document) {
  const std::string path = inside(folder, kReportFile);
  const std::string report = is_plain_file(path) ? read_bytes(path) : "";
  std::size_t end = std::min(report.size(), report.rfind(kVerdictHeading));
  if (const auto written = Field(document, kMainFile).find(kWrittenField)) {
    const std::size_t length = (*written)["report_bytes"].natural();
    if (hash_of(report.substr(0, length)) == (*written)["report_hash"].string()) end = std::min(length, report.size());
  }
  return {report.substr(0, end), report.substr(end)};
}

// Where the verdict starts, and its length. Without one, that is the end of the text.
std::pair<std::size_t, std::size_t> verdict_in(std::string_view report) {
  const std::size_t start = report.rfind(kVerdictHeading);
  if (start == std::string_view::npos) return {report.size(), 0};
  std::size_t end = start + kVerdictHeading.size();
  while (report.substr(end).starts_with(kIndent)) end = std::min(report.find('\n', end), report.size() - 1) + 1;
  return {start, end - start};
}

std::string without_verdict(std::string report) {
  const auto [start, length] = verdict_in(report);
  return report.erase(start, length);
}

Json member_at(const Json& document, const char* object, const char* key) {
  const Json* outer = document.find(object);
  const Json* inner = outer != nullptr && outer->is_object() ? outer->find(key) : nullptr;
  return inner != nullptr ? *inner : Json();
}

// The copy is named after its content, so a run that repeats an earlier one adds none. The caller locks the folder.
void keep_earlier_version(const StoredFinding& finding) {
  std::vector<NamedText> files;
  const Json* verdict = finding.document.find(kVerdictField);
  std::string all = verdict != nullptr ? verdict->line() : "";
  for (const std::string& name : names_in(finding.folder)) {
    const std::string path = inside(finding.folder, name);
    const bool is_kept =
        has_usual_name(name) || std::ranges::contains(kVerdictFiles, name) || is_from_the_run(finding.document, name);
    if (is_kept && is_plain_file(path)) all += files.emplace_back(name, read_bytes(path)).content;
  }
  const std::string copy = text("{}/{}/{}", finding.folder, kEarlierFolder, hash_of(all));
  if (files.empty() || path_exists(copy)) return;
  write_folder(copy, files);
  // Under its own name, this file would make a second finding of the copy.
  write_file(text("{}/{}.gz", copy, kMainFile), finding.document.pretty());
}

void move(const std::string& from, const std::string& to) {
  make_folders(parent_folder(to));
  std::error_code error;
  fs::rename(from, to, error);
  // A shard that shares the folder may have moved it first.
  if (error && path_exists(from)) throw HarnessError(text("cannot move {}: {}", display(from), error.message()));
}

// Where `to` has another content, the copy is named after its own, so that merging again adds nothing.
void copy_keeping_both(const std::string& from, std::string to) {
  const fs::file_status source = fs::symlink_status(from);
  const fs::file_status there = fs::symlink_status(to);
  if (!fs::is_directory(source) && !fs::is_regular_file(source)) return;
  const std::string content = fs::is_directory(source) ? "" : read_bytes(from);
  if (fs::exists(there) && (there.type() != source.type() || (is_plain_file(to) && read_bytes(to) != content))) {
    const fs::path taken = to;
    to = text("{}/{}-{}{}", taken.parent_path().string(), taken.stem().string(), hash_of(content).substr(0, 8),
              taken.extension().string());
  }
  if (fs::is_directory(source)) {
    make_folders(to);
    for (const std::string& name : names_in(from)) copy_keeping_both(inside(from, name), inside(to, name));
    return;
  }
  std::error_code error;
  fs::copy_file(from, to, fs::copy_options::skip_existing, error);
  if (error) throw HarnessError(text("cannot copy {}: {}", display(from), error.message()));
}

}  // namespace

FolderLock::FolderLock(const std::string& folder) : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
  flock(descriptor_, LOCK_EX);
}

FolderLock::~FolderLock() { close(descriptor_); }

std::string file_of_finding(const std::string& folder, std::string_view name) {
  std::string path = inside(folder, name);
  std::error_code broken;
  if (!fs::is_symlink(path, broken)) return path;
  const fs::path home = fs::canonical(inside(folder, kMainFile), broken).parent_path();
  if (fs::canonical(path, broken) == home / name) return path;
  throw InputError(text("{}: a link, and so no part of the finding; put a copy in its place", display(path)));
}

bool have_same_target(const Json& earlier, const Json& later) {
  const auto same = [&](const char* object, const char* key) {
    return member_at(earlier, object, key) == member_at(later, object, key);
  };
  if (!same("target", "target") || !same("target", "patches") || !same("versions", "target")) return false;
  // A finding of the first release has no digest, though its verdict may.
  const auto digest_of = [](const Json& document) {
    const Json own = member_at(document, "versions", "digest");
    return own.is_null() ? member_at(document, kVerdictField, "digest") : own;
  };
  const Json before = digest_of(earlier);
  const Json after = digest_of(later);
  return before.is_null() || after.is_null() ? same("target", "python") : before == after;
}

std::string with_verdict(std::string report, std::string_view lines) {
  std::string verdict(kVerdictHeading);
  for (const std::string& line : split(lines, '\n')) verdict += text("{}{}\n", kIndent, line);
  const auto [start, length] = verdict_in(report);
  return report.replace(start, length, verdict);
}

std::string claim_finding_folder(const std::string& out, std::string_view suite, const Cause& cause,
                                 std::string_view group) {
  const auto of_this_cause = [&](const std::string& path) {
    const auto found = finding_at(path);
    return found && found->context.suite == suite && found->cause == cause ? found : std::nullopt;
  };
  // Something else may have the name: a user's folder, or a cause of another suite.
  for (int serial = 1;; ++serial) {
    const std::string name = text("{}{}{}", group, cause.id(), serial == 1 ? "" : text("-{}", serial));
    std::string path = inside(out, name);
    const std::string past = text("{}/{}/{}", out, kHistoryFolder, name);
    if (!path_exists(path) && of_this_cause(past)) move(past, path);
    if (!fs::exists(fs::symlink_status(path))) return path;
    if (const auto earlier = of_this_cause(path)) {
      const FolderLock lock(path);
      keep_earlier_version(*earlier);
      return path;
    }
  }
}

void write_finding_folder(const std::string& path, Json document, std::vector<NamedText> files) {
  const auto report = std::ranges::find(files, kReportFile, &NamedText::name);
  Json names;
  for (const NamedText& file : files) names.push(file.name);
  document.set(kWrittenField, Json::object({{"files", names},
                                            {"report_bytes", report->content.size()},
                                            {"report_hash", hash_of(report->content)}}));
  if (!path_exists(path)) {
    files.push_back({kMainFile, document.pretty()});
    return write_folder(path, files);
  }

  const FolderLock lock(path);
  const StoredFinding stored = load_finding(path);
  const Json& before = stored.document;
  const bool drops_verdict = before.find(kVerdictField) != nullptr && !have_same_target(before, document);
  if (drops_verdict) keep_earlier_version(stored);
  const std::string appended = report_parts(path, before).second;
  report->content += drops_verdict ? without_verdict(appended) : appended;
  for (const auto& [key, value] : before.members()) {
    // These describe the earlier case, and a run may leave them out. Any other is the verdict, or a user's.
    const bool outdated =
        key == "source" || key == "settings" || key == "signature" || (key == kVerdictField && drops_verdict);
    if (!outdated && document.find(key) == nullptr) document.set(key, value);
  }
  files.push_back({kMainFile, document.pretty()});
  // The folder itself stays, with all that the user keeps in it. A full disk stops this before any file is replaced.
  const StagingFolder staging(path);
  const std::string staged = staging.path_of("update");
  write_folder(staged, files);
  const int error = commit_staged([&] {
    for (const NamedText& file : files) {
      if (std::rename(inside(staged, file.name).c_str(), inside(path, file.name).c_str()) != 0) return errno;
    }
    return 0;
  });
  if (error != 0) throw HarnessError(text("cannot write {}: {}", display(path), std::strerror(error)));
  for (const std::string& name : names_in(path)) {
    const bool outdated =
        is_from_the_run(before, name) || (drops_verdict && std::ranges::contains(kVerdictFiles, name));
    if (outdated && !std::ranges::contains(files, name, &NamedText::name)) remove_file(inside(path, name));
  }
}

std::vector<NamedText> files_of_finding(const std::string& path, const Json& document) {
  std::vector<NamedText> files = {{kReportFile, report_parts(path, document).first}};
  for (const std::string& name : names_in(path)) {
    if (name != kReportFile && name != kMainFile && is_from_the_run(document, name) &&
        is_plain_file(inside(path, name)))
      files.push_back({name, read_bytes(inside(path, name))});
  }
  return files;
}

void copy_additions(const std::string& from, const std::string& to) {
  if (fs::equivalent(from, to)) return;
  const Json theirs = load_finding(from).document;
  Json ours = load_finding(to).document;
  const bool takes_verdict = ours.find(kVerdictField) == nullptr && have_same_target(theirs, ours);
  for (const std::string& name : names_in(from)) {
    const bool of_verdict = std::ranges::contains(kVerdictFiles, name);
    if (name.starts_with('.') || name == kMainFile || is_from_the_run(theirs, name) || (of_verdict && !takes_verdict))
      continue;
    if (!of_verdict || !path_exists(inside(to, name))) copy_keeping_both(inside(from, name), inside(to, name));
  }
  const std::string appended = report_parts(from, theirs).second;
  const std::string notes = without_verdict(appended);
  const std::string report = read_bytes(file_of_finding(to, kReportFile));
  std::string more = without_verdict(report).contains(notes) ? "" : notes;
  if (const auto [start, length] = verdict_in(appended); takes_verdict) more += appended.substr(start, length);
  if (!more.empty()) write_file(inside(to, kReportFile), report + more);
  if (const Json* verdict = theirs.find(kVerdictField); verdict != nullptr && takes_verdict)
    write_file(inside(to, kMainFile), ours.set(kVerdictField, *verdict).pretty());
}

void withdraw_finding(const std::string& out, const std::string& path) {
  const auto finding = finding_at(path);
  if (!finding) return;
  const auto is_ours = [&](const std::string& name) {
    return name == kMainFile || is_from_the_run(finding->document, name);
  };
  const bool untouched =
      std::ranges::all_of(names_in(path), is_ours) && report_parts(path, finding->document).second.empty();
  untouched ? remove_finding(path) : move_to_history(out, file_name(path));
}

void move_to_history(const std::string& out, const std::string& name) {
  move(inside(out, name), unused_path(text("{}/{}/{}", out, kHistoryFolder, name)));
}

std::string resolve_finding(const std::string& given) {
  if (path_exists(given))
    return file_name(given) == kReportFile && is_finding(parent_folder(given)) ? parent_folder(given) : given;
  // The path may be of a file in the folder, and the folder may be in a group of `diff`.
  fs::path out = without_final_slash(given);
  fs::path name;
  for (int depth = 0; depth < 3 && out.has_filename(); ++depth) {
    name = name.empty() ? out.filename() : out.filename() / name;
    out = out.parent_path();
    const std::string past = out / kHistoryFolder / name;
    if (path_exists(past) && (is_finding(past) || is_finding(parent_folder(past)))) return resolve_finding(past);
  }
  return given;
}

}  // namespace peakfuzz
