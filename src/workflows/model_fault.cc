#include "src/workflows/model_fault.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/engine/minimizer.h"
#include "src/suites/compile/details.h"
#include "src/suites/suites.h"
#include "src/workflows/bug_judge.h"

namespace peakfuzz {
namespace {

constexpr double kMinimizeSeconds = 25;

class Excerpt final : public Case {
 public:
  Excerpt(std::size_t operations, std::string program) : operations_(operations), program_(std::move(program)) {}

  std::string text() const override {
    return peakfuzz::text(R"({{"format": "peakfuzz.excerpt", "version": 1, "operations": {}, "program": {}}})"
                          "\n",
                          operations_, program_.empty() ? "null" : quoted(program_));
  }
  std::size_t nodes() const override { return operations_; }
  Complexity complexity() const override { return {operations_}; }
  std::string why_unrealistic() const override { return ""; }

 private:
  std::size_t operations_;
  std::string program_;
};

// Each line of the user's source once, with the operations that it made.
std::vector<std::vector<std::string>> source_rows(const ModelFault& fault) {
  std::vector<std::vector<std::string>> rows;
  for (const ModelFault::Place& place : fault.places.value_or({})) {
    const std::vector<std::string> row = {place.node, display(place.source), place.code,
                                          place.module.empty() ? "" : "in " + display(place.module)};
    if (!rows.empty() && std::equal(row.begin() + 1, row.end(), rows.back().begin() + 1)) {
      rows.back()[0] += ", " + place.node;
    } else {
      rows.push_back(row);
    }
  }
  return rows;
}

std::string about_the_model(const ModelFault& fault, const ModelGraph& graph) {
  std::string out =
      text("In {} of your model, of {}: {}\n", graph.name, counted(graph.operations, "operation"), fault.headline);
  if (fault.program) {
    out += text("\nThese operations are enough:\n{}", indented(*fault.program));
    if (const auto rows = source_rows(fault); !rows.empty()) out += text("They come from:\n{}", table(rows));
    out += fault.avoid ? text("\nWith torch.compile(..., {}), the whole graph was right.\n", *fault.avoid)
                       : "\nNo setting that was tried avoids it.\n";
  }
  return out;
}

Explanation explain_excerpt(const ModelFault& fault) {
  Explanation explanation = {.facts = Json::object()};
  if (fault.error) explanation.details += text("{}\n\n", *fault.error);
  if (const auto& blame = fault.blame) {
    explanation.details += compile::blame_text(*blame);
    explanation.facts = make_evidence(*blame);
  }
  if (fault.program) explanation.facts.set("program", Json::list(split(*fault.program, '\n'))).set("live_bytes", 0);
  if (fault.repro) explanation.files.push_back({"repro.py", *fault.repro});
  if (const Bug* bug = find_bug(fault.bug.value_or(""))) add_bug_facts(*bug, /*has_fix=*/true, explanation);
  return explanation;
}

// No fix can tell such a bug, so its cause must.
std::string bug_without_a_fix(const Cause& cause, const std::string& suite, const std::string& target) {
  const Release release(target);
  for (const Bug& bug : bugs()) {
    const auto covers = [&](const Bug::Sign& sign) { return sign.suite == suite && sign.cause.covers(cause); };
    if (bug.fix.empty() && release.has(bug) && std::ranges::any_of(bug.signs, covers)) return bug.name;
  }
  return "";
}

struct AsFunction {
  std::unique_ptr<Suite> suite;
  FailingCase failing;
  Explanation explanation;
};

std::optional<AsFunction> minimized_function(const ModelFault& fault, const RunContext& context) {
  if (!fault.function || !fault.blame) return std::nullopt;
  const SuiteKind& kind = suite_named(context.suite);
  Json settings = Json::object();
  const Json given = fault.settings.value_or(Json::object());
  for (const auto& [name, value] : given.members()) {
    if (std::ranges::contains(kind.settings, name, &CatalogueEntry::name)) settings.set(name, value);
  }
  try {
    AsFunction result = {with_bugs(kind.make({.target = context.target}))};
    const CasePtr whole = result.suite->parse(Json(*fault.function).set("settings", settings).line(), "the function");
    const std::unique_ptr<Judge> judge = result.suite->new_judge();
    for (Failure& failure : judge->judge(*whole, {})) {
      if (failure.cause.check != fault.check || failure.cause.method != fault.blame->stage) continue;
      if (fault.bug && failure.cause.bug != *fault.bug) continue;
      result.failing = {whole, std::move(failure)};
      minimize_failure(*result.suite, *judge, result.failing, {.seconds = kMinimizeSeconds});
      const auto& [smallest, shown] = result.failing;
      if (smallest->nodes() > std::max<std::size_t>(fault.operations, 6) || !judge->confirms(*smallest, shown)) break;
      result.explanation = judge->explain(*smallest, shown);
      return result;
    }
  } catch (const InputError&) {    // NOLINT(bugprone-empty-catch): the suite does not take it, so the excerpt stands.
  } catch (const HarnessError&) {  // NOLINT(bugprone-empty-catch): nor can it run, in a Python that the script set up.
  }
  return std::nullopt;
}

}  // namespace

void add_model_fault(const ModelFault& fault, const ModelGraph& graph, const FindingFiles& files, Summary& summary,
                     Listener& listener) {
  Failure failure = {
      .cause = {fault.blame ? fault.blame->stage : "compile", fault.check, fault.symptom, {}, fault.bug.value_or("")},
      .headline = fault.headline,
      .evidence = Json::object(),
      .hazard = fault.check == "peak" || fault.symptom == "tensors no longer share memory"};
  if (!fault.bug) failure.cause.bug = bug_without_a_fix(failure.cause, summary.context.suite, graph.target);
  std::string remark = text("In {}: {}", graph.name, fault.headline);
  for (const auto& row : source_rows(fault)) remark += text("\n  {}  {}", row[1], row[2]);
  if (fault.bug)
    remark += text("\n  `peakfuzz fix {} -o fixes.py` writes a fix that mends these operations.", *fault.bug);
  if (fault.avoid) remark += text("\n  torch.compile(..., {}) avoids it.", *fault.avoid);
  summary.remarks.push_back(std::move(remark));
  if (fault.blame && fault.blame->file)
    summary.tally.sources.try_emplace(fault.blame->stage, *fault.blame->file, fault.blame->line.value_or(1));
  const auto is_same = [&](const Finding& other) {
    return other.cause.covers_symptom(failure.cause) && other.cause.bug == failure.cause.bug;
  };
  if (const auto earlier = std::ranges::find_if(summary.findings, is_same); earlier != summary.findings.end()) {
    ++earlier->count;
    return;
  }

  if (fault.function && !failure.hazard)
    listener.note(text("peakfuzz: minimizing the fault of {} as a function", graph.name));
  std::optional<AsFunction> function = failure.hazard ? std::nullopt : minimized_function(fault, summary.context);
  const CasePtr excerpt = std::make_shared<Excerpt>(fault.operations, fault.program.value_or(""));
  Finding finding = {.minimized = function ? function->failing : FailingCase{excerpt, std::move(failure)}, .count = 1};
  finding.cause = finding.minimized.failure.cause;
  finding.hazard = finding.minimized.failure.hazard;
  finding.original = function ? finding.minimized.shown_by : std::make_shared<Excerpt>(graph.operations, "");
  finding.caveat = function ? "" : fault.caveat.value_or("");
  finding.known =
      files.all_known(summary.context.target).match(summary.context.suite, finding.minimized.failure) != nullptr;
  if (!finding.cause.bug.empty() && finding.cause.bug == fault.bug) ++summary.tally.counts["fixes"][*fault.bug];
  finding.path = claim_finding_folder(files.out, summary.context.suite, finding.cause);
  Explanation explanation = function ? std::move(function->explanation) : explain_excerpt(fault);
  explanation.details =
      text("{}\n{}{}", about_the_model(fault, graph),
           function ? "The same fault, with small shapes and made-up data, follows.\n\n" : "", explanation.details);
  if (function) {
    save_finding(*function->suite, {graph.target}, explanation, summary.context, finding);
  } else {
    save_excerpt({graph.target}, explanation, summary.context, finding);
  }
  summary.findings.push_back(std::move(finding));
}

}  // namespace peakfuzz
