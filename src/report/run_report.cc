#include "src/report/run_report.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/engine/saved_summary.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::vector<CountSection> shown_sections() {
  std::vector<CountSection> sections = {{"methods", "Runs of each method"}, {"checks", "Checks applied"}};
  for (const SuiteKind* suite : suites()) sections.append_range(suite->count_sections);
  sections.insert(sections.end(), {{"patched", "Uses of what was patched"}, {"workers", "Workers"}});
  return sections;
}

RunReport::Entry read_entry(const Field& field, bool hazard) {
  return {.id = field["id"].string(),
          .suite = field["suite"].string(),
          .cause = Cause::from_json(field),
          .headline = field.string("headline", ""),
          .path = field.string("path", ""),
          .nodes = field["nodes"].natural(),
          .count = field["count"].natural(),
          .hazard = hazard,
          .known = field.flag("known", false)};
}

std::string cause_line(const Cause& cause, std::uint64_t nodes) {
  return text("{} in {}, {}: {}", cause.check, display(cause.method), counted(nodes, "node"), cause.description());
}

// A list that is broken into lines. Empty if it has no items.
std::string wrapped(std::string_view title, const std::vector<std::string>& items) {
  constexpr std::size_t kWidth = 116;
  if (items.empty()) return "";
  std::string out = text("{}:", title);
  std::size_t line_start = 0;
  for (const std::string& item : items) {
    if (out.size() - line_start + item.size() > kWidth) {
      line_start = out.size();
      out += "\n ";
    }
    out += text(" {},", item);
  }
  out.back() = '\n';
  return out;
}

}  // namespace

std::string RunReport::Entry::title() const { return text("{} in {}", cause.check, display(cause.method)); }

std::string RunReport::Entry::report() const {
  try {
    return path.empty() ? headline : read_text(file_of_finding(path, "report.txt"));
  } catch (const InputError&) {
    return headline;
  }
}

RunReport RunReport::of(Json summary) {
  const Field fields(summary, "the summary");
  RunReport run = {.suite = fields.string("suite", ""),
                   .engine = fields.string("engine", ""),
                   .cases = fields["cases"].natural(),
                   .seconds = fields["seconds"].number(),
                   .interrupted = fields.flag("interrupted", false),
                   .error = fields.string("error", ""),
                   .tally = Tally::from_json(fields),
                   .remarks = fields.strings("remarks")};
  if (const auto seed = fields.find("seed")) run.seed = seed->json().line();
  for (const Field& finding : fields.items("findings")) run.entries.push_back(read_entry(finding, false));
  std::ranges::stable_partition(run.entries, &Entry::fails_run);
  for (const Field& hazard : fields.items("hazards")) run.entries.push_back(read_entry(hazard, true));
  for (const Field& stale : fields.items("stale_known")) {
    const Cause cause = Cause::from_json(stale);
    run.remarks.push_back(text("Known entry no longer reproduces: {} in {}: {}", cause.check, display(cause.method),
                               cause.description()));
  }
  run.summary = std::move(summary);
  return run;
}

std::size_t RunReport::failures() const { return std::ranges::count_if(entries, &Entry::fails_run); }

std::string RunReport::effort() const {
  std::vector<std::string> notes;
  if (!suite.empty()) notes.push_back("suite " + suite);
  if (!engine.empty()) notes.push_back("engine " + engine);
  if (!seed.empty()) notes.push_back("seed " + seed);
  return text("{} {}{} in {:.1f} s{}.", interrupted ? "Interrupted after" : "Ran", counted(cases, "case"),
              tally.target.empty() ? "" : " on " + tally.target, seconds,
              notes.empty() ? "" : text(" ({})", join(notes, ", ")));
}

std::map<std::string, std::uint64_t> RunReport::counts(const std::string& section) const {
  const auto found = tally.counts.find(section);
  return found == tally.counts.end() ? std::map<std::string, std::uint64_t>() : found->second;
}

const SourcePlace* RunReport::source_of(const std::string& method) const {
  for (const std::string& stage : split(method, '+')) {
    if (const auto found = tally.sources.find(stage); found != tally.sources.end()) return &found->second;
  }
  return nullptr;
}

std::string effort_text(const RunReport& run) {
  std::string out = run.effort() + '\n';
  for (const auto& [section, title] : shown_sections()) {
    std::vector<std::string> items;
    for (const auto& [name, count] : run.counts(std::string(section)))
      items.push_back(text("{} {}", display(name), count));
    out += wrapped(title, items);
  }
  std::vector<std::string> ratios;
  ratios.reserve(run.tally.furthest_from_optimum.size());
  for (const auto& [method, gap] : run.tally.furthest_from_optimum)
    ratios.push_back(text("{} {:.2f}x", display(method), gap.ratio));
  out += wrapped("Furthest above the least peak (--json has the graphs)", ratios);
  std::vector<std::string> unreached;
  std::vector<std::string> idle;
  for (const NotTested& gap : run.tally.not_tested) {
    if (gap.why == kNotReached || gap.why == kChangedNothing) {
      (gap.why == kNotReached ? unreached : idle).push_back(display(gap.what));
    } else {
      out += text("Not tested: {}: {}\n", gap.what, gap.why);
    }
  }
  out += wrapped("Not tested, since no case reached them", unreached);
  out += wrapped("Not tested, since they never changed a graph", idle);
  for (const std::string& remark : run.remarks) out += remark + '\n';
  return out;
}

std::string run_text(const RunReport& run) {
  std::string out = effort_text(run);
  const auto noun = [](const RunReport::Entry& entry) -> std::string_view {
    return entry.hazard ? "hazard" : entry.known ? "known finding" : "finding";
  };
  for (const std::string_view section : {"hazard", "known finding", "finding"}) {
    if (const auto count = std::ranges::count(run.entries, section, noun); count != 0)
      out += text("\n{}:\n", counted(count, section));
    for (const RunReport::Entry& entry : run.entries) {
      if (noun(entry) != section) continue;
      out += text("  {} ({})\n", cause_line(entry.cause, entry.nodes), counted(entry.count, "case"));
      if (!entry.path.empty()) out += text("    {}\n", display(entry.path + "/report.txt"));
    }
  }
  if (run.failures() != 0 || !run.error.empty()) return out;
  return out +
         (std::ranges::any_of(run.entries, &RunReport::Entry::known) ? "\nNo new findings.\n" : "\nNo findings.\n");
}

std::string finding_line(const Finding& finding) {
  return cause_line(finding.cause, finding.minimized.shown_by->nodes());
}

}  // namespace peakfuzz
