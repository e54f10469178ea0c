// JUnit and Markdown.
#include "src/report/ci_formats.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/report/bug_rows.h"
#include "src/report/diff_report.h"

namespace peakfuzz {
namespace {

// Well-formed UTF-8, with the characters that XML forbids spelled out.
std::string printable(std::string_view raw) {
  const Json repaired = parse_json(quoted(raw), "");
  std::string out;
  for (const char c : *repaired.as<std::string>()) {
    const auto code = static_cast<unsigned char>(c);
    out += code < 0x20 && c != '\n' && c != '\t' ? text("\\u{:04x}", code) : std::string(1, c);
    if (out.ends_with("\uFFFE") || out.ends_with("\uFFFF")) out.replace(out.size() - 3, 3, "\uFFFD");
  }
  return out;
}

std::string xml(std::string_view raw, bool on_one_line = true) {
  std::string out;
  for (const char c : printable(raw)) {
    const bool special = c == '&' || c == '<' || c == '>' || c == '"' || (c == '\n' && on_one_line);
    out += special ? text("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return out;
}

class TestSuite {
 public:
  explicit TestSuite(const RunReport& run) : run_(run) {}

  // Adds a test case. `outcome` is "failure", "error" or "skipped", or empty for a pass.
  void add(const std::string& method, const std::string& name, std::string_view outcome = "",
           const std::string& message = "", const std::string& body = "") {
    ++tests_;
    ++outcomes_[outcome];
    cases_ += text(R"(    <testcase classname="{}" name="{}" time="0")", xml(group() + '.' + method), xml(name));
    if (const SourcePlace* source = run_.source_of(method))
      cases_ += text(R"( file="{}" line="{}")", xml(source->file), source->line);
    if (outcome.empty()) {
      cases_ += "/>\n";
      return;
    }
    cases_ += text(">\n      <{0}{1}>{2}</{0}>\n    </testcase>\n", outcome,
                   message.empty() ? "" : text(R"( message="{}")", xml(message)), xml(body, false));
  }

  std::string document() {
    const std::string totals = text(R"(name="{}" tests="{}" failures="{}" errors="{}")", xml(group()), tests_,
                                    outcomes_["failure"], outcomes_["error"]);
    return text(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0} time="{1:.3f}">
  <testsuite {0} skipped="{2}" time="{1:.3f}">
{3}    <system-out>{4}</system-out>
  </testsuite>
</testsuites>
)",
                totals, run_.seconds, outcomes_["skipped"], cases_, xml(run_.effort()));
  }

 private:
  std::string group() const { return run_.suite.empty() ? "peakfuzz" : "peakfuzz." + run_.suite; }

  const RunReport& run_;
  std::string cases_;
  int tests_ = 0;
  std::map<std::string_view, int> outcomes_;
};

// Escapes a user's text and puts it on one line, so that none of it becomes markup, a link or a mention.
std::string markdown(std::string_view raw) {
  const std::string clean = printable(raw);
  const auto in_word = [&](std::size_t i) {
    return i < clean.size() && std::isalnum(static_cast<unsigned char>(clean[i])) != 0;
  };
  std::string out;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const char c = clean[i];
    const bool special = std::string_view("\\`*[]<>#|~&!$@").contains(c) ||
                         (c == '_' && !(in_word(i - 1) && in_word(i + 1))) || (c == ':' && clean[i + 1] != ' ') ||
                         (c == '.' && out.ends_with("www"));
    if (special) out += '\\';
    out += c == '\n' ? ' ' : c;
  }
  return out;
}

std::string code_block(std::string_view raw) {
  constexpr std::size_t kMostBytes = 8000;
  std::string content = printable(raw.substr(0, kMostBytes)) + (raw.size() > kMostBytes ? "\n..." : "");
  if (!content.ends_with('\n')) content += '\n';
  std::string fence = "```";
  while (content.contains(fence)) fence += '`';
  return text("{0}text\n{1}{0}\n", fence, content);
}

std::string heading(const RunReport& run) {
  if (!run.error.empty()) return "could not run";
  if (run.failures() != 0) {
    const std::size_t bugs = std::ranges::count_if(bug_rows(run), &BugRow::fails_run);
    return (bugs == run.failures() ? "" : counted(bugs, "bug") + " in ") + counted(run.failures(), "finding");
  }
  const std::vector<Movement> moved = Comparison::of(run).value_or(Comparison()).moved;
  if (std::ranges::any_of(moved, &Movement::is_now_idle)) return "a pass now does nothing";
  if (run.interrupted) return "interrupted";
  return std::ranges::any_of(run.entries, &RunReport::Entry::known) ? "no new findings" : "no findings";
}

std::string findings_table(const RunReport& run) {
  constexpr std::size_t kMostRows = 200;
  if (run.entries.empty()) return "";
  std::string out = "\n| Status | Check | Method | Nodes | Cases | Cause |\n|---|---|---|--:|--:|---|\n";
  const std::size_t shown = std::min(kMostRows, run.entries.size());
  for (const RunReport::Entry& entry : run.worst_first() | std::views::take(shown)) {
    out += text(
        "| {} | {} | {} | {} | {} | {} |\n",
        entry.hazard              ? "hazard"
        : entry.known             ? "known"
        : entry.cause.bug.empty() ? "**new**"
                                  : "**catalogued**",
        markdown(entry.cause.check), markdown(entry.cause.method.substr(0, 200)), entry.nodes, entry.count,
        markdown((entry.cause.bug.empty() ? "" : entry.cause.bug + ": ") + entry.cause.description().substr(0, 500)));
  }
  if (shown < run.entries.size()) out += text("\nAnd {} more.\n", run.entries.size() - shown);
  return out;
}

std::string changes_markdown(const Comparison& comparison) {
  std::string fixed;
  std::string moved;
  for (const RunReport::Entry& entry : comparison.fixed) fixed += text("- {}\n", markdown(entry.line().substr(0, 500)));
  for (const ChangedResult& change : comparison.changed)
    moved += text("- {}: {}\n", markdown(change.method), change_text(change));
  for (const Movement& movement : comparison.moved)
    moved += text("- {}: {}\n", markdown(movement.method), markdown(movement_text(movement)));
  return (fixed.empty() ? "" : "\n### Fixed\n\n" + fixed) + (moved.empty() ? "" : "\n### Changed\n\n" + moved);
}

}  // namespace

