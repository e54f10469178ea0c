#include "src/workflows/merge.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/corpus.h"
#include "src/engine/finding_folder.h"
#include "src/engine/merger.h"
#include "src/suites/stored_causes.h"
#include "src/workflows/merge_inputs.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"

namespace peakfuzz {
namespace {

// Gives a cause, or each one at any depth of a summary's list, the names of this release.
Json migrated(const Json& stored) {
  if (stored.is_array()) {
    Json items = Json::array();
    for (const Json& item : stored.items()) items.push(migrated(item));
    return items;
  }
  if (!stored.is_object()) return stored;
  const auto words = [&](const char* key) {
    return stored.find(key) != nullptr ? stored.find(key)->as<std::string>() : nullptr;
  };
  Json result = stored;
  if (words("check") != nullptr && words("symptom") != nullptr) {
    Cause cause = {.check = *words("check"), .symptom = *words("symptom")};
    migrate(cause);
    return result.set("symptom", cause.symptom);
  }
  for (const auto& [key, value] : stored.members()) result.set(key, migrated(value));
  return result;
}

StoredFinding load_migrated(const std::string& folder) {
  StoredFinding finding = load_finding(folder);
  migrate(finding.cause);
  finding.document.set("id", finding.cause.id()).set("symptom", finding.cause.symptom);
  return finding;
}

// Gives the cause's folder in `out` the case that `entry` names and the merged figures. Returns the entry for it.
Json save_merged_finding(const Field& entry, bool hazard, const std::vector<StoredFinding>& all,
                         const std::string& out) {
  const StoredFinding from = load_migrated(entry["path"].string());
  std::string to = text("{}/{}", out, from.cause.id());
  if (!path_exists(to) || !std::filesystem::equivalent(from.folder, to))
    to = claim_finding_folder(out, from.context.suite, from.cause);

  std::vector<NamedText> files = files_of_finding(from.folder, from.document);
  restate_for_merge(files.front().content, entry["count"].natural(), to);
  Json document = Json(from.document).erase("confirm").set("hazard", hazard);
  for (const char* key : {"count", "known"}) document.set(key, entry[key].json());
  write_finding_folder(to, std::move(document), std::move(files));
  copy_additions(from.folder, to);
  for (const StoredFinding& other : all) {
    if (other.context.suite == from.context.suite && other.cause == from.cause) copy_additions(other.folder, to);
  }

  // Shards that share a folder may have rewritten the finding since this entry was made.
  Json saved = Json(entry.json()).set("path", to);
  for (const char* key : {"nodes", "realistic", "headline"}) {
    if (const Json* value = from.document.find(key)) saved.set(key, *value);
  }
  return saved;
}

Json merged_summary(const MergeInputs& inputs) {
  Merger merger;
  for (const SavedRun& run : inputs.runs) {
    Json summary = run.summary;
    for (const char* key : {"findings", "hazards", "failures", "trials", "stale_known"}) {
      if (const Json* causes = run.summary.find(key)) summary.set(key, migrated(*causes));
    }
    merger.add_run(Field(summary, display(inputs.located(run.file))), run.folder, inputs.located(run.folder));
  }
  for (const std::string& folder : inputs.strays) merger.add_stray(load_migrated(folder).fields(), folder);
  merger.add_replaced(inputs.replaced);
  return merger.summary().set("versions", own_versions());
}

RunReport merge_into(const MergeInputs& inputs, const std::string& out) {
  Json summary = merged_summary(inputs);
  std::vector<StoredFinding> all;
  all.reserve(inputs.findings.size());
  for (const std::string& folder : inputs.findings) all.push_back(load_migrated(folder));
  for (const bool hazard : {false, true}) {
    const char* list = hazard ? "hazards" : "findings";
    Json entries = Json::array();
    for (const Field& entry : Field(summary, "").items(list))
      entries.push(entry.find("path") ? save_merged_finding(entry, hazard, all, out) : entry.json());
    summary.set(list, std::move(entries));
  }

  Json remarks;
  for (const std::string& remark : Field(summary, "").strings("remarks")) remarks.push(inputs.located(remark));
  for (const std::string& remark : inputs.remarks) remarks.push(inputs.located(remark));
  const std::string corpus = out + "/corpus";
  const auto added = std::ranges::count_if(
      inputs.cases, [&](const auto& one) { return add_to_corpus(corpus, one.first, one.second); });
  if (!inputs.cases.empty()) remarks.push(text("Added {} to {}.", counted(added, "case"), display(corpus)));
  return RunReport::of(summary.set("remarks", std::move(remarks)).set("merged", Json::list(inputs.ids)));
}

}  // namespace

RunReport merge_runs(const std::vector<std::string>& paths, const std::string& out, Listener& listener) {
  refuse_runs_in_out(paths, out);
  return run_into({out, {.is_merge = true}}, listener, [&] {
    const MergeInputs inputs = find_merge_inputs(paths, out);
    try {
      return merge_into(inputs, out);
    } catch (const InputError& error) {
      throw InputError(inputs.located(error.what()));
    }
  });
}

}  // namespace peakfuzz
