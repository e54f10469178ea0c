#include "src/engine/guided/libfuzzer.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/random.h"
#include "src/engine/guided/frontier.h"

extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*test)(const std::uint8_t* data, std::size_t size));
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
}

namespace peakfuzz {
namespace {

// libFuzzer clears these before each input, and reads them after it.
__attribute__((used, retain, section("__libfuzzer_extra_counters"))) std::array<std::uint8_t, 1 << 15> counters;

// This state is global, because libFuzzer passes no context to its hooks.
struct State {
  FuzzerSetup setup;
  std::string latest_text;
  Parent latest;
  std::vector<std::uint32_t> features;  // Of the input that is being tested.
  Frontier frontier;
};

State& state() {
  static State instance;
  return instance;
}

std::string_view view(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Mutates or crosses the parent. The result carries the tag of the method to run it on.
Parent mutant_of(const Parent& parent, std::string_view mate, Random& random) {
  const FuzzerSetup& setup = state().setup;
  const Suite& suite = *setup.suite;
  // Some cases are generated afresh, because mutation would take long to build the shapes that the generators make.
  if (parent.start == nullptr || random.percent(25)) return {suite.generate(random)};
  // A case that trips one method often trips another, so some mutants go through all methods.
  const bool keeps_method = !random.percent(10);
  if (const Parent lead = setup.lead && random.percent(30) ? setup.lead() : Parent(); lead.start != nullptr)
    return {suite.mutate(*lead.start, random), keeps_method ? lead.tag : 0};
  CasePtr other = !mate.empty() && random.percent(20) ? case_of_input(suite, mate) : nullptr;
  if (!setup.donors.empty() && random.percent(5)) other = random.pick(setup.donors);
  return {other != nullptr ? suite.crossover(*parent.start, *other, random) : suite.mutate(*parent.start, random),
          keeps_method ? parent.tag : 0};
}

std::size_t breed(std::string_view input, std::string_view mate, std::span<std::uint8_t> out, unsigned seed) {
  State& shared = state();
  Random random(seed);
  Parent parent = random.percent(90) ? shared.frontier.pick(random) : Parent();
  if (parent.start == nullptr) parent = {case_of_input(*shared.setup.suite, input)};
  for (int attempt = 0; attempt < 8; ++attempt) {
    Parent child;
    try {
      child = mutant_of(parent, mate, random);
    } catch (const Interrupted&) {
      break;  // It can't be thrown through libFuzzer. The next test ends the search.
    }
    std::string text = child.start->text();
    if (text.size() > out.size() || text == input) continue;
    std::ranges::copy(text, out.begin());
    shared.latest = std::move(child);
    shared.latest_text = std::move(text);
    return shared.latest_text.size();
  }
  return 0;
}

}  // namespace

// ClusterFuzzLite knows a fuzz target by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  State& shared = state();
  shared.features.clear();
  if (!shared.setup.test(view(data, size))) return -1;
  if (shared.setup.suite != nullptr)
    shared.frontier.note(case_of_input(*shared.setup.suite, view(data, size)), shared.features);
  return 0;
}

void run_libfuzzer(FuzzerSetup setup, std::vector<std::string> arguments) {
  state().setup = std::move(setup);
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
  auto count = static_cast<int>(arguments.size());
  char** values = pointers.data();
  std::exit(LLVMFuzzerRunDriver(&count, &values, LLVMFuzzerTestOneInput));
}

CasePtr case_of_input(const Suite& suite, std::string_view input) {
  if (state().latest.start != nullptr && input == state().latest_text) return state().latest.start;
  try {
    return suite.parse(input, "the input");
  } catch (const InputError&) {
    return nullptr;
  }
}

MethodTag tag_of_input(std::string_view input) { return input == state().latest_text ? state().latest.tag : 0; }

void report_features(std::span<const std::uint32_t> features) {
  state().features.assign(features.begin(), features.end());
  for (const std::uint32_t feature : features) counters[feature % counters.size()] = 1;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  if (state().setup.suite == nullptr) return LLVMFuzzerMutate(data, size, max_size);
  return breed(view(data, size), "", {data, max_size}, seed);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size, const std::uint8_t* mate,
                                                 std::size_t mate_size, std::uint8_t* out, std::size_t max_size,
                                                 unsigned seed) {
  // For raw bytes, LLVMFuzzerMutate has a crossover of its own.
  return state().setup.suite == nullptr ? 0 : breed(view(data, size), view(mate, mate_size), {out, max_size}, seed);
}

}  // namespace peakfuzz