std::string junit_xml(const RunReport& run) {
  TestSuite suite(run);
  if (!run.error.empty()) {
    suite.add("run", "the target could be tested", "error", run.error);
  } else if (run.interrupted) {
    suite.add("run", "the run came to its end", "error", run.effort());
  }
  for (const auto& [method, runs] : run.counts("methods")) {
    const auto fails = [&](const RunReport::Entry& entry) { return entry.fails_run() && entry.cause.method == method; };
    if (runs != 0 && std::ranges::none_of(run.entries, fails)) suite.add(method, method);
  }
  for (const RunReport::Entry& entry : run.entries) {
    if (entry.fails_run()) {
      suite.add(entry.cause.method, entry.id, "failure", text("{}: {}", entry.title(), entry.headline), entry.report());
    } else {
      suite.add(entry.cause.method, entry.id, "skipped",
                text("{}: {}: {}", entry.hazard ? "A hazard" : "Known", entry.title(), entry.headline));
    }
  }
  for (const NotTested& gap : run.tally.not_tested) suite.add("not_tested", gap.what, "skipped", gap.why);
  return suite.document();
}

std::string markdown_summary(const RunReport& run) {
  constexpr std::size_t kMostReports = 20;
  const std::optional<Comparison> comparison = Comparison::of(run);
  const std::string sides =
      comparison ? text("- Before: {}\n- After: {}\n\n", markdown(comparison->before), markdown(comparison->after))
                 : "";
  std::string out = text("## peakfuzz: {}\n\n{}{}\n", heading(run), sides, markdown(run.effort()));
  if (!run.error.empty()) out += '\n' + code_block(run.error);
  out += findings_table(run);
  for (const RunReport::Entry& entry : run.worst_first() | std::views::take(std::min(kMostReports, run.failures()))) {
    out += text("\n<details{}><summary>{}, {}</summary>\n\n{}\n</details>\n", run.failures() == 1 ? " open" : "",
                xml(entry.title().substr(0, 200)), counted(entry.nodes, "node"), code_block(entry.report()));
  }
  if (comparison) out += changes_markdown(*comparison);
  std::string notes;
  for (const NotTested& gap : run.tally.not_tested)
    notes += text("- Not tested: {}: {}\n", markdown(gap.what), markdown(gap.why));
  for (const std::string& remark : run.remarks) notes += text("- {}\n", markdown(remark));
  if (notes.empty()) return out;
  return out + (comparison ? "\n### Notes\n\n" : "\n") + notes;
}

}  // namespace peakfuzz
