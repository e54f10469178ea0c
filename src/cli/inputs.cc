#include "src/cli/inputs.h"

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/cli/setup.h"
#include "src/suites/suites.h"

namespace peakfuzz {

std::string source_name(const std::string& path) { return path == "-" ? "standard input" : display(path); }

OpenedCase open_case(const Options& options, const std::string& path) {
  OpenedCase result;
  if (is_folder(path) || is_finding(path)) {
    result.finding = load_finding(path);
    result.context = result.finding->context;
  }
  const std::string file = result.finding ? result.finding->case_path() : path;
  const std::string content = read_text(file);
  const SuiteKind& kind = result.finding ? suite_named(result.context.suite) : suite_of_file(content);
  result.context.suite = kind.name;
  result.context.target = target_spec(options.target, options.verbose, result.context.target);
  SuiteOptions chosen = suite_options(options, result.context.target);
  if (result.finding) chosen.methods = {result.finding->cause.method};
  result.suite = kind.make(chosen);
  result.opened = result.suite->parse(content, source_name(file));
  return result;
}

std::vector<CorpusEntry> open_corpus(const SuiteKind& kind, const Suite& suite, const std::string& folder) {
  std::vector<std::string> skipped;
  std::vector<CorpusEntry> entries = read_corpus(suite, kind.format, folder, skipped);
  if (!skipped.empty()) {
    say(text("Passed over {} of another format than {}, such as {}\n", counted(skipped.size(), "file"), kind.format,
             display(skipped.front())));
  }
  return entries;
}

}  // namespace peakfuzz
