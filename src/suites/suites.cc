#include "src/suites/suites.h"

#include <array>
#include <string>
#include <vector>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/metadata/suite.h"
#include "src/suites/program/suite.h"
#include "src/suites/schedule/suite.h"

namespace peakfuzz {

std::span<const SuiteKind* const> suites() {
  static const std::array kSuites = {&schedule_suite(), &program_suite(), &metadata_suite()};
  return kSuites;
}

const SuiteKind& suite_named(std::string_view name) {
  std::vector<std::string> names;
  for (const SuiteKind* suite : suites()) {
    if (suite->name == name) return *suite;
    names.emplace_back(suite->name);
  }
  throw InputError(text("no suite is named {}; this peakfuzz has {}", quoted(name), join(names, ", ")));
}

const SuiteKind& suite_of_file(std::string_view text) {
  for (const SuiteKind* suite : suites().subspan(1)) {
    // The search spares a large file of another format a second parse.
    if (!text.contains(suite->format)) continue;
    try {
      const Json file = parse_json(text, "", [](std::string_view, const Json&) { return true; });
      if (file.find("format") != nullptr && *file.find("format") == Json(suite->format)) return *suite;
    } catch (const InputError&) {
      return *suite;
    }
  }
  return *suites().front();
}

}  // namespace peakfuzz
