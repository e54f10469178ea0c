#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/engine/finding_folder.h"
#include "src/report/pages/run_page.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::string folder;
  line.one("DIR", folder, "", "The --out of a run, or a finding's folder").parse();
  folder = resolve_finding(folder);
  if (is_folder(folder)) require_writable_folder(folder);
  const RunPage page = write_run_page(folder);
  if (!page.displaced.empty()) say(text("The index.html that was there is now {}\n", display(page.displaced)));
  for (const std::string& problem : page.problems) say(text("Left out of the page: {}\n", problem));
  for (const std::string& error : page.errors) say(error + '\n');
  if (line.output.json) {
    Json result = Json::object({{"page", page.path}, {"findings", page.findings}, {"hazards", page.hazards}});
    result.set("errors", Json::list(page.errors));
    print(result.set("earlier", page.earlier).set("problems", Json::list(page.problems)).line() + '\n');
  } else {
    print(text("{} and {}{}: {}\n", counted(page.findings, "finding"), counted(page.hazards, "hazard"),
               page.earlier == 0 ? "" : text(", and {} in the history", page.earlier), display(page.path)));
  }
  return page.problems.empty() ? kClean : kBadInput;
}

}  // namespace

const Command kReportCommand = {"report", "Write index.html for the findings in a folder", run, "report peakfuzz-out"};

}  // namespace peakfuzz
