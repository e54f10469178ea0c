#include <algorithm>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/ci_output.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/console.h"
#include "src/cli/merge_inputs.h"
#include "src/cli/setup.h"
#include "src/engine/corpus.h"
#include "src/engine/finding.h"
#include "src/engine/merger.h"
#include "src/engine/saved_summary.h"
#include "src/report/pages/run_page.h"
#include "src/report/verdict.h"

namespace peakfuzz {
namespace {

Json read_finding(const std::string& folder) {
  const std::string file = folder + "/finding.json";
  load_finding(folder);
  return parse_json(read_text(file), display(file));
}

// Replaces what follows the label, in the table at the head of report.txt.
void restate(std::string& report, std::string_view label, const std::string& fact) {
  const std::size_t line = report.find(text("\n{} ", label));
  const std::size_t start = line == std::string::npos ? line : report.find_first_not_of(' ', line + label.size() + 1);
  if (start != std::string::npos) report.replace(start, report.find('\n', start) - start, fact);
}

// Copies the finding that `entry` names, with the merged figures, and returns its new place.
std::string copy_finding(const Field& entry, bool hazard, const std::string& out) {
  const std::string from = entry["path"].string();
  std::string to = text("{}/{}", out, entry["id"].string());
  // Only an earlier copy of the same case gives way.
  const auto case_of = [](const std::string& folder) { return read_bytes(folder + "/case.json"); };
  if (path_exists(to) && !(is_finding(to) && case_of(to) == case_of(from))) to = unused_path(to);

  std::vector<NamedText> files;
  for (const std::string& file : files_under(from)) {
    if (parent_folder(file) != from || is_finding(file)) continue;
    NamedText& copy = files.emplace_back(file_name(file), read_bytes(file));
    if (copy.name != "report.txt") continue;
    restate(copy.content, "Seen:", text("in {} of the merged runs", counted(entry["count"].natural(), "case")));
    restate(copy.content, "Replay:", "peakfuzz replay " + shell_word(to));
  }
  Json finding = read_finding(from).set("hazard", hazard);
  for (const char* key : {"count", "known"}) finding.set(key, entry[key].json());
  files.push_back({"finding.json", finding.pretty()});
  write_folder(to, files);
  return to;
}

Json merged_summary(const MergeInputs& inputs) {
  Merger merger;
  for (const SavedRun& run : inputs.runs) merger.add_run(Field(run.summary, display(run.file)), run.folder);
  for (const std::string& folder : inputs.strays)
    merger.add_stray(Field(read_finding(folder), display(folder + "/finding.json")), folder);
  return merger.summary().set("versions", own_versions());
}

}  // namespace

ExitCode merge_command(const Options& options) {
  if (options.out.empty()) throw InputError("merge needs --out DIR");
  const std::string out = out_folder(options);
  std::vector<std::string> folders = options.paths;
  for (std::string& folder : folders) {
    while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  }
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
  for (const std::string& problem : write_run_page(out).problems) say(problem + '\n');

  const Verdict verdict = Verdict::of(Field(summary, "the merged summary"));
  write_ci_output(options, summary);
  if (options.json) print(printed_summary(summary).pretty());
  options.json ? say(verdict_text(verdict)) : print(verdict_text(verdict));
  if (!verdict.error.empty()) throw HarnessError(verdict.error);
  return verdict.failures() != 0 ? kFindings : verdict.interrupted ? kInterrupted : kClean;
}

}  // namespace peakfuzz
