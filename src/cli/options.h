// The command line, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace peakfuzz {

enum ExitCode : std::uint8_t {
  kClean = 0,
  kFindings = 1,
  kBadInput = 2,
  kCouldNotRun = 3,
  kInterrupted = 130,  // Before any finding.
};

// Each is empty unless it was given.
struct TargetFlags {
  std::string target;
  std::string python;
  std::vector<std::string> patches;
  std::vector<std::string> plants;
  std::string timeout;
  std::string worker_memory;
};

// Numbers stay text here, so that one place turns them down in the same words.
struct Options {
  ExitCode (*command)(const Options&) = nullptr;
  std::vector<std::string> paths;
  bool json = false;
  bool verbose = false;

  TargetFlags target;
  TargetFlags base;  // What `diff` compares with.
  std::vector<std::string> methods;
  std::vector<std::string> settings;
  std::vector<std::string> fail_on;

  std::string suite;
  std::string family;
  std::string nodes;
  std::string seed;
  std::string time;
  std::string runs;
  std::string jobs;
  std::string shard;
  std::string engine;
  std::vector<std::string> corpora;
  std::string coverage;
  std::string known;
  std::string write_known;
  std::string out;
  std::string output;  // -o
  std::string test;
  std::string topic;
  std::string ranks;
  std::string junit;
  std::string sarif;
  std::string markdown;
  bool fail_fast = false;
  bool cost = false;
  bool profile = false;
  bool archive = false;
  bool save_compile = false;
};

// None after --help or --version, which it prints. Throws InputError.
std::optional<Options> parse_command_line(int argc, char** argv);

}  // namespace peakfuzz
