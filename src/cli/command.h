// A command and its flags, as plain data.
#pragma once

#include <deque>
#include <string>
#include <variant>
#include <vector>

#include "src/cli/options.h"

namespace peakfuzz {

struct Flag {
  const char* name;  // Without dashes, it names the positional arguments.
  std::variant<bool*, std::string*, std::vector<std::string>*> value;
  const char* type;
  const char* help;
  int most_arguments = 0;  // Of the positional ones. -1 for any number.
};

// Each method declares flags, and binds them to the options.
struct Command {
  Options& options;
  const char* name;
  const char* summary;
  ExitCode (*run)(const Options&);
  std::vector<std::string> examples;
  std::vector<Flag> flags;

  Command& flag(const char* spelling, bool& value, const char* help);
  Command& one(const char* spelling, std::string& value, const char* type, const char* help);
  Command& many(const char* spelling, std::vector<std::string>& values, const char* type, const char* help);
  Command& paths(const char* spelling, const char* help, bool several = false);

  Command& target();
  Command& methods();
  Command& jobs();
  Command& out();
  Command& known();
  Command& ci_output();
  Command& cases(const char* nodes_help);
  Command& campaign();
};

struct Commands {
  Options& options;
  std::deque<Command> all;

  // Every command has --json.
  Command& add(const char* name, const char* summary, ExitCode (*run)(const Options&),
               std::vector<std::string> examples);
};

}  // namespace peakfuzz
