#include "src/report/verdict.h"

#include <algorithm>

#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

Verdict::Entry read_entry(const Field& field, bool hazard) {
  Verdict::Entry entry = {.id = field["id"].string(),
                          .suite = field["suite"].string(),
                          .cause = Cause::from_json(field),
                          .headline = field.string("headline", ""),
                          .path = field.string("path", ""),
                          .nodes = field["nodes"].natural(),
                          .count = field["count"].natural(),
                          .hazard = hazard,
                          .known = field.flag("known", false)};
  const std::string report = entry.path + "/report.txt";
  entry.report = !entry.path.empty() && path_exists(report) ? read_text(report) : entry.headline;
  return entry;
}

}  // namespace

std::string Verdict::Entry::title() const { return text("{} in {}", cause.check, display(cause.method)); }

Verdict Verdict::of(const Field& summary) {
  Verdict verdict = {.suite = summary.string("suite", ""),
                     .cases = summary["cases"].natural(),
                     .seconds = summary["seconds"].number(),
                     .interrupted = summary.flag("interrupted", false),
                     .error = summary.string("error", ""),
                     .tally = Tally::from_json(summary),
                     .remarks = summary.strings("remarks")};
  if (const auto seed = summary.find("seed")) verdict.seed = seed->json().line();
  for (const Field& finding : summary.items("findings")) verdict.entries.push_back(read_entry(finding, false));
  std::ranges::stable_partition(verdict.entries, &Entry::fails_run);
  for (const Field& hazard : summary.items("hazards")) verdict.entries.push_back(read_entry(hazard, true));
  for (const Field& stale : summary.items("stale_known")) {
    const Cause cause = Cause::from_json(stale);
    verdict.remarks.push_back(text("Known entry no longer reproduces: {} in {}: {}", cause.check, display(cause.method),
                                   cause.description()));
  }
  return verdict;
}

std::size_t Verdict::failures() const { return std::ranges::count_if(entries, &Entry::fails_run); }

std::string Verdict::effort() const {
  std::vector<std::string> notes;
  if (!suite.empty()) notes.push_back("suite " + suite);
  if (!seed.empty()) notes.push_back("seed " + seed);
  return text("{} {}{} in {:.1f} s{}.", interrupted ? "Interrupted after" : "Ran", counted(cases, "case"),
              tally.target.empty() ? "" : " on " + tally.target, seconds,
              notes.empty() ? "" : text(" ({})", join(notes, ", ")));
}

std::map<std::string, std::uint64_t> Verdict::methods() const {
  const auto found = tally.counts.find("methods");
  return found == tally.counts.end() ? std::map<std::string, std::uint64_t>() : found->second;
}

const SourcePlace* Verdict::source_of(const std::string& method) const {
  for (const std::string& stage : split(method, '+')) {
    if (const auto found = tally.sources.find(stage); found != tally.sources.end()) return &found->second;
  }
  return nullptr;
}

std::string verdict_text(const Verdict& verdict) {
  std::string out = verdict.effort() + '\n';
  for (const NotTested& gap : verdict.tally.not_tested) out += text("Not tested: {}: {}\n", gap.what, gap.why);
  for (const std::string& remark : verdict.remarks) out += remark + '\n';
  const auto noun = [](const Verdict::Entry& entry) -> std::string_view {
    return entry.hazard ? "hazard" : entry.known ? "known finding" : "finding";
  };
  for (const std::string_view section : {"hazard", "known finding", "finding"}) {
    if (const auto count = std::ranges::count(verdict.entries, section, noun); count != 0)
      out += text("\n{}:\n", counted(count, section));
    for (const Verdict::Entry& entry : verdict.entries) {
      if (noun(entry) != section) continue;
      out += text("  {}, {}: {} ({})\n", entry.title(), counted(entry.nodes, "node"), entry.cause.description(),
                  counted(entry.count, "case"));
      if (!entry.path.empty()) out += text("    {}\n", display(entry.path + "/report.txt"));
    }
  }
  if (verdict.failures() != 0) return out;
  return out +
         (std::ranges::any_of(verdict.entries, &Verdict::Entry::known) ? "\nNo new findings.\n" : "\nNo findings.\n");
}

}  // namespace peakfuzz
