#include "src/workflows/minimize.h"

#include <algorithm>
#include <optional>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/outputs.h"
#include "src/engine/finding_folder.h"
#include "src/suites/suites.h"
#include "src/workflows/inputs.h"

namespace peakfuzz {
namespace {

void guard_output(const MinimizeFileOptions& options) {
  const std::string stated = own_format(options.output);
  if (stated.empty()) return;
  if (!std::ranges::contains(suites(), stated, &SuiteKind::format)) refuse_other_format(options.output, "");
  // A stream can be read only once, so its suite is not known yet.
  if (is_stream(options.path)) return;
  refuse_other_format(options.output, suite_named(open_case_as_data({}, options.path).context.suite).format);
}

ExitCode run(CommandLine& line) {
  MinimizeFileOptions options;
  line.one("CASE_OR_FINDING", options.path, "", "A case file, or a finding's folder or archive");
  line.one("-o,--output", options.output, "FILE", "Gets each smaller case as it is found; - prints the last");
  line.one("--test", options.command, "COMMAND", "Gets a candidate's path as its last argument; exit 0 keeps it");
  line.one("--check", options.check, "CHECK", "Which failure to keep, if the case has several");
  line.time(options.seconds, "Give up after this long (default: 5m)");
  line.methods(options.test.suite).judging(options.test).trust(options.test.trust).parse();
  if (options.output.empty()) throw InputError("minimize needs -o FILE");
  if (options.output == "-" && line.output.json) throw InputError("-o: standard output is taken by --json");
  options.path = resolve_finding(options.path);
  guard_output(options);
  // A stream can't be rewritten as the case shrinks, so it gets only the last one.
  const std::string output = options.output;
  std::optional<TempFolder> scratch;
  if (is_stream(output)) options.output = scratch.emplace().path() + "/case.json";
  const auto [result, original_nodes] = minimize_file(options, console());
  if (scratch) write_file(output, read_bytes(options.output));
  say(text("{} has {}, down from {}, after {}.{}\n", output == "-" ? "The case" : display(output),
           counted(result.smallest->nodes(), "node"), original_nodes, counted(result.attempts, "attempt"),
           result.complete ? "" : " Minimizing was cut short."));
  if (line.output.json) {
    print(Json::object({{"path", output},
                        {"nodes", result.smallest->nodes()},
                        {"original_nodes", original_nodes},
                        {"attempts", result.attempts},
                        {"complete", result.complete}})
              .pretty());
  }
  return interrupted() ? kInterrupted : kClean;
}

}  // namespace

const Command kMinimizeCommand = {"minimize", "Shrink a failing case", run,
                                  "minimize big.json --target torch -o small.json\n"
                                  "minimize big.json --test ./still-fails.sh -o small.json"};

}  // namespace peakfuzz
