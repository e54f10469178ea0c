
#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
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

}  // namespace

ExitCode list_command(const Options& options) {
  const std::string& topic = options.paths.front();
  Json items = Json::array();
  std::string readable;
  for (const SuiteKind* suite : suites()) {
    if (!options.suite.empty() && suite != &suite_named(options.suite)) continue;
    std::vector<std::vector<std::string>> rows;
    for (const CatalogueEntry& entry : entries_on(topic, *suite)) {
      Json item = Json::object({{"name", entry.name}, {"suite", suite->name}, {"summary", entry.summary}});
      rows.push_back({entry.name});
      std::string summary = entry.summary;
      for (const Json::MemberView& member : entry.more.members()) {
        item.set(member.key, member.value);
        const std::string* word = member.value.as<std::string>();
        if (member.key == "only") {
          summary += text(" ({} only)", *word);  // Most rows have no such column.
        } else {
          rows.back().push_back(word != nullptr ? *word : member.value.line());
        }
      }
      rows.back().push_back(summary);
      items.push(std::move(item));
    }
    if (!rows.empty()) readable += text("{}:\n{}", suite->name, table(rows));
  }
  print(options.json ? items.pretty() : readable);
  return kClean;
}

}  // namespace peakfuzz
