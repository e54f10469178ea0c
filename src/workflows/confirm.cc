#include "src/workflows/confirm.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/engine/saved_summary.h"
#include "src/engine/triage.h"
#include "src/report/pages/page.h"
#include "src/report/pages/run_page.h"
#include "src/suites/suites.h"
#include "src/worker/process.h"
#include "src/worker/worker.h"
#include "src/workflows/check.h"
#include "src/workflows/inputs.h"
#include "src/workflows/trust.h"

namespace peakfuzz {
namespace {

constexpr const char* kScriptFile = "confirm.py";
constexpr const char* kCaseFile = "confirm.json";
// A larger case would take hours to compile.
constexpr std::size_t kMostNodes = 10'000;
constexpr double kStartSeconds = 300;

Json cases_of(const OpenedCase& input, const std::string& folder) {
  Json cases = Json::object();
  for (const char* name : {kCaseFile, "case.json", "realistic.json", "original.json"}) {
    const std::string path = file_of_finding(folder, name);
    if (!path_exists(path)) continue;
    const CasePtr parsed = input.suite->parse(read_text(path), display(path));
    if (parsed->nodes() <= kMostNodes) cases.set(name, parse_json(input.suite->standalone(*parsed)->text(), name));
  }
  return cases;
}

// Judges the cases that the Python side sends, so that only the suite's checks decide what counts as the same fault.
class CaseJudge {
 public:
  CaseJudge(const Suite& suite, const Cause& cause) : suite_(suite), cause_(cause.without_bug()) {}

  Json judge(const Json& asked) {
    CasePtr parsed;
    try {
      parsed = suite_.parse(asked.line(), "the case");
    } catch (const InputError& error) {
      return Json::object({{"invalid", error.what()}});
    }
    if (judge_ == nullptr) judge_ = suite_.new_judge();
    Json failures = Json::array();
    for (const Failure& failure : judge_->judge(*parsed, {.focus = &cause_, .thorough = true})) {
      Json entry = failure.cause.json();
      entry.set("same", cause_.covers(failure.cause)).set("headline", failure.headline);
      failures.push(entry.set("evidence", failure.evidence));
    }
    return Json::object({{"failures", failures}});
  }

