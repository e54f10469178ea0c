// A command declares each flag by binding it to a member of its own options, and then calls parse(). So it accepts no
// flag that it has no place for.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "src/cli/console.h"
#include "src/workflows/options.h"

namespace peakfuzz {

class CommandLine;

struct Command {
  const char* name;
  const char* summary;
  ExitCode (*run)(CommandLine& line);  // Throws InputError and HarnessError.
  const char* examples;                // One to a line.
};

// Thrown by parse() once it has printed the help or the version.
struct NothingToRun {};

class CommandLine {
 public:
  using Reader = std::function<void(const std::string& value)>;

  CommandLine(std::span<const Command* const> commands, std::vector<std::string> words)
      : commands_(commands), words_(std::move(words)) {}

  // Runs the command that the first word names.
  ExitCode run();

  // Every command has --json.
  Output output;

  // A name without dashes stands for the positional arguments, which are required unless it is in brackets.
  CommandLine& flag(const std::string& name, bool& value, const std::string& help);
  CommandLine& one(const std::string& name, std::string& value, const std::string& value_name, const std::string& help);
  CommandLine& many(const std::string& name, std::vector<std::string>& values, const std::string& value_name,
                    const std::string& help);
  // Like many(), but one value may also hold several names, between commas.
  CommandLine& names(const std::string& name, std::vector<std::string>& values, const std::string& value_name,
                     const std::string& help);
  // A file that the command replaces, or "-". It may be no other argument, and no case or other data of peakfuzz's.
  CommandLine& report_file(const std::string& name, std::string& path, const std::string& help);
  // `read` is called if the flag was given, after the plain flags have their values.
  CommandLine& typed(const std::string& name, const std::string& value_name, const std::string& help, Reader read);

  // The groups of flags that commands share, in flags.cc.
  CommandLine& target(TargetChoice& choice, bool with_plants = true);
  CommandLine& settings(SuiteOptions& suite);
  CommandLine& judging(TestOptions& test, bool with_plants = true);  // The two above, and --fail-on.
  CommandLine& methods(SuiteOptions& suite, bool in_campaign = false);
  CommandLine& cases(TestOptions& test, std::optional<std::uint64_t>& seed, const char* nodes_help);
  CommandLine& campaign(TestOptions& test, CampaignChoice& choice);
  CommandLine& time(double& seconds, const char* help);
  CommandLine& jobs(std::size_t& count);
  CommandLine& out(std::string& folder, const char* help);
  // The --out of a command that saves a summary there.
  CommandLine& run_folder(std::string& folder, const char* help = "Where findings go (default: peakfuzz-out)");
  CommandLine& known(FindingFiles& files, bool may_write = true);
  CommandLine& ci_files();
  CommandLine& trust(bool& given);

  // The words that parse() will read, starting with the command's name.
  std::vector<std::string>& words() { return words_; }
  // Throws InputError and NothingToRun.
  void parse();
  // The value of a typed flag as it was written. Empty if it was not given.
  const std::string& given(const std::string& name) const { return typed_values_.at(name); }
  // The first of these flags that was given. Empty if none was.
  std::string first_given(const std::vector<std::string>& names) const;
  // Puts the error in the files for CI, and in the run's folder if the run could not do that itself, so that an earlier
  // run's results are not taken for this one's.
  void record_failure(const std::string& error);

 private:
  struct Flag {
    std::string name;
    std::variant<bool*, std::string*, std::vector<std::string>*> value;
    std::string value_name;
    std::string help;
  };

  // These two are in outputs.cc.
  void check_report_files();
  std::string written_value(std::string_view flag) const;

  std::span<const Command* const> commands_;
  std::vector<std::string> words_;
  const Command* chosen_ = nullptr;
  std::vector<Flag> flags_;
  std::vector<std::string> known_;
  std::map<std::string, std::string> typed_values_;
  std::map<std::string, bool> switches_;  // The suites' own flags that take no value.
  std::vector<std::function<void()>> after_parsing_;
  std::vector<std::pair<std::string, std::string*>> report_files_;
  std::optional<std::string> default_run_folder_;  // Nothing if the command saves no summary.
  bool words_read_ = false;                        // The parser has accepted them.
  bool parsed_ = false;                            // And so has each flag.
};

}  // namespace peakfuzz
