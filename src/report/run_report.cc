#include "src/report/run_report.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/engine/saved_summary.h"
#include "src/report/bug_rows.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::vector<CountSection> shown_sections() {
  std::vector<CountSection> sections = {{"methods", "Runs of each method"}, {"checks", "Checks applied"}};
  for (const SuiteKind* suite : suites()) sections.append_range(suite->count_sections);
  sections.insert(
      sections.end(),
      {{"fixes", "Failures that each fix mended"}, {"patched", "Uses of what was patched"}, {"workers", "Workers"}});
  return sections;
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

std::string counters_text(const RunReport& run) {
  std::string out;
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
  return out;
}

std::string verdict_line(const RunReport& run) {
  if (run.failures() != 0 || !run.error.empty()) return "";
  return std::ranges::any_of(run.entries, &RunReport::Entry::known) ? "No new findings.\n\n" : "No findings.\n\n";
}

std::string entries_text(const RunReport& run, bool with_all_hazards, bool with_catalogued) {
  const auto noun = [](const RunReport::Entry& entry) -> std::string_view {
    return entry.hazard ? "hazard" : entry.known ? "known finding" : "finding";
  };
  std::string out;
  for (const std::string_view section : {"finding", "known finding", "hazard"}) {
    std::string listed;
    std::size_t count = 0;
    for (const RunReport::Entry& entry : run.entries) {
      if (noun(entry) != section || (!with_catalogued && !entry.hazard && !entry.cause.bug.empty())) continue;
      ++count;
      listed += text("  {} ({})\n", entry.line(), counted(entry.count, "case"));
      if (!entry.path.empty()) listed += text("    {}\n", display(entry.path + "/report.txt"));
    }
    if (constexpr std::size_t kMostHazards = 3; section == "hazard" && count > kMostHazards && !with_all_hazards) {
      out += text("{}, which don't fail the run; --verbose lists them.\n\n", counted(count, section));
    } else if (count != 0) {
      out += text("{}:\n{}\n", counted(count, section), listed);
    }
  }
  return out;
}

}  // namespace

RunReport::Entry RunReport::Entry::of(const Field& field, bool hazard) {
  return {.id = field["id"].string(),
          .suite = field["suite"].string(),
          .cause = Cause::from_json(field),
          .headline = field.string("headline", ""),
          .path = field.string("path", ""),
          .nodes = field["nodes"].natural(),
          .count = field["count"].natural(),
          .hazard = hazard,
          .known = field.flag("known", false),
          .harm = harm_of(Cause::from_json(field))};
}

std::string RunReport::Entry::line() const {
  return (cause.bug.empty() ? "" : display(cause.bug) + ": ") + cause_line(cause, nodes);
}

std::string RunReport::Entry::title() const { return text("{} in {}", cause.check, display(cause.method)); }

std::string RunReport::Entry::report() const {
  try {
    return path.empty() ? headline : read_text(file_of_finding(path, "report.txt"));
  } catch (const InputError&) {
    return headline;
  }
}

RunReport RunReport::of(Json summary) {
  for (const char* key : {"findings", "hazards", "broke", "fixed"}) {
    if (summary.find(key) == nullptr) continue;
    Json entries = Json::array();
    for (const Field& entry : Field(summary, "the summary").items(key))
      entries.push(Json(entry.json()).set("harm", name_of(harm_of(Cause::from_json(entry)))));
    summary.set(key, std::move(entries));
  }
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
  for (const Field& finding : fields.items("findings")) run.entries.push_back(Entry::of(finding, false));
  std::ranges::stable_partition(run.entries, &Entry::fails_run);
  for (const Field& hazard : fields.items("hazards")) run.entries.push_back(Entry::of(hazard, true));
  for (const Field& stale : fields.items("stale_known")) {
    const Cause cause = Cause::from_json(stale);
    run.remarks.push_back(text("Known entry no longer reproduces: {} in {}: {}", cause.check, display(cause.method),
                               cause.description()));
  }
  run.summary = std::move(summary);
  return run;
}

std::size_t RunReport::failures() const { return std::ranges::count_if(entries, &Entry::fails_run); }

std::vector<RunReport::Entry> RunReport::worst_first() const {
  std::vector<Entry> sorted = entries;
  std::ranges::stable_sort(sorted, {},
                           [](const Entry& entry) { return std::tuple(entry.hazard, entry.known, entry.harm); });
  return sorted;
}

std::string RunReport::effort() const {
  std::vector<std::string> notes;
  if (!suite.empty()) notes.push_back("suite " + suite);
  if (const Json* by_suite = summary.find("cases_by_suite"); by_suite != nullptr && suite.empty()) {
    for (const auto& [name, count] : by_suite->members())
      notes.push_back(text("{} of {}", count.line(), display(name)));
  }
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

std::string effort_text(const RunReport& run, bool with_counters) {
  std::string out = run.effort() + '\n';
  if (with_counters) out += counters_text(run);
  std::vector<std::string> unreached;
  std::vector<std::string> idle;
  std::vector<NotTested> gaps = run.tally.not_tested;
  // A module of fixes has dozens of parts, of which a short run calls only some.
  const auto patched = run.counts("patched");
  const auto is_patched = [&](const NotTested& gap) { return patched.contains(gap.what); };
  if (constexpr int kMostListed = 5; !with_counters && std::ranges::count_if(gaps, is_patched) > kMostListed)
    out += text("Not tested: {} of what was patched; --verbose lists them\n",
                counted(std::erase_if(gaps, is_patched), "part"));
  for (const NotTested& gap : gaps) {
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

std::string run_text(const RunReport& run, bool with_counters) {
  // The table says enough of a catalogued bug.
  const std::string listed = entries_text(run, with_counters, /*with_catalogued=*/with_counters);
  return verdict_line(run) + bugs_text(run) + listed + effort_text(run, with_counters) + next_steps(run);
}

std::string replay_text(const RunReport& run, bool with_counters) {
  return verdict_line(run) + entries_text(run, with_counters, /*with_catalogued=*/true) +
         effort_text(run, with_counters);
}

std::string finding_line(const Finding& finding) {
  return cause_line(finding.cause, finding.minimized.shown_by->nodes());
}

}  // namespace peakfuzz
