#include "src/workflows/merge.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/corpus.h"
#include "src/engine/finding_folder.h"
#include "src/engine/merger.h"
#include "src/workflows/merge_inputs.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"

namespace peakfuzz {
namespace {

// Gives the cause's folder in `out` the case that `entry` names and the merged figures. Returns the entry for it.
Json save_merged_finding(const Field& entry, bool hazard, const std::vector<StoredFinding>& all,
                         const std::string& out) {
  const StoredFinding from = load_finding(entry["path"].string());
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
  for (const SavedRun& run : inputs.runs)
    merger.add_run(Field(run.summary, display(inputs.located(run.file))), run.folder, inputs.located(run.folder));
  for (const std::string& folder : inputs.strays) merger.add_stray(load_finding(folder).fields(), folder);
  merger.add_replaced(inputs.replaced);
  return merger.summary().set("versions", own_versions());
}

RunReport merge_into(const MergeInputs& inputs, const std::string& out) {
  Json summary = merged_summary(inputs);
  std::vector<StoredFinding> all;
  all.reserve(inputs.findings.size());
  for (const std::string& folder : inputs.findings) all.push_back(load_finding(folder));
  for (const bool hazard : {false, true}) {
    const char* list = hazard ? "hazards" : "findings";
    Json entries = Json::array();
    for (const Field& entry : Field(summary, "").items(list))
      entries.push(entry.find("path") ? save_merged_finding(entry, hazard, all, out) : entry.json());
    summary.set(list, std::move(entries));
  }

  Json remarks;
  for (const std::string& remark : Field(summary, "").strings("remarks")) remarks.push(inputs.located(remark));
  const std::string corpus = out + "/corpus";
  const auto added = std::ranges::count_if(
      inputs.cases, [&](const auto& one) { return add_to_corpus(corpus, one.first, one.second); });
  if (!inputs.cases.empty()) remarks.push(text("Added {} to {}.", counted(added, "case"), display(corpus)));
  return RunReport::of(summary.set("remarks", std::move(remarks)).set("merged", Json::list(inputs.ids)));
}

}  // namespace

RunReport merge_runs(const std::vector<std::string>& paths, const std::string& out, Listener& listener) {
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
