#include "src/engine/finding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/engine/signature.h"

namespace peakfuzz {
namespace {

constexpr std::string_view kFormat = "peakfuzz.finding";
constexpr int kFormatVersion = 1;
constexpr const char* kSeenLabel = "Seen:";
constexpr const char* kReplayLabel = "Replay:";
constexpr const char* kMainFile = "finding.json";
constexpr const char* kCaseFile = "case.json";

// A replay reads no other file of the folder.
std::vector<std::string> signed_files(const Json& document) {
  std::vector<std::string> names = {kCaseFile};
  const std::size_t patches = Field(document, kMainFile)["target"].strings("patches").size();
  for (std::size_t i = 0; i < patches; ++i) names.push_back(packed_patch(i));
  return names;
}

std::string shapes_line(const Finding& finding) {
  const std::string reason = finding.minimized.shown_by->why_unrealistic();
  if (reason.empty()) return "only shapes that Inductor emits";
  return text("this smallest case is not as Inductor emits them: {}{}", reason,
              finding.realistic != nullptr ? "; realistic.json shows the same fault in such shapes" : "");
}

std::string seen_line(const Finding& finding, const RunContext& context) {
  const std::uint64_t number = finding.first_seen.case_number;
  std::string line = "in " + counted(finding.count, "case");
  if (number < context.sources.size()) line += ", first in " + display(context.sources[number]);
  if (context.seed) line += text(", first in case {} of seed {}", number, *context.seed);
  return line;
}

// Replaces what follows the label, in the table at the head of report.txt.
void restate(std::string& report, std::string_view label, const std::string& fact) {
  const std::size_t line = report.find(text("\n{} ", label));
  const std::size_t start = line == std::string::npos ? line : report.find_first_not_of(' ', line + label.size() + 1);
  if (start != std::string::npos) report.replace(start, report.find('\n', start) - start, fact);
}

std::string narrower_file(std::size_t index) { return text("narrower-{}.json", index + 1); }

std::string report_text(const Finding& finding, const RunContext& context, const std::string& target_name,
                        const Explanation& explanation, const std::string& replay) {
  const Cause& cause = finding.cause;
  std::vector<std::vector<std::string>> facts = {{"Target:", target_name}, {"Cause:", cause.description()}};
  if (!cause.bug.empty()) facts.push_back({"Bug:", cause.bug});
  for (const std::string& plant : context.target.plants) facts.push_back({"Planted:", plant});
  for (const std::string& patch : context.target.patches) facts.push_back({"Patch:", display(patch)});
  facts.push_back({"Case:", text("{}, minimized from {}", counted(finding.minimized.shown_by->nodes(), "node"),
                                 finding.original->nodes())});
  facts.push_back({"Shapes:", shapes_line(finding)});
  facts.push_back({kSeenLabel, seen_line(finding, context)});
  for (std::size_t i = 0; i < finding.narrower.size(); ++i)
    facts.push_back({"Also:", text("{}: {}", narrower_file(i), finding.narrower[i].failure.cause.description())});
  if (finding.known) facts.push_back({"Known:", finding.note.empty() ? "yes" : finding.note});
  if (!finding.caveat.empty()) facts.push_back({"Caveat:", finding.caveat});
  facts.push_back({kReplayLabel, replay});
  return text("{} in {}{}\n\n{}\n\n{}\n{}", cause.check, display(cause.method), finding.hazard ? " (a hazard)" : "",
              finding.minimized.failure.headline, table(facts, ""), explanation.details);
}

// Without a suite, its cases are excerpts.
void save(const Suite* suite, const TargetVersion& target, const Explanation& explanation, const RunContext& context,
          const Finding& finding) {
  Json json = Json::object({{"format", kFormat}, {"version", kFormatVersion}});
  const Json entry = finding_json(finding, context.suite);
  for (const Json::MemberView& member : entry.members()) {
    if (member.key != "path") json.set(member.key, member.value);
  }
  Json versions = Json::object({{"peakfuzz", kVersion}, {"target", target.name}});
  if (!target.digest.empty()) versions.set("digest", target.digest);
  json.set("hazard", finding.hazard).set("versions", std::move(versions));
  json.set("target", context.target.json()).set("seed", context.seed ? Json(*context.seed) : Json());
  if (finding.first_seen.case_number < context.sources.size())
    json.set("source", context.sources[finding.first_seen.case_number]);
  Json evidence = finding.minimized.failure.evidence;
  for (const auto& [key, value] : explanation.facts.members()) (key == "settings" ? json : evidence).set(key, value);
  json.set("evidence", std::move(evidence));
  if (suite == nullptr) json.set("excerpt", true);

  const auto text_of = [&](const Case& kept) {
    return suite != nullptr ? suite->standalone(kept)->text() : kept.text();
  };
  std::vector<NamedText> files = explanation.files;
  files.push_back({kCaseFile, text_of(*finding.minimized.shown_by)});
  files.push_back({"original.json", text_of(*finding.original)});
  if (finding.realistic != nullptr) files.push_back({"realistic.json", text_of(*finding.realistic)});
  for (std::size_t i = 0; i < finding.narrower.size(); ++i)
    files.push_back({narrower_file(i), text_of(*finding.narrower[i].shown_by)});
  const bool has_repro = std::ranges::contains(files, "repro.py", &NamedText::name);
  const std::string replay = replay_command(finding.path, suite == nullptr, has_repro);
  files.push_back({"report.txt", report_text(finding, context, target.name, explanation, replay)});
  if (!context.target.is_native()) json.set("signature", signature_of(json, files));
  write_finding_folder(finding.path, std::move(json), std::move(files));
}

}  // namespace

Json finding_json(const Finding& finding, std::string_view suite) {
  const Cause& cause = finding.cause;
  return Json::object({{"id", cause.id()},
                       {"suite", finding.suite.empty() ? suite : finding.suite},
                       {"method", cause.method},
                       {"check", cause.check},
                       {"nodes", finding.minimized.shown_by->nodes()},
                       {"count", finding.count},
                       {"first_seen_seconds", std::round(finding.first_seen.seconds * 1000) / 1000},
                       {"first_seen_case", finding.first_seen.case_number},
                       {"path", finding.path.empty() ? Json() : Json(finding.path)},
                       {"known", finding.known},
                       {"bug", cause.bug.empty() ? Json() : Json(cause.bug)},
                       {"realistic", finding.minimized.shown_by->realistic()},
                       {"symptom", cause.symptom},
                       {"conditions", Json::list(cause.conditions)},
                       {"headline", finding.minimized.failure.headline}});
}

void save_finding(const Suite& suite, const TargetVersion& target, const Explanation& explanation,
                  const RunContext& context, const Finding& finding) {
  save(&suite, target, explanation, context, finding);
}

void save_excerpt(const TargetVersion& target, const Explanation& explanation, const RunContext& context,
                  const Finding& finding) {
  save(nullptr, target, explanation, context, finding);
}

std::string replay_command(const std::string& path, bool is_excerpt, bool has_repro) {
  const std::string folder = path.starts_with('-') ? "./" + path : path;
  if (!is_excerpt) return "peakfuzz replay " + shell_word(folder);
  return has_repro ? "python " + shell_word(folder + "/repro.py") : "peakfuzz diagnose -- COMMAND";
}

void restate_for_merge(std::string& report, std::uint64_t count, const std::string& path) {
  restate(report, kSeenLabel, text("in {} of the merged runs", counted(count, "case")));
  restate(report, kReplayLabel, "peakfuzz replay " + shell_word(path));
}

void remove_finding(const std::string& path) { remove_folder(path, kMainFile); }

bool is_finding(const std::string& path) {
  return is_folder(path) ? path_exists(path + "/" + kMainFile) : file_name(path) == kMainFile;
}

StoredFinding parse_finding(std::string_view json_text, std::string_view source) {
  Json json = parse_json(json_text, source);
  const Field file(json, source);
  file.require_format(kFormat, kFormatVersion);
  StoredFinding stored = {{file["suite"].string(), TargetSpec::from_json(file["target"]), {}}, Cause::from_json(file)};
  if (const auto seed = file.find("seed")) stored.context.seed = seed->natural();
  stored.hazard = file.flag("hazard", false);
  stored.document = std::move(json);
  stored.source = source;
  return stored;
}

StoredFinding load_finding(const std::string& path) {
  const std::string folder = is_folder(path) ? path : parent_folder(path);
  if (!is_finding(path)) throw InputError(text("{}: not a finding: it has no {}", display(path), kMainFile));
  const std::string main_file = file_of_finding(folder, kMainFile);
  file_of_finding(folder, kCaseFile);  // This vouches for case_path().
  StoredFinding stored = parse_finding(read_text(main_file), display(main_file));
  stored.folder = folder;
  return stored;
}

std::string packed_patch(std::size_t index) { return text("patch-{}.py", index + 1); }

std::string signature_of(const Json& document, const std::vector<NamedText>& files) {
  std::vector<std::string> parts;
  // Counts and verdicts are left out, since `merge` and `confirm` change them.
  for (const char* key : {"suite", "method", "check", "target", "source", "settings", "evidence"}) {
    const Json* value = document.find(key);
    parts.push_back(value != nullptr ? value->line() : "");
  }
  const std::vector<std::string> names = signed_files(document);
  std::map<std::string_view, std::string_view> by_name;
  for (const NamedText& file : files) {
    if (std::ranges::contains(names, file.name)) by_name[file.name] = file.content;
  }
  for (const auto& [name, content] : by_name) parts.insert(parts.end(), {std::string(name), std::string(content)});
  return sign(parts);
}

bool is_own(const StoredFinding& finding) {
  const std::string stated = finding.fields().string("signature", "");
  if (stated.empty()) return false;
  std::vector<NamedText> files;
  for (const std::string& name : signed_files(finding.document)) {
    const std::string path = text("{}/{}", finding.folder, name);
    if (path_exists(path)) files.push_back({name, read_bytes(path)});
  }
  return stated == signature_of(finding.document, files);
}

}  // namespace peakfuzz
