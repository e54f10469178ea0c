#include "src/workflows/diagnose.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "src/base/clock.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/model_facts.h"
#include "src/suites/stored_causes.h"
#include "src/suites/suites.h"
#include "src/workflows/capture_check.h"
#include "src/workflows/model_fault.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"
#include "src/workflows/step_peaks.h"

namespace peakfuzz {
namespace {

constexpr const char* kSuite = "compile";
constexpr const char* kCaptureSuite = "schedule";

struct GraphMemory {
  std::int64_t inputs = 0;
  std::int64_t gradients = 0;
  CallMemory eager;
  CallMemory compiled;
  EVIDENCE_FIELDS(inputs, gradients, eager, compiled)
};

// What the script's process found of one graph.
struct Verdict {
  std::string name;
  std::int64_t rank = 0;
  std::int64_t frame = 0;
  std::int64_t recompile = 0;
  std::size_t operations = 0;
  std::string source;
  std::string torch;
  std::string python;
  bool trains = false;
  std::vector<std::string> checks;
  std::vector<std::string> gaps;
  OrNull<GraphMemory> memory;
  std::vector<ModelFault> faults;
  EVIDENCE_FIELDS(name, rank, frame, recompile, operations, source, torch, python, trains, checks, gaps, memory, faults)

  bool is_of(const CompileFacts& compile) const {
    return compile.rank == rank && compile.frame == frame && compile.recompile == recompile;
  }
};

std::vector<Verdict> verdicts_in(const std::string& folder) {
  std::vector<Verdict> verdicts;
  for (const std::string& file : files_under(folder)) {
    if (file_name(file) != "verdict.json") continue;
    const Json json = parse_json(read_text(file), "a verdict");
    verdicts.push_back(record_in<Verdict>(Field(json, "a verdict")));
  }
  std::ranges::stable_sort(verdicts, {}, &Verdict::rank);
  return verdicts;
}

// A recompile takes the place of its frame's first graph in a later step, so it is left out.
std::vector<StepPeaks> steps_of(const std::vector<Verdict>& verdicts) {
  std::map<std::int64_t, std::array<std::vector<StepPart>, 2>> by_rank;
  std::set<std::int64_t> incomplete;
  for (const Verdict& verdict : verdicts) {
    if (verdict.recompile != 0) continue;
    if (const auto& memory = verdict.memory) {
      by_rank[verdict.rank][0].push_back({memory->eager, verdict.trains, memory->gradients});
      by_rank[verdict.rank][1].push_back({memory->compiled, verdict.trains, memory->gradients});
    } else {
      incomplete.insert(verdict.rank);
    }
  }
  std::vector<StepPeaks> steps;
  for (const auto& [rank, parts] : by_rank) {
    if (!incomplete.contains(rank)) steps.push_back({rank, step_peak(parts[0]), step_peak(parts[1])});
  }
  return steps;
}

// The rule is that of the compile suite.
std::optional<ModelFault> peak_fault(const GraphFacts& graph) {
  constexpr std::int64_t kLeastRise = std::int64_t{64} << 10;
  if (!graph.memory) return std::nullopt;
  const std::int64_t eager = graph.memory->inputs + graph.memory->eager;
  const std::int64_t compiled = graph.memory->inputs + graph.memory->compiled;
  if (2 * compiled <= 3 * eager || compiled - eager < kLeastRise) return std::nullopt;
  // If no later stage explains half of the rise, the graph had it when the scheduler got it.
  NamedBytes blamed = {graph.trains ? "aot_autograd" : "lowering", (compiled - eager) / 2};
  for (const CompileFacts& compile : graph.compiles) {
    if (compile.largest_rise && compile.largest_rise->bytes > blamed.bytes) blamed = *compile.largest_rise;
  }
  return ModelFault{.check = "peak",
                    .symptom = "the peak is far above eager's",
                    .headline = text("With its inputs, the compiled function holds {}, but eager mode {}.",
                                     counted(compiled, "byte"), counted(eager, "byte")),
                    .operations = static_cast<std::size_t>(graph.operations),
                    .blame = compile::BlameEvidence{blamed.name}};
}

// It takes the graph's own out of `compiles`.
GraphFacts add_verdict(Verdict verdict, std::vector<CompileFacts>& compiles, const FindingFiles& files,
                       Summary& summary, Listener& listener) {
  GraphFacts graph = {verdict.name, verdict.source, static_cast<std::int64_t>(verdict.operations), verdict.trains};
  if (const auto& memory = verdict.memory)
    graph.memory = {{memory->inputs, memory->eager.peak(), memory->compiled.peak()}};
  std::ranges::copy_if(compiles, std::back_inserter(graph.compiles), [&](const auto& of) { return verdict.is_of(of); });
  std::erase_if(compiles, [&](const auto& of) { return verdict.is_of(of); });
  const bool is_compared = std::ranges::contains(verdict.checks, "wrong-value");
  graph.verdict = !verdict.faults.empty() ? verdict.faults.front().check : is_compared ? "as eager" : "not compared";
  if (verdict.memory) verdict.checks.emplace_back("peak");
  if (auto fault = peak_fault(graph)) verdict.faults.push_back(std::move(*fault));
  for (const std::string& check : verdict.checks) ++summary.tally.counts["checks"][check];
  for (const std::string& gap : verdict.gaps) summary.tally.not_tested.push_back({verdict.name, gap});
  summary.tally.target = "torch " + verdict.torch;
  summary.context.target.python = verdict.python;
  for (const ModelFault& fault : verdict.faults)
    add_model_fault(fault, {verdict.name, verdict.operations, summary.tally.target}, files, summary, listener);
  return graph;
}

// An order that gave a wrong value is the same fault, seen twice.
void drop_faults_of_wrong_graphs(const ModelFacts& model, CaptureCheck& captured) {
  std::erase_if(captured.faults, [&](const CaptureCheck::Fault& fault) {
    const bool is_of_order = fault.failure.cause.check == "ordering" || fault.failure.cause.check == "dependency";
    return is_of_order && !fault.failure.hazard && std::ranges::any_of(model.graphs, [&](const GraphFacts& graph) {
             return graph.verdict == "wrong-value" &&
                    std::ranges::contains(graph.compiles, parent_folder(fault.case_path), &CompileFacts::folder);
           });
  });
}

std::string why_it_proves_nothing(const ModelFacts& model, std::uint64_t cases, int exit_code) {
  if (exit_code != 0)
    return text("the command ended with status {}, so some graphs may never have been compiled", exit_code);
  if (cases == 0) {
    return "the command ran no compiled graph. It must call a model through torch.compile with the inductor "
           "backend, in a Python that reads PYTHONPATH (not under -E, -I or -S)";
  }
  const bool is_any_compared =
      std::ranges::any_of(model.graphs, [](const auto& of) { return of.verdict != "not compared"; });
  return is_any_compared ? "" : "no graph could be compared with eager mode";
}

RunReport judge_script(const FindingFiles& files, const ScriptRunner& run_script, Listener& listener) {
  if (!files.known.empty()) read_known(files.known);  // A bad one must not waste the run.
  const double start = now_seconds();
  const std::string capture = unused_path(without_final_slash(files.out) + "/capture");
  const TempFolder verdicts;
  const int exit_code = run_script(capture, verdicts.path());

  const SuiteTools& tools = tools_of(kCaptureSuite);
  std::vector<CompileFacts> compiles = tools.describe_capture(capture);
  Summary summary = {.context = {.suite = kSuite, .target = {.target = "torch"}}};
  std::vector<Verdict> judged = verdicts_in(verdicts.path());
  ModelFacts model = {.steps = steps_of(judged)};
  for (Verdict& verdict : judged)
    model.graphs.push_back(add_verdict(std::move(verdict), compiles, files, summary, listener));
  for (const CompileFacts& left : compiles)
    summary.tally.not_tested.push_back({display(left.folder), "its values were not compared: no call of it was seen"});
  SuiteOptions plain;
  CaptureCheck captured = tools.check_captures({capture}, plain);
  drop_faults_of_wrong_graphs(model, captured);
  if (!summary.tally.target.empty()) captured.tally.target = summary.tally.target;
  const TestOptions test;
  add_capture_check(captured, *suite_named(kCaptureSuite).make({}), test, files, summary);

  if (file_name(capture) != "capture") summary.remarks.push_back(text("This run's capture is {}", display(capture)));
  summary.cases = model.graphs.size() + compiles.size();
  summary.seconds = now_seconds() - start;
  const std::string error = summary.failed() ? "" : why_it_proves_nothing(model, summary.cases, exit_code);
  summary.extras = make_evidence(std::move(model)).set("script_exit_code", exit_code);
  return record_run(std::move(summary), test, files, listener, error);
}

}  // namespace

RunReport diagnose(const FindingFiles& files, const ScriptRunner& run_script, Listener& listener) {
  require_writable_folder(files.out);
  return run_into({files.out, {.suite = kSuite, .command = "diagnose"}}, listener,
                  [&] { return judge_script(files, run_script, listener); });
}

}  // namespace peakfuzz
