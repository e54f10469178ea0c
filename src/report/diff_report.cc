#include "src/report/diff_report.h"

#include "src/base/text.h"
#include "src/report/bug_rows.h"

namespace peakfuzz {
namespace {

std::string section(std::string_view title, const std::vector<std::string>& items) {
  return text("{}:{}\n{}\n", title, items.empty() ? " nothing" : "", join(items, ""));
}

std::string item(const std::string& line, const std::string& path) {
  return text("  {}\n    {}\n", line, display(path + "/report.txt"));
}

}  // namespace

std::optional<Comparison> Comparison::of(const RunReport& run) {
  const Field summary(run.summary, "the summary");
  if (run.summary.find("sides") == nullptr) return std::nullopt;
  Comparison comparison = {summary["sides"]["before"].string(), summary["sides"]["after"].string()};
  for (const Field& entry : summary.items("changed")) comparison.changed.push_back(record_in<ChangedResult>(entry));
  for (const Field& entry : summary.items("moved")) comparison.moved.push_back(record_in<Movement>(entry));
  for (const Field& entry : summary.items("fixed")) comparison.fixed.push_back(RunReport::Entry::of(entry, false));
  return comparison;
}

std::string movement_text(const Movement& movement) {
  if (movement.cases == 0) {
    return text("it now does nothing in the {} suite, where it changed {}", movement.suite,
                counted(movement.reordered_before, "case"));
  }
  const std::string figures = text("the peak {:+.1f}%, exposed communication {:+.1f}%", 100 * movement.peak,
                                   100 * movement.exposed_communication);
  if (movement.is_now_idle()) {
    return text("it now does nothing, where it reordered {} of {}: {}", movement.reordered_before,
                counted(movement.cases, "case"), figures);
  }
  return text("{}; it reorders {} of {}, where it did {}", figures, movement.reordered_after,
              counted(movement.cases, "case"), movement.reordered_before);
}

std::string change_text(const ChangedResult& change) { return "another result in " + counted(change.count, "case"); }

std::string diff_text(const RunReport& run, bool with_counters) {
  const Comparison comparison = Comparison::of(run).value_or(Comparison());
  std::vector<std::string> broke;
  std::vector<std::string> known;
  std::vector<std::string> hazards;
  std::vector<std::string> fixed;
  std::vector<std::string> changed;
  for (const RunReport::Entry& entry : run.worst_first())
    (entry.hazard ? hazards : entry.known ? known : broke).push_back(item(entry.line(), entry.path));
  fixed.reserve(comparison.fixed.size());
  changed.reserve(comparison.changed.size() + comparison.moved.size());
  for (const RunReport::Entry& entry : comparison.fixed) fixed.push_back(item(entry.line(), entry.path));
  for (const auto& [method, nodes, count, path] : comparison.changed)
    changed.push_back(item(text("{}, {} ({})", display(method), counted(nodes, "node"), counted(count, "case")), path));
  for (const Movement& movement : comparison.moved)
    changed.push_back(text("  {}: {}\n", display(movement.method), movement_text(movement)));
  return text("Before: {}\nAfter:  {}\n\n", comparison.before, comparison.after) + bugs_text(run) +
         section("Broke", broke) + (known.empty() ? "" : section("Known, and only seen after the change", known)) +
         section("Fixed", fixed) + section("Changed", changed) + section("New hazards", hazards) +
         effort_text(run, with_counters) + next_steps(run);
}

}  // namespace peakfuzz
