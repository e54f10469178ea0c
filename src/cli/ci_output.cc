#include "src/cli/ci_output.h"

#include <exception>
#include <filesystem>

#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/cli/setup.h"
#include "src/engine/finding.h"
#include "src/report/ci_formats.h"
#include "src/report/verdict.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

bool written = false;

SarifOptions sarif_options() {
  SarifOptions options = {std::string(kVersion), std::filesystem::current_path()};
  for (const SuiteKind* suite : suites()) {
    for (const CheckInfo& check : suite->checks) options.checks.emplace(check.name, check.summary);
  }
  return options;
}

}  // namespace

void require_ci_output_writable(const Options& options) {
  for (const std::string& path : {options.junit, options.sarif, options.markdown}) {
    if (!path.empty()) require_writable_file(path);
  }
}

void write_ci_output(const Options& options, const Json& summary) {
  if (options.junit.empty() && options.sarif.empty() && options.markdown.empty()) return;
  const Verdict verdict = Verdict::of(Field(summary, "the summary"));
  written = true;
  if (!options.junit.empty()) write_file(options.junit, junit_xml(verdict));
  if (!options.sarif.empty()) write_file(options.sarif, sarif_log(verdict, sarif_options()));
  if (!options.markdown.empty()) write_file(options.markdown, markdown_summary(verdict));
}

void write_ci_error(const Options& options, const std::string& message) {
  try {
    if (!written) write_ci_output(options, Json::object({{"cases", 0}, {"seconds", 0}, {"error", message}}));
  } catch (const std::exception& error) {
    say(text("peakfuzz: {}\n", error.what()));
  }
}

}  // namespace peakfuzz
