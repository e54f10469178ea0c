#include "src/cli/inputs.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/cli/setup.h"
#include "src/suites/suites.h"

namespace peakfuzz {

std::string source_name(const std::string& path) { return path == "-" ? "standard input" : display(path); }

namespace {

OpenedCase open_unpacked(const Options& options, const Unpacked& source) {
  const std::string& path = source.path();
  OpenedCase result = {.source = source};
  if (is_folder(path) || is_finding(path)) {
    result.finding = load_finding(path);
    use_packed_patches(*result.finding);
    result.context = result.finding->context;
  }
  const std::string file = result.finding ? result.finding->case_path() : path;
  const std::string content = read_text(file);
  const SuiteKind& kind = result.finding ? suite_named(result.context.suite) : suite_of_file(content);
  result.context.suite = kind.name;
  result.context.target = target_spec(options.target, options.verbose, result.context.target);
  SuiteOptions chosen = suite_options(options, result.context.target);
  if (result.finding) chosen.methods = {result.finding->cause.method};
  result.suite = make_suite(kind, chosen);
  result.opened = result.suite->parse(content, source_name(file));
  return result;
}

}  // namespace

OpenedCase open_case(const Options& options, const std::string& path) {
  const Unpacked source(path);
  try {
    OpenedCase result = open_unpacked(options, source);
    // An archive usually comes from someone else.
    if (const TargetSpec& target = result.context.target; source.is_archive() && !target.is_native())
      say(text("Running {}\n", quoted(target.is_torch() ? target.python : target.target)));
    return result;
  } catch (const InputError& error) {
    throw source.located(error);
  }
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
