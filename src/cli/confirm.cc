#include <string>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/commands.h"
#include "src/cli/confirmation.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"

namespace peakfuzz {
namespace {

constexpr double kDefaultSeconds = 600;

Confirmation without_pytorch(const TargetSpec& target) {
  return {.why = text("The finding is about {}, which no PyTorch compile runs. Give --python to look for the same "
                      "fault in a PyTorch.",
                      target.is_native() ? "peakfuzz's native passes" : "the worker " + quoted(target.target))};
}

// A finding keeps only a verdict on its own target, so that trying a fix erases nothing. Empty if it can be kept.
std::string why_not_stored(const Options& options, const StoredFinding& finding, const TargetSpec& used,
                           const Field& document, const Confirmation& confirmation) {
  const TargetSpec& own = finding.context.target;
  const auto versions = document.find("versions");
  const bool same_release = !used.is_torch() || !versions || versions->string("target", "") == confirmation.target;
  if (used.target != own.target || !same_release) return "it is about another target than the finding's";
  if (used.patches != own.patches) return "it is about other patches than the finding's";
  if (!options.settings.empty()) return "it is about other settings than the finding's";
  try {
    require_writable_folder(finding.folder);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

ExitCode confirm_command(const Options& options) {
  const std::string& path = options.paths.front();
  const double seconds = options.time.empty() ? kDefaultSeconds : parse_seconds("--time", options.time);
  if (!options.output.empty()) require_writable_file(options.output);
  if (const auto code = confirm_capture(options, seconds)) return *code;
  const OpenedCase input = open_case(options, path);
  if (!input.finding) {
    throw InputError(text("{}: a case, not a finding; `peakfuzz check` makes findings of it", source_name(path)));
  }
  const StoredFinding& finding = *input.finding;
  const TargetSpec& target = input.context.target;
  const std::string main_file = finding.folder + "/finding.json";
  const std::string label = display(main_file);
  const Json document = parse_json(read_text(main_file), label);

  catch_interrupts();
  const Confirmation confirmation =
      target.is_torch() ? confirm_by_compiling(input, document, seconds) : without_pytorch(target);

  const std::string obstacle = input.source.is_archive()
                                   ? "it is an archive"
                                   : why_not_stored(options, finding, target, Field(document, label), confirmation);
  std::string program;
  if (obstacle.empty()) {
    store_confirmation(finding.folder, document, confirmation);
    if (!confirmation.script.empty()) program = finding.folder + "/confirm.py";
  } else {
    say(text("The verdict is not stored in the finding: {}.\n", obstacle));
  }
  if (!options.output.empty() && !confirmation.script.empty()) {
    program = options.output;
    write_file(program, confirmation.script);
  }
  if (options.json) {
    Json result = confirmation.json();
    print(result.set("program", program.empty() ? Json() : Json(program)).set("stored", obstacle.empty()).pretty());
  } else {
    print(confirmation.sentence() + (program.empty() ? "\n" : text("\nThe program is {}\n", shell_word(program))));
  }
  return confirmation.confirmed.value_or(false) ? kFindings : kClean;
}

}  // namespace peakfuzz
