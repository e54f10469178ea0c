// `confirm` on a capture: checks the passes that each saved compile ran, and looks for what fails in that very compile.
#include <algorithm>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/confirmation.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"
#include "src/engine/triage.h"
#include "src/suites/schedule/intake/capture_folder.h"

namespace peakfuzz {
using namespace schedule;
namespace {

std::vector<Finding> findings_in(const OpenedCase& input, const Options& options, const std::string& path) {
  RunContext context = input.context;
  context.sources = {absolute_path(path)};
  Triage triage(*input.suite, {.context = context, .out = out_folder(options), .fail_on = options.fail_on});
  const auto judge = input.suite->new_judge();
  for (Failure& failure : judge->judge(*input.opened, {.thorough = true})) {
    if (failure.hazard && !std::ranges::contains(options.fail_on, failure.cause.check)) continue;
    const CasePtr shown_by = failure.reproducer != nullptr ? failure.reproducer : input.opened;
    triage.add(*judge, {shown_by, std::move(failure)}, {});
  }
  return triage.finish(*judge);
}

// The first fault that shows, or else the last verdict. `finding` receives that one's folder.
Confirmation confirm_compile(Options options, const intake::Compile& compile, double seconds, std::string& finding) {
  if (options.target.target.empty()) options.target.target = "torch";
  options.methods = {compile.passes.empty() ? "estimate" : join(compile.passes, "+")};
  OpenedCase input = open_case(options, compile.graph_path());
  if (!input.context.target.is_torch()) throw InputError("only the torch target can compile a saved graph");
  const std::vector<Finding> findings = findings_in(input, options, compile.graph_path());
  if (findings.empty()) {
    const TempFolder no_cases;
    input.finding = StoredFinding{.context = input.context, .folder = no_cases.path()};
    const Json stub = Json::object({{"suite", input.context.suite},
                                    {"check", ""},
                                    {"source", absolute_path(compile.graph_path())},
                                    {"only_saved", true}});
    return confirm_by_compiling(input, stub, seconds);
  }
  Confirmation verdict;
  for (const Finding& found : findings) {
    finding = found.path;
    Json document = parse_json(read_text(found.path + "/finding.json"), display(found.path));
    verdict = confirm_by_compiling(open_case(options, found.path), document.set("only_saved", true), seconds);
    if (verdict.confirmed.value_or(false)) break;
  }
  return verdict;
}

}  // namespace

std::optional<ExitCode> confirm_capture(const Options& options, double seconds) {
  std::string path = options.paths.front();
  if (file_name(path) == intake::kFusedFile) path = parent_folder(path);
  std::vector<intake::Compile> compiles = is_finding(path) ? decltype(compiles)() : intake::compiles_under(path);
  if (compiles.empty()) return std::nullopt;
  std::erase_if(compiles, [](const intake::Compile& compile) {
    return !path_exists(text("{}/{}", compile.folder, intake::kSavedGraphFile));
  });
  if (compiles.empty()) throw InputError(text("{}: no FX graph was saved; capture with --save-compile", display(path)));

  catch_interrupts();
  Confirmation overall;
  Json each = Json::array();
  for (const intake::Compile& compile : compiles) {
    std::string finding;
    const bool is_custom =
        std::ranges::any_of(compile.passes, [](const std::string& name) { return name.contains('.'); });
    const Confirmation verdict = is_custom
                                     ? Confirmation{.why = "It ran a pass of the script's own, which was not saved."}
                                     : confirm_compile(options, compile, seconds, finding);
    const std::string line = text("{}: {}{}\n", display(compile.folder), verdict.sentence(),
                                  finding.empty() ? "" : text(" See {}", display(finding + "/report.txt")));
    options.json ? say(line) : print(line);
    each.push(verdict.json().set("folder", compile.folder).set("finding", finding.empty() ? Json() : Json(finding)));
    // A yes outweighs a graph that was not tried, and that outweighs a no.
    const auto weight = [](const Confirmation& of) { return !of.confirmed ? 1 : *of.confirmed ? 2 : 0; };
    if (&compile == compiles.data() || weight(verdict) > weight(overall)) overall = verdict;
  }
  if (options.json) print(overall.json().set("compiles", each).pretty());
  return overall.confirmed.value_or(false) ? kFindings : kClean;
}

}  // namespace peakfuzz