 private:
  const Suite& suite_;
  Cause cause_;
  std::unique_ptr<Judge> judge_;
};

Json next_message(Process& process, double seconds) {
  const double deadline = now_seconds() + seconds;
  for (std::string line;;) {
    const Process::Event event = process.receive(line, deadline - now_seconds(), true);
    if (event == Process::Event::kLine && line.starts_with('{')) return parse_json(line, "the compiler's message");
    if (event == Process::Event::kLine) continue;  // A launcher's banner.
    throw HarnessError(text("the Python that compiles {}{}{}", process.describe(event),
                            process.stderr_tail().empty() ? "" : "\nIts standard error ended with:\n",
                            process.stderr_tail()));
  }
}

Confirmation confirmation_from(const Field& verdict) {
  Confirmation result = {std::nullopt, verdict["why"].string(), verdict["target"].string(), verdict["digest"].string(),
                         verdict.string("script", "")};
  if (const auto confirmed = verdict.find("confirmed")) result.confirmed = confirmed->flag();
  if (const auto written_from = verdict.find("case")) result.written_from = written_from->json();
  return result;
}

void write_or_remove(const std::string& path, const std::string& content) {
  if (!content.empty()) {
    write_file(path, content);
  } else if (path_exists(path)) {
    remove_file(path);
  }
}

// Has the Python package look for the fault of a finding on the torch target.
Confirmation confirm_by_compiling(const OpenedCase& input, const ConfirmOptions& options, Listener& listener) {
  const double seconds = options.seconds;
  const TargetSpec& target = input.context.target;
  const std::string& folder = input.finding->folder;
  const TempFolder scratch;
  const Json job = Json::object({{"finding", input.finding->document},
                                 {"folder", absolute_path(folder)},
                                 {"cases", cases_of(input, folder)},
                                 {"patches", Json::list(target.patches)},
                                 {"scratch", scratch.path()},
                                 {"seconds", seconds},
                                 {"trust", options.test.trust}});
  const auto package = unpack_python_package();
  std::unique_ptr<Process> process;
  try {
    process = std::make_unique<Process>(
        Process::Options{{target.python, "-B", package->path() + "/peakfuzz/worker.py", "--confirm"},
                         target.folder,
                         target.memory_bytes,
                         target.verbose});
  } catch (const HarnessError& error) {
    throw HarnessError(text("{}\nGive --python an interpreter that has torch.", error.what()));
  }
  CaseJudge case_judge(*input.suite, input.finding->cause);
  for (Json outgoing = job;;) {
    process->send(outgoing.line() + "\n");
    // Several compiles may pass between two messages.
    const Json incoming = next_message(*process, kStartSeconds + 8 * seconds);
    const Field message(incoming, "the compiler's message");
    if (const auto verdict = message.find("verdict")) return confirmation_from(*verdict);
    if (const auto why = message.find("unavailable")) throw HarnessError(why->string());
    if (const auto saved = message.find("untrusted")) {
      throw NeedsTrust(parent_folder(saved->string()),
                       text("load {} under its saved configuration", peakfuzz::quoted(saved->string())));
    }
    if (const auto progress = message.find("say")) listener.note(progress->string());
    const Json* asked = incoming.find("judge");
    outgoing = asked != nullptr ? case_judge.judge(*asked) : Json::object();
  }
}

// Replaces any earlier confirmation, and returns the script's path if there is one. Each file is whole at all times,
// and finding.json changes last. The caller locks the folder.
std::string store_confirmation(const std::string& folder, const Confirmation& confirmation) {
  const std::string script_path = text("{}/{}", folder, kScriptFile);
  const std::string report_path = folder + "/report.txt";
  std::string verdict = confirmation.sentence();
  if (!confirmation.script.empty()) verdict += text("\nThe program is {}.", kScriptFile);
  const std::string report = with_verdict(path_exists(report_path) ? read_text(report_path) : "", verdict);

  write_or_remove(script_path, confirmation.script);
  write_or_remove(text("{}/{}", folder, kCaseFile),
                  confirmation.written_from.is_null() ? "" : confirmation.written_from.pretty());
  write_file(report_path, report);
  write_file(folder + "/finding.json", load_finding(folder).document.set("confirm", confirmation.json()).pretty());
  return confirmation.script.empty() ? "" : script_path;
}

Confirmation without_pytorch(const TargetSpec& target) {
  return {.why =
              text("The finding is about {}, which no PyTorch compile runs. Give --python to look for the same "
                   "fault in a PyTorch.",
                   target.is_native() ? "peakfuzz's native passes" : "the worker " + peakfuzz::quoted(target.target))};
}

// Two installs may state one version, so their code tells them apart. A finding without a digest only has the
// interpreter's path to go by.
bool is_same_install(const OpenedCase& input, const Confirmation& confirmation) {
  const auto versions = input.finding->fields().find("versions");
  if (versions && versions->string("target", "") != confirmation.target) return false;
  const auto earlier = input.finding->fields().find("confirm");
  for (const auto& record : {versions, earlier}) {
    if (record && record->find("digest")) return (*record)["digest"].string() == confirmation.digest;
  }
  return input.context.target.python == input.finding->context.target.python;
}

// A finding only keeps a confirmation on its own target, so that trying a fix erases nothing. Empty if it can be kept.
std::string why_not_stored(const TestOptions& test, const OpenedCase& input, const Confirmation& confirmation) {
  if (input.source.is_archive()) return "it is an archive";
  const TargetSpec& used = input.context.target;
  const TargetSpec& own = input.finding->context.target;
  if (used.target != own.target) return "it is about another target than the finding's";
  if (used.is_torch() && !is_same_install(input, confirmation))
    return "the code of this PyTorch differs from the finding's";
  if (used.patches != own.patches) return "it is about other patches than the finding's";
  if (!test.suite.settings.empty()) return "it is about other settings than the finding's";
  // A link in somebody else's finding could lead to any file of the user's.
  for (const char* name : {kScriptFile, kCaseFile, "report.txt", "finding.json"}) {
    if (std::filesystem::is_symlink(text("{}/{}", input.finding->folder, name))) return text("its {} is a link", name);
  }
  try {
    if (!have_same_target(input.finding->document, load_finding(input.finding->folder).document))
      return "a run on another target has rewritten it meanwhile";
    require_writable_folder(input.finding->folder);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

ConfirmResult confirm_finding(const ConfirmOptions& options, Listener& listener) {
  refuse_flag(!options.test.fail_on.empty(), "--fail-on", "a hazard is confirmed like any other finding");
  OpenedCase input = open_case_as_data(options.test, options.path);
  if (!input.finding)
    throw InputError(
        text("{}: a case, not a finding; `peakfuzz check` makes findings of it", source_name(options.path)));
  if (input.context.target.is_torch()) input = open_case(options.test, options.path);
  const TargetSpec& target = input.context.target;
  catch_interrupts();
  ConfirmResult result = {target.is_torch() ? confirm_by_compiling(input, options, listener) : without_pytorch(target)};
  // The compiles take minutes, in which a run may have rewritten the finding, or moved it to the history.
  input.finding->folder = resolve_finding(input.finding->folder);
  const FolderLock lock(input.finding->folder);
  const std::string obstacle = why_not_stored(options.test, input, result.confirmation);
  result.stored = obstacle.empty();
  if (result.stored) {
    result.program = store_confirmation(input.finding->folder, result.confirmation);
  } else {
    listener.note(text("The verdict is not stored in the finding: {}.", obstacle));
  }
  if (!options.output.empty() && !result.confirmation.script.empty()) {
    write_file(options.output, result.confirmation.script);
    result.program = options.output;
  }
  return result;
}

std::vector<Finding> findings_in(const OpenedCase& input, const TestOptions& test, const std::string& path) {
  RunContext context = input.context;
  context.sources = {absolute_path(path)};
  const std::string out = FindingFiles().out;
  require_writable_folder(out);
  Triage triage(*input.suite, {.context = context, .out = out, .fail_on = test.fail_on});
  const auto judge = input.suite->new_judge();
  for (Failure& failure : judge->judge(*input.opened, {.thorough = true})) {
    if (!test.tolerates(failure)) triage.add(*judge, {input.opened, std::move(failure)}, {});
  }
  return triage.finish(*judge);
}

// Stops at the first of the compile's findings that shows in it.
ConfirmedCompile confirm_compile(const ConfirmOptions& options, const SavedCompile& compile, Listener& listener) {
  ConfirmedCompile result = {.folder = compile.folder, .confirmation = {.why = compile.obstacle}};
  if (!compile.obstacle.empty()) return result;
  TestOptions test = options.test;
  if (test.target.target.empty()) test.target.target = "torch";
  test.suite.methods = {compile.method};
  OpenedCase input = open_case(test, compile.case_path);
  if (!input.context.target.is_torch()) throw InputError("only the torch target can compile a saved graph");
  const auto compile_saved = [&](OpenedCase& opened) {
    opened.finding->document.set("only_saved", true);
    result.confirmation = confirm_by_compiling(opened, options, listener);
  };
  for (const Finding& found : findings_in(input, test, compile.case_path)) {
    result.finding = found.path;
    test.suite.methods = {found.cause.method};
    test.trust = true;  // This run has just written the finding.
    OpenedCase opened = open_case(test, found.path);
    compile_saved(opened);
    if (result.confirmation.shows_fault()) break;
  }
  if (!result.finding.empty()) return result;
  // No check failed, but the compile is still repeated. A finding without a check or a case asks for just that.
  const TempFolder no_cases;
  input.finding = StoredFinding{.context = input.context, .folder = no_cases.path()};
  input.finding->document =
      Json::object({{"suite", input.context.suite}, {"check", ""}, {"source", absolute_path(compile.case_path)}});
  compile_saved(input);
  return result;
}

// The worst result stands for all: a fault that shows, then a compile that could not be tried.
ConfirmResult with_gravest(ConfirmResult result) {
  const auto severity = [](const ConfirmedCompile& of) {
    return of.confirmation.shows_fault() ? 2 : !of.confirmation.confirmed ? 1 : 0;
  };
  result.confirmation = std::ranges::max_element(result.compiles, {}, severity)->confirmation;
  return result;
}

ConfirmResult confirm_capture(const ConfirmOptions& options, const std::vector<SavedCompile>& compiles,
                              Listener& listener) {
  refuse_flag(!options.output.empty(), "-o", "a capture's own compiles are repeated, and no program is written");
  catch_interrupts();
  ConfirmResult result;
  for (const SavedCompile& compile : compiles)
    options.on_compile(result.compiles.emplace_back(confirm_compile(options, compile, listener)));
  return with_gravest(std::move(result));
}

// Its case was a real compile already, so it is only run again on another target.
Confirmation confirm_real_compile(const ConfirmOptions& options, Listener& listener) {
  const TargetChoice& given = options.test.target;
  if (given.target.empty() && given.python.empty() && given.patches.empty() && options.test.suite.settings.empty())
    return {true, "It was found in a real compile."};
  if (load_finding(options.path).is_excerpt()) return {std::nullopt, "Only its repro.py can run it."};
  const RunReport again = replay(options.path, options.test, listener);
  if (again.failures() != 0) return {true, again.entries.front().headline};
  return again.error.empty() ? Confirmation{false, "Its case compiles rightly."}
                             : Confirmation{std::nullopt, again.error};
}

// Hazards are left out, as in a run's verdict.
ConfirmResult confirm_run(const ConfirmOptions& options, Listener& listener) {
  refuse_flag(!options.output.empty(), "-o", "each finding of a run gets its own program");
  ConfirmResult result;
  for (const SavedRun& run : load_runs(options.path).runs) {
    for (const Field& entry : Field(run.summary, display(run.file)).items("findings")) {
      if (folder_of_entry(entry).empty()) continue;
      ConfirmOptions one = options;
      one.path = text("{}/{}", without_final_slash(options.path), folder_of_entry(entry));
      ConfirmedCompile& done = result.compiles.emplace_back(one.path, one.path);
      try {
        done.confirmation = suite_named(entry["suite"].string()).needs_torch
                                ? confirm_real_compile(one, listener)
                                : confirm_finding(one, listener).confirmation;
      } catch (const HarnessError& error) {
        done.confirmation = {std::nullopt, error.what()};
      }
      options.on_compile(done);
    }
  }
  if (result.compiles.empty()) throw HarnessError(text("{}: the run has no finding to confirm", display(options.path)));
  if (has_index(options.path, PageKind::kRun)) write_run_page(options.path);
  return with_gravest(std::move(result));
}

}  // namespace

Json Confirmation::json() const {
  return Json::object({{"confirmed", confirmed ? Json(*confirmed) : Json()},
                       {"why", why},
                       {"target", target.empty() ? Json() : Json(target)},
                       {"digest", digest.empty() ? Json() : Json(digest)}});
}

std::string Confirmation::sentence() const {
  return text("{}. {}", !confirmed ? "Cannot be tried" : *confirmed ? "Confirmed" : "Not confirmed", why);
}

ConfirmResult confirm(const ConfirmOptions& options, Listener& listener) {
  if (!options.output.empty()) require_writable_file(options.output);
  if (is_finding(options.path)) return confirm_finding(options, listener);
  if (path_exists(text("{}/{}", options.path, kSummaryFile))) return confirm_run(options, listener);
  for (const SuiteKind* suite : suites()) {
    const std::vector<SavedCompile> compiles = tools_of(suite->name).saved_compiles(options.path);
    if (!compiles.empty()) return confirm_capture(options, compiles, listener);
  }
  return confirm_finding(options, listener);
}

}  // namespace peakfuzz
