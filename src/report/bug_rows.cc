#include "src/report/bug_rows.h"

#include <algorithm>
#include <tuple>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/suites/bugs.h"

namespace peakfuzz {
namespace {

BugRow row_of(const RunReport& run, const RunReport::Entry& entry) {
  const Bug* bug = find_bug(entry.cause.bug);
  const SourcePlace* source = run.source_of(entry.cause.bug);
  if (source == nullptr) source = run.source_of(entry.cause.method);
  return {.name = entry.cause.bug.empty() ? entry.title() : display(entry.cause.bug),
          .harm = entry.harm,
          .is_new = entry.cause.bug.empty() && !entry.known,
          .fails_run = entry.fails_run(),
          .has_fix = run.counts("fixes").contains(entry.cause.bug),
          .settings = bug == nullptr          ? "?"
                      : bug->default_settings ? "default"
                                              : "other",
          .place = source == nullptr ? "" : text("{}:{}", display(file_name(source->file)), source->line),
          .path = entry.path};
}

}  // namespace

std::vector<BugRow> bug_rows(const RunReport& run) {
  std::vector<BugRow> rows;
  for (const RunReport::Entry& entry : run.worst_first()) {
    if (entry.hazard) continue;
    BugRow row = row_of(run, entry);
    if (entry.cause.bug.empty() || !std::ranges::contains(rows, row.name, &BugRow::name))
      rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, {}, [](const BugRow& row) {
    return std::tuple(!row.fails_run, row.harm, !row.is_new, row.settings == "other");
  });
  return rows;
}

std::string bugs_text(const RunReport& run) {
  std::vector<std::vector<std::string>> cells = {{"harm", "bug", "status", "settings", "fix", "where"}};
  for (const BugRow& row : bug_rows(run)) {
    cells.push_back({std::string(name_of(row.harm)), row.name, row.is_new ? "new" : "known", row.settings,
                     row.has_fix ? "yes" : "no", row.place.empty() ? "?" : row.place});
  }
  if (cells.size() == 1) return "";
  return text("{}{}, the worst first:\n{}\n", counted(cells.size() - 1, "bug"),
              run.tally.target.empty() ? "" : " in " + run.tally.target, table(cells));
}

std::string next_steps(const RunReport& run) {
  std::vector<BugRow> rows = bug_rows(run);
  std::erase_if(rows, [](const BugRow& row) { return !row.fails_run; });
  std::vector<std::vector<std::string>> steps;
  if (!rows.empty() && !rows.front().path.empty())
    steps.push_back({"To read about the worst:", "cat " + shell_word(rows.front().path + "/report.txt")});
  const std::string python = Field(run.summary, "the summary").string("python", "");
  if (std::ranges::any_of(rows, &BugRow::has_fix)) {
    steps.push_back({"To write the fixes:", text("peakfuzz fix {}-o fixes.py",
                                                 python.empty() ? "" : text("--python {} ", shell_word(python)))});
  }
  if (!std::ranges::all_of(rows, &BugRow::is_new)) {
    const bool is_merged = run.summary.find("merged") != nullptr;
    steps.push_back({"To fail only on new bugs:", is_merged ? "give each run --known stock" : "add --known stock"});
  }
  std::string out = steps.empty() ? "" : table(steps, "");
  if (!run.page.empty()) out += text("The page is {}\n", display(run.page));
  return out.empty() ? "" : '\n' + out;
}

}  // namespace peakfuzz
