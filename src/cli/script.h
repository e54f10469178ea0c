// Runs a user's command so that each Python under it records its compiles.
#pragma once

#include <string>
#include <vector>

namespace peakfuzz {

struct Watching {
  std::string capture;
  bool save_compile = false;
  std::string verdicts;  // With this folder, each graph is also judged.
};

// Takes the words after `--` away from the parser, which would split an argument such as [1,2] and drop an empty one.
std::vector<std::string> take_command(std::vector<std::string>& words);

// Runs the command as a shell would, with our terminal and streams, and returns its wait status.
int run_script(const std::vector<std::string>& command, const Watching& watching, bool keep_stdout_free);
// As a shell reports it.
int exit_code_of(int status);

}  // namespace peakfuzz
