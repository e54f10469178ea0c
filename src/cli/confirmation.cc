#include "src/cli/confirmation.h"

#include <memory>
#include <string_view>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/worker/process.h"
#include "src/worker/worker.h"

namespace peakfuzz {
namespace {

constexpr const char* kScriptFile = "confirm.py";
constexpr const char* kCaseFile = "confirm.json";
constexpr std::string_view kReportHeading = "\nIn a real compile:\n";
// A larger case would take hours to compile.
constexpr std::size_t kMostNodes = 10'000;
constexpr double kStartSeconds = 300;

Json cases_of(const OpenedCase& input, const std::string& folder) {
  Json cases = Json::object();
  for (const char* name : {kCaseFile, "case.json", "realistic.json", "original.json"}) {
    const std::string path = text("{}/{}", folder, name);
    if (!path_exists(path)) continue;
    const CasePtr parsed = input.suite->parse(read_text(path), display(path));
    if (parsed->nodes() <= kMostNodes) cases.set(name, parse_json(input.suite->standalone(*parsed)->text(), name));
  }
  return cases;
}

// Tells the Python side what the checks make of a case, so that only they decide what counts as the same fault.
class Referee {
 public:
  Referee(const Suite& suite, Cause cause) : suite_(suite), cause_(std::move(cause)) {}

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
  for (std::string line;;) {
    const Process::Event event = process.receive(line, seconds, true);
    if (event == Process::Event::kLine && line.starts_with('{')) return parse_json(line, "the compiler's message");
    if (event == Process::Event::kLine) continue;  // A launcher's banner.
    const std::string ending = event == Process::Event::kEnded         ? process.ending()
                               : event == Process::Event::kOutOfMemory ? "passed --worker-memory"
                                                                       : "timed out";
    throw HarnessError(text("the Python that compiles {}{}{}", ending,
                            process.stderr_tail().empty() ? "" : "\nIts standard error ended with:\n",
                            process.stderr_tail()));
  }
}

Confirmation confirmation_from(const Field& verdict) {
  Confirmation result = {std::nullopt, verdict["why"].string(), verdict["target"].string(),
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

}  // namespace

Json Confirmation::json() const {
  return Json::object({{"confirmed", confirmed ? Json(*confirmed) : Json()},
                       {"why", why},
                       {"target", target.empty() ? Json() : Json(target)}});
}

std::string Confirmation::sentence() const {
  return text("{}. {}", !confirmed ? "Cannot be tried" : *confirmed ? "Confirmed" : "Not confirmed", why);
}

Confirmation confirm_by_compiling(const OpenedCase& input, const Json& document, double seconds) {
  if (!input.finding) throw InputError("only a finding can be confirmed");
  const TargetSpec& target = input.context.target;
  const std::string& folder = input.finding->folder;
  const TempFolder scratch;
  const Json job = Json::object({{"finding", document},
                                 {"folder", absolute_path(folder)},
                                 {"cases", cases_of(input, folder)},
                                 {"patches", Json::list(target.patches)},
                                 {"scratch", scratch.path()},
                                 {"seconds", seconds}});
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
  Referee referee(*input.suite, input.finding->cause);
  for (Json outgoing = job;;) {
    process->send(outgoing.line() + "\n");
    // Several compiles may pass between two messages.
    const Json incoming = next_message(*process, kStartSeconds + 8 * seconds);
    const Field message(incoming, "the compiler's message");
    if (const auto verdict = message.find("verdict")) return confirmation_from(*verdict);
    if (const auto why = message.find("unavailable")) throw HarnessError(why->string());
    if (const auto progress = message.find("say")) say(progress->string() + "\n");
    const Json* asked = incoming.find("judge");
    outgoing = asked != nullptr ? referee.judge(*asked) : Json::object();
  }
}

void store_confirmation(const std::string& folder, Json document, const Confirmation& confirmation) {
  const std::string report_path = folder + "/report.txt";
  std::string report = path_exists(report_path) ? read_text(report_path) : "";
  report = report.substr(0, report.rfind(kReportHeading));
  report += text("{}  {}\n", kReportHeading, confirmation.sentence());
  if (!confirmation.script.empty()) report += text("  The program is {}.\n", kScriptFile);

  write_or_remove(text("{}/{}", folder, kScriptFile), confirmation.script);
  write_or_remove(text("{}/{}", folder, kCaseFile),
                  confirmation.written_from.is_null() ? "" : confirmation.written_from.pretty());
  write_file(report_path, report);
  write_file(folder + "/finding.json", document.set("confirm", confirmation.json()).pretty());
}

}  // namespace peakfuzz
