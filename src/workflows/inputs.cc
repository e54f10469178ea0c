#include "src/workflows/inputs.h"

#include <algorithm>

#include "src/base/archive.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/suites/stored_causes.h"
#include "src/suites/suites.h"
#include "src/workflows/trust.h"

namespace peakfuzz {
namespace {

// The "format" of a JSON file that is no case, which is empty if it states none. Nothing if the file may be a case. A
// damaged case counts as one, so that its reader says what is wrong.
std::optional<std::string> other_format(std::string_view content) {
  try {
    std::string format = stated_format(content, "");
    return std::ranges::contains(suites(), format, &SuiteKind::format) ? std::nullopt : std::optional(format);
  } catch (const InputError&) {
    // Other programs write what is not quite JSON, such as NaN, or one value to a line.
    const auto mentioned = [&](const SuiteKind* suite) { return content.contains(suite->format); };
    const bool may_be_case =
        content.empty() || content.contains("\"nodes\"") || std::ranges::any_of(suites(), mentioned);
    return may_be_case ? std::nullopt : std::optional("");
  }
}

OpenedCase open(const TestOptions& test, const std::string& path, bool starts_target) {
  OpenedCase result = {InputPath(path)};
  TestOptions chosen = test;
  try {
    std::string file = result.source.path();
    if (is_folder(file) || is_finding(file)) {
      result.finding = load_packed_finding(file);
      result.context = result.finding->context;
      // A fault that a patch only moves to another stage is still there.
      const std::vector<std::string> own = {result.finding->cause.method};
      chosen.suite.methods = suite_named(result.context.suite).blames_stages ? std::vector<std::string>() : own;
      refuse_flag(!test.suite.methods.empty() && test.suite.methods != own, "--method",
                  "a finding runs its own method; give its case.json to run others");
      file = result.finding->case_path();
    }
    const std::string content = read_text(file);
    const bool names_its_suite = result.finding && !result.finding->is_excerpt();
    const SuiteKind& kind = names_its_suite ? suite_named(result.context.suite) : suite_of_file(content);
    result.context.suite = kind.name;
    result.context.target = test.target.spec_for(kind, result.context.target);
    if (starts_target && result.finding) require_trust(*result.finding, path, test, result.context.target);
    result.suite = chosen.make(kind, result.context.target);
    result.opened = result.suite->parse(content, source_name(file));
  } catch (const NeedsTrust&) {
    throw;
  } catch (const InputError& error) {
    throw result.source.located(error);
  }
  return result;
}

}  // namespace

StoredFinding load_packed_finding(const std::string& path) {
  StoredFinding finding = load_finding(path);
  migrate(finding.cause);
  std::vector<std::string>& patches = finding.context.target.patches;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const std::string copy = absolute_path(text("{}/{}", finding.folder, packed_patch(i)));
    if (!path_exists(patches[i]) && path_exists(copy)) patches[i] = copy;
  }
  return finding;
}

InputPath::InputPath(const std::string& given, bool may_hold_several) : given_(given), path_(given) {
  if (const std::string graph = text("{}/{}", given, kPackedCase); !is_finding(given) && path_exists(graph))
    path_ = graph;
  if (!peakfuzz::is_archive(given)) return;
  folder_ = std::make_shared<TempFolder>();
  std::vector<std::string> findings;
  std::vector<std::string> graphs;
  for (const std::string& file : unpack_archive(given, *folder_)) {
    if (is_finding(file)) findings.push_back(parent_folder(file));
    if (file_name(file) == kPackedCase) graphs.push_back(file);
  }
  const std::vector<std::string>& found = findings.empty() ? graphs : findings;
  path_ = folder_->path();
  if (may_hold_several && found.size() != 1) return;
  if (found.empty()) throw InputError(text("{}: the archive has no finding.json or {}", display(given), kPackedCase));
  if (found.size() > 1) {
    throw InputError(text("{}: the archive has {}; unpack it, and name one", display(given),
                          counted(found.size(), findings.empty() ? "graph" : "finding")));
  }
  path_ = found.front();
}

InputError InputPath::located(const InputError& error) const {
  std::string message = error.what();
  const std::size_t at = is_archive() ? message.find(folder_->path() + '/') : std::string::npos;
  if (at != std::string::npos) message.erase(at, folder_->path().size() + 1);
  return InputError{is_archive() ? text("{}: {}", display(given_), message) : message};
}

OpenedCase open_case(const TestOptions& test, const std::string& path) { return open(test, path, true); }

OpenedCase open_case_as_data(const TestOptions& test, const std::string& path) { return open(test, path, false); }

bool is_model_folder(const std::string& folder) {
  return std::ranges::any_of(suites(),
                             [&](const SuiteKind* kind) { return tools_of(kind->name).holds_a_model(folder); });
}

std::vector<std::string> cases_under(const std::string& folder, Listener& listener) {
  std::vector<std::string> cases;
  std::vector<std::string> foreign;
  for (const std::string& file : files_under(folder)) {
    if (is_finding(parent_folder(file))) {
      if (file_name(file) == "case.json") cases.push_back(file_of_finding(parent_folder(file), "case.json"));
    } else if (file.ends_with(".json") || file.ends_with(".json.gz")) {
      const std::optional<std::string> format = other_format(read_text(file));
      if (!format) cases.push_back(file);
      if (format && !format->starts_with("peakfuzz.")) foreign.push_back(file);
    }
  }
  if (!foreign.empty()) {
    listener.note(text("Passed over {} without the \"format\" of a case, such as {}",
                       counted(foreign.size(), "JSON file"), display(foreign.front())));
  }
  return cases;
}

std::vector<CorpusEntry> open_corpus(const SuiteKind& kind, const Suite& suite, const std::string& folder,
                                     Listener& listener) {
  std::vector<std::string> skipped;
  std::vector<CorpusEntry> entries = read_corpus(suite, kind.format, folder, skipped);
  if (!skipped.empty()) {
    listener.note(text("Passed over {} of another format than {}, such as {}", counted(skipped.size(), "file"),
                       kind.format, display(skipped.front())));
  }
  return entries;
}

}  // namespace peakfuzz
