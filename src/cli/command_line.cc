// The only file that includes CLI11.
#include <CLI/CLI.hpp>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/command.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/options.h"
#include "src/cli/version.h"
#include "src/engine/finding.h"

namespace peakfuzz {
namespace {

void declare(CLI::App& app, const Flag& flag) {
  // An unset variable in a script must not fall back to a default.
  const CLI::Validator not_empty([](const std::string& value) { return value.empty() ? "the value is empty" : ""; },
                                 "");
  if (bool* const* set = std::get_if<bool*>(&flag.value)) {
    app.add_flag(flag.name, **set, flag.help);
  } else if (std::string* const* value = std::get_if<std::string*>(&flag.value)) {
    app.add_option(flag.name, **value, flag.help)->type_name(flag.type)->check(not_empty);
  } else {
    CLI::Option& option = *app.add_option(flag.name, *std::get<std::vector<std::string>*>(flag.value), flag.help);
    option.type_name(flag.type);
    if (flag.most_arguments == 0) {
      option.allow_extra_args(false)->check(not_empty);
    } else {
      option.required()->expected(1, flag.most_arguments);
    }
  }
}

void declare(CLI::App& app, const Command& command) {
  CLI::App& declared = *app.add_subcommand(command.name, command.summary);
  declared.callback([&command] { command.options.command = command.run; });
  declared.footer("Examples:\n  peakfuzz " + join(command.examples, "\n  peakfuzz "));
  for (const Flag& flag : command.flags) declare(declared, flag);
}

// Settles what CLI11 would misread, and returns the command that `capture` is to run, if that follows a `--`.
std::vector<std::string> prepare(std::vector<std::string>& words) {
  if (words.empty()) return {};
  const auto end = std::ranges::find(words, "--");
  if (words.front() == "check") {
    // An optional number can't swallow the folder that follows it.
    const auto flag = std::ranges::find(words.begin(), end, "--ranks");
    if (flag != end && (flag + 1 == end || flag[1].find_first_not_of("0123456789") != std::string::npos))
      *flag = text("--ranks={}", kCapturedRanks);
  }
  if (words.front() != "capture" || end == words.end() || end + 1 == words.end()) return {};
  // It would split an argument such as [1,2], and drop an empty one.
  std::vector<std::string> command(end + 1, words.end());
  words.erase(end + 1, words.end());
  words.emplace_back("COMMAND");
  return command;
}

}  // namespace

std::optional<Options> parse_command_line(int argc, char** argv) {
  Options options;
  CLI::App app("Fuzzes the compiler passes that reorder operations to save memory or to overlap communication.",
               "peakfuzz");
  app.set_version_flag("--version", text("peakfuzz {} (commit {})", kVersion, built_from_commit()));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->right_column_width(84);
  Commands commands = {options};
  add_testing_commands(commands);
  add_tool_commands(commands);
  for (const Command& command : commands.all) declare(app, command);
  app.footer(
      "Examples:\n  peakfuzz fuzz\n  peakfuzz fuzz --target torch --time 1m\n  peakfuzz COMMAND --help\n\n"
      "Exit codes: 0 clean, 1 findings, 2 bad usage or input, 3 the harness or the target could not run.");
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  const std::vector<std::string> verbatim = prepare(words);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& done) {
    std::ostringstream out;
    app.exit(done, out, out);
    print(out.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw InputError(
        text("{}; see `peakfuzz {}--help`", error.what(), chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  if (options.command == nullptr) throw InputError("no command given; see `peakfuzz --help`");
  if (!verbatim.empty()) options.paths = verbatim;
  return options;
}

}  // namespace peakfuzz
