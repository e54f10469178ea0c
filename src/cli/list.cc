#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

std::vector<CatalogueEntry> entries_on(std::string_view topic, const SuiteKind& suite) {
  if (topic == "methods") return suite.methods;
  if (topic == "checks") return catalogue_of(suite.checks);
  if (topic == "families") return suite.families;
  if (topic == "faults") return suite.faults;
  if (topic == "settings") return suite.settings;
  throw InputError(text("list takes methods, checks, families, faults or settings, not {}", quoted(topic)));
}

ExitCode run(CommandLine& line) {
  std::string topic;
  std::string only;
  line.one("TOPIC", topic, "", "methods, checks, families, faults or settings");
  line.one("--suite", only, "NAME", "Only this suite's").parse();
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
                              "list faults\n"
                              "list methods --json"};

}  // namespace peakfuzz
