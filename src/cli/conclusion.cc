#include "src/cli/conclusion.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/ci_output.h"
#include "src/cli/console.h"
#include "src/cli/version.h"
#include "src/engine/known.h"
#include "src/engine/saved_summary.h"
#include "src/report/summary_text.h"

namespace peakfuzz {
namespace {

// Entries that are there stay, with their notes.
void write_known(const Options& options, const Summary& summary) {
  const std::string& path = options.write_known;
  KnownFile known = path_exists(path) && !read_text(path).empty() ? KnownFile::read(path) : KnownFile();
  if (!options.known.empty()) {
    for (KnownEntry& entry : KnownFile::read(options.known).entries) known.add(std::move(entry));
  }
  for (const Finding& finding : summary.findings) {
    if (!finding.fails_run()) continue;
    // Without conditions, an entry would hide every later fault with that symptom. A crash's symptom says enough.
    if (!finding.caveat.empty() && finding.cause.check != "crash" && finding.cause.check != "timeout") {
      say(text("Not written to {}, since its cause is not settled: {}\n", display(path), finding_line(finding)));
      continue;
    }
    known.add({.suite = summary.context.suite,
               .cause = finding.cause,
               .note = text("Seen on {}: {}", summary.tally.target, finding.minimized.failure.headline),
               .example = parse_json(finding.minimized.shown_by->text(), "")});
  }
  write_file(path, known.text());
}

// For a worker that did not say where its methods are: the first script that its command names.
void guess_sources(const TargetSpec& target, Tally& tally) {
  if (target.is_native() || target.is_torch()) return;
  for (std::string word : split(target.target.substr(target.target.find(':') + 1), ' ')) {
    std::erase_if(word, [](char c) { return c == '"' || c == '\''; });
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(word, ignored) || std::ifstream(word).get() == 0x7F) continue;  // ELF.
    for (const auto& [method, runs] : tally.counts["methods"]) tally.sources.try_emplace(method, word);
    return;
  }
}

}  // namespace

Summary summarize(const RunContext& context, const Progress& progress, Triage& triage, const Judges& judges,
                  bool with_coverage) {
  Summary summary = {.context = context,
                     .cases = progress.cases,
                     .cases_without_gap = progress.cases_without_gap,
                     .seconds = progress.seconds};
  // First, so that minimizing at the end does not count as reaching anything.
  for (const auto& judge : judges) summary.tally.add(judge->tally(with_coverage));
  summary.findings = triage.finish(*judges.front());
  if (!interrupted()) summary.stale_known = triage.stale_entries(*judges.front());
  summary.interrupted = interrupted();
  return summary;
}

void require_patch_reached(const TargetSpec& target, const Tally& tally) {
  if (target.patches.empty()) return;
  const auto patched = tally.counts.find("patched");
  if (patched == tally.counts.end()) {
    throw HarnessError("--patch changed nothing in torch._inductor, so this run says nothing about it");
  }
  std::vector<std::string> names;
  for (const auto& [name, calls] : patched->second) {
    if (calls != 0) return;
    names.push_back(name);
  }
  throw HarnessError(
      text("no case reached the patched code ({}), so this run says nothing about --patch", join(names, ", ")));
}

void require_tested(const Summary& summary) {
  if (summary.interrupted) return;
  if (summary.cases == 0) throw HarnessError("no case was run");
  // A worker that the patch killed took its counts with it.
  if (summary.failed() && summary.tally.counts.contains("workers")) return;
  require_patch_reached(summary.context.target, summary.tally);
}

Json own_versions() { return Json::object({{"peakfuzz", kVersion}, {"commit", built_from_commit()}}); }

Json full_summary(Summary summary) {
  guess_sources(summary.context.target, summary.tally);
  Json json = summary.json().set("remarks", Json::list(summary.remarks));
  json.set("versions", own_versions());
  for (const auto& [key, value] : summary.for_merge.members()) json.set(key, value);
  try {
    require_tested(summary);
  } catch (const HarnessError& error) {
    json.set("error", error.what());
  }
  return json;
}

ExitCode conclude(const Options& options, Summary summary, const std::string& out) {
  for (const std::string& check : options.fail_on) {
    if (!summary.tally.counts["checks"].contains(check))
      summary.tally.not_tested.push_back({check, "no case gave this check anything to judge"});
  }
  if (!options.write_known.empty()) write_known(options, summary);
  if (!options.shard.empty()) {
    const auto [index, shards] = parse_shard(options.shard);
    summary.extras.set("shard", Json::object({{"index", index}, {"of", shards}}));
  }
  const Json json = full_summary(summary);
  if (!out.empty()) save_summary(out, json);
  write_ci_output(options, json);
  const std::string readable = summary_text(summary);
  if (options.json) print(printed_summary(json).pretty());
  options.json ? say(readable) : print(readable);
  require_tested(summary);
  return summary.failed() ? kFindings : summary.interrupted ? kInterrupted : kClean;
}

}  // namespace peakfuzz
