// The only file that includes CLI11, whose header is slow to compile.
#include "src/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/workflows/run.h"

namespace peakfuzz {

ExitCode CommandLine::run() {
  for (const Command* command : commands_) {
    if (words_.empty() || words_.front() != command->name) continue;
    chosen_ = command;
    flag("--json", output.json, "Print the result as one JSON value");
    return command->run(*this);
  }
  parse();
  throw InputError("no command given; see `peakfuzz --help`");
}

void CommandLine::parse() {
  CLI::App app("Finds bugs of order, aliasing and memory in torch.compile, names the pass, and hands over the fix.",
               "peakfuzz");
  app.set_version_flag("--version", text("peakfuzz {} (commit {})", kVersion, built_from_commit()));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->right_column_width(84);
  for (const Command* command : commands_) {
    app.add_subcommand(command->name, command->summary)
        ->footer("Examples:\n  peakfuzz " + join(split(command->examples, '\n'), "\n  peakfuzz "));
  }
  app.footer(
      "Examples:\n  peakfuzz fuzz --target torch\n  peakfuzz diagnose -- python train.py\n  peakfuzz COMMAND --help\n\n"
      "Exit codes: 0 clean, 1 findings, 2 bad usage or input, 3 the harness or the target could not run.");

  // An unset variable in a script must not fall back to a default.
  const CLI::Validator not_empty([](const std::string& value) { return value.empty() ? "the value is empty" : ""; },
                                 "");
  for (const auto& [name, value, value_name, help] : flags_) {
    CLI::App& command = *app.get_subcommand(chosen_->name);
    if (bool* const* is_set = std::get_if<bool*>(&value)) {
      command.add_flag(name, **is_set, help);
      continue;
    }
    std::string* const* single = std::get_if<std::string*>(&value);
    const bool is_optional = name.starts_with('[');
    const std::string bare = is_optional ? name.substr(1, name.size() - 2) : name;
    CLI::Option* option = single != nullptr
                              ? command.add_option(bare, **single, help)
                              : command.add_option(bare, *std::get<std::vector<std::string>*>(value), help);
    option->type_name(value_name);
    name.starts_with('-') ? option->allow_extra_args(false)->check(not_empty) : option->required(!is_optional);
  }

  try {
    app.parse(std::vector<std::string>(words_.rbegin(), words_.rend()));
  } catch (const CLI::Success& done) {
    std::ostringstream out;
    app.exit(done, out, out);
    print(out.str());
    throw NothingToRun();
  } catch (const CLI::ParseError& error) {
    throw InputError(text("{}; see `peakfuzz {}--help`", error.what(), chosen_ == nullptr ? "" : words_.front() + " "));
  }
  words_read_ = true;
  check_report_files();
  for (const auto& step : after_parsing_) step();
  parsed_ = true;
  output.mark_unfinished();
}

}  // namespace peakfuzz
