// libFuzzer with a suite's mutator. An input is the text of a case file, so whatever libFuzzer saves opens in `replay`.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/features.h"
#include "src/engine/suite.h"

namespace peakfuzz {

struct FuzzerSetup {
  const Suite* suite = nullptr;  // Null leaves the mutation of raw bytes to libFuzzer.
  std::vector<CasePtr> donors;   // Pieces of these are spliced in.
  // Returns false for an input that must not join the corpus.
  std::function<bool(std::string_view input)> test;
  // Gives a case to mutate ahead of the corpus, if there is one. May be empty.
  std::function<Parent()> lead;
};

// `arguments` start with the program's name. libFuzzer ends the process.
[[noreturn]] void run_libfuzzer(FuzzerSetup setup, std::vector<std::string> arguments);

// The case that an input holds, or null. The mutator's latest result costs no parsing.
CasePtr case_of_input(const Suite& suite, std::string_view input);

// The method in which the input's parent did something rare.
MethodTag tag_of_input(std::string_view input);

// Counts as coverage of the input that is being tested.
void report_features(std::span<const std::uint32_t> features);

}  // namespace peakfuzz
