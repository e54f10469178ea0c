#include "src/report/summary_text.h"

#include <algorithm>

#include "src/base/text.h"

namespace peakfuzz {
namespace {

std::string wrapped(std::string_view title, const std::vector<std::string>& items) {
  constexpr std::size_t kWidth = 116;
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

std::string counts_text(const Summary& summary, const std::string& section, std::string_view title) {
  const auto found = summary.tally.counts.find(section);
  if (found == summary.tally.counts.end() || found->second.empty()) return "";
  std::vector<std::string> items;
  for (const auto& [name, count] : found->second) items.push_back(text("{} {}", display(name), count));
  return wrapped(title, items);
}

std::string findings_text(const Summary& summary, std::string_view noun, bool (*selected)(const Finding&)) {
  const auto count = std::ranges::count_if(summary.findings, selected);
  if (count == 0) return "";
  std::string out = text("\n{}:\n", counted(count, noun));
  for (const Finding& finding : summary.findings) {
    if (!selected(finding)) continue;
    out += text("  {} ({})\n", finding_line(finding), counted(finding.count, "case"));
    if (!finding.path.empty()) out += text("    {}\n", display(finding.path + "/report.txt"));
  }
  return out;
}

}  // namespace

std::string finding_line(const Finding& finding) {
  return text("{} in {}, {}: {}", finding.cause.check, display(finding.cause.method),
              counted(finding.minimized.shown_by->nodes(), "node"), finding.cause.description());
}

std::string effort_text(const Summary& summary) {
  std::string out = text("{} {} on {} in {:.1f} s", summary.interrupted ? "Interrupted after" : "Ran",
                         counted(summary.cases, "case"), summary.tally.target, summary.seconds);
  if (summary.context.seed)
    out += text(" (suite {}, engine {}, seed {})", summary.context.suite, summary.engine, *summary.context.seed);
  out += ".\n";
  out += counts_text(summary, "methods", "Runs of each method");
  out += counts_text(summary, "checks", "Checks applied");
  out += counts_text(summary, "updated_nodes", "Nodes in correct updates");
  out += counts_text(summary, "unjudged_rounds", "Rounds not judged");
  out += counts_text(summary, "patched", "Calls of patched code");
  out += counts_text(summary, "workers", "Workers");
  if (!summary.tally.furthest_from_optimum.empty()) {
    std::vector<std::string> items;
    items.reserve(summary.tally.furthest_from_optimum.size());
    for (const auto& [method, gap] : summary.tally.furthest_from_optimum) {
      items.push_back(text("{} {:.2f}x", display(method), gap.ratio));
    }
    out += wrapped("Furthest above the least peak (--json has the graphs)", items);
  }
  for (const NotTested& gap : summary.tally.not_tested) out += text("Not tested: {}: {}\n", gap.what, gap.why);
  for (const std::string& remark : summary.remarks) out += remark + '\n';
  for (const KnownEntry& entry : summary.stale_known) {
    out += text("Known entry no longer reproduces: {} in {}: {}\n", entry.cause.check, display(entry.cause.method),
                entry.cause.description());
  }
  return out;
}

std::string summary_text(const Summary& summary) {
  std::string out = effort_text(summary);
  out += findings_text(summary, "hazard", [](const Finding& finding) { return finding.hazard; });
  out +=
      findings_text(summary, "known finding", [](const Finding& finding) { return finding.known && !finding.hazard; });
  out += findings_text(summary, "finding", [](const Finding& finding) { return finding.fails_run(); });
  if (!summary.failed())
    out += std::ranges::any_of(summary.findings, &Finding::known) ? "\nNo new findings.\n" : "\nNo findings.\n";
  return out;
}

}  // namespace peakfuzz
