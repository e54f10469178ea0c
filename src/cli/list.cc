#include <optional>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/suites/suites.h"
#include "src/workflows/fix.h"

namespace peakfuzz {
namespace {

std::vector<CatalogueEntry> entries_on(std::string_view topic, const SuiteKind& suite) {
  if (topic == "methods") return suite.methods;
  if (topic == "checks") return catalogue_of(suite.checks);
  if (topic == "families") return suite.families;
  if (topic == "faults") return suite.faults;
  if (topic == "settings") return suite.settings;
  throw InputError(text("list takes bugs, methods, checks, families, faults or settings, not {}", quoted(topic)));
}

ExitCode list_bugs(const std::string& suite, const TargetChoice& target, const Output& output) {
  std::vector<const Bug*> listed;
  for (const Bug& bug : bugs()) {
    if (suite.empty() || bug.shows_in(suite_named(suite).name)) listed.push_back(&bug);
  }
  std::optional<Release> release;
  if (!target.python.empty()) {
    const BugTrials tried = try_bugs(listed, target, Trying::kBugs, console());
    if (!tried.error.empty()) throw HarnessError(tried.error);
    release.emplace(tried.target);
    for (const BugTrial& trial : tried.trials) {
      if (!trial.shows) std::erase(listed, trial.bug);
    }
  }
  Json items = Json::array();
  std::vector<std::vector<std::string>> rows = {{"harm", "bug", "settings", "fix", "what happens"}};
  for (const Bug* bug : listed) {
    const bool has_fix = release ? release->may_take_fix_of(*bug) : !bug->fix.empty();
    items.push(bug->json().set("has_fix", has_fix));
    rows.push_back({std::string(name_of(bug->harm)), bug->name, bug->default_settings ? "default" : "other",
                    has_fix ? "yes" : "no", bug->title});
  }
  print(output.json ? items.pretty() : table(rows, ""));
  return kClean;
}

ExitCode run(CommandLine& line) {
  std::string topic;
  std::string only;
  TargetChoice target;
  line.one("TOPIC", topic, "", "bugs, methods, checks, families, faults or settings");
  line.one("--python", target.python, "PATH", "Only the bugs whose case fails on this PyTorch");
  line.one("--suite", only, "NAME", "Only this suite's").parse();
  if (topic == "bugs") return list_bugs(only, target, line.output);
  refuse_flag(!target.python.empty(), "--python", "only the list of bugs depends on a PyTorch");
  Json items = Json::array();
  std::string readable;
  for (const SuiteKind* suite : suites()) {
    if (!only.empty() && suite != &suite_named(only)) continue;
    std::vector<std::vector<std::string>> rows;
    for (const CatalogueEntry& entry : entries_on(topic, *suite)) {
      Json item = Json::object({{"name", entry.name}, {"suite", suite->name}, {"summary", entry.summary}});
      rows.push_back({entry.name});
      std::string summary = entry.summary;
      for (const auto& [key, value] : entry.more.members()) {
        item.set(key, value);
        const std::string* word = value.as<std::string>();
        if (key == "only") {
          summary += text(" ({} only)", *word);  // Most rows have no such column.
        } else {
          rows.back().push_back(word != nullptr ? *word : value.line());
        }
      }
      rows.back().push_back(summary);
      items.push(std::move(item));
    }
    if (!rows.empty()) readable += text("{}:\n{}", suite->name, table(rows));
  }
  print(line.output.json ? items.pretty() : readable);
  return kClean;
}

}  // namespace

const Command kListCommand = {"list", "List what peakfuzz has", run,
                              "list bugs\n"
                              "list faults\n"
                              "list methods --json"};

}  // namespace peakfuzz
