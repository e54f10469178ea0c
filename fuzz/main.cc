#include <cstdlib>

#include "fuzz/target.h"
#include "src/engine/corpus.h"
#include "src/engine/guided/libfuzzer.h"

int main(int argc, char** argv) {
  const peakfuzz::Harness harness;
  peakfuzz::FuzzerSetup setup = {.suite = harness.suite()};
  // A reader's refusals are worth keeping: they are most of its code.
  setup.test = [&](std::string_view input) { return harness.run(input) || harness.suite() == nullptr; };
  if (const char* folder = std::getenv("PEAKFUZZ_DONORS"); folder != nullptr && setup.suite != nullptr) {
    std::vector<std::string> skipped;
    for (const auto& entry : read_corpus(*setup.suite, harness.format(), folder, skipped)) {
      setup.donors.push_back(entry.stored);
    }
  }
  std::vector<std::string> arguments(argv, argv + argc);
  // A graph's text is longer than libFuzzer's default limit. A later flag overrides this one.
  arguments.insert(arguments.begin() + 1, setup.suite != nullptr ? "-max_len=32768" : "-max_len=4096");
  run_libfuzzer(std::move(setup), std::move(arguments));
}
