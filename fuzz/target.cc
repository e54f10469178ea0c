#include "fuzz/target.h"

#include <fstream>
#include <stdexcept>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/engine/guided/libfuzzer.h"
#include "src/suites/schedule/checks/evidence.h"
#include "src/suites/schedule/suite.h"

namespace peakfuzz {

Harness::Harness() : target_(fuzz_target()) {
  if (target_.suite == nullptr) target_.suite = &schedule::suite_kind();
  if (target_.test_case != nullptr) suite_ = target_.suite->make({.methods = target_.methods, .most_nodes = 24});
}

bool Harness::run(std::string_view input) const {
  if (suite_ != nullptr) {
    const CasePtr parsed = case_of_input(*suite_, input);
    if (parsed != nullptr) target_.test_case(*suite_, *parsed);
    return parsed != nullptr;
  }
  try {
    target_.test_bytes(input);
    return true;
  } catch (const InputError& error) {
    require(*error.what() != 0, "a refusal has a message");
    return false;
  }
}

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error("does not hold: " + std::string(what));
}

std::string as_file(std::string_view input) {
  static const TempFolder kFolder;
  std::string path = kFolder.path() + "/input";
  require(static_cast<bool>(std::ofstream(path, std::ios::binary) << input << std::flush), "the input can be written");
  return path;
}

void judge_methods(const Suite& suite, const Case& input) {
  std::vector<std::uint32_t> features;
  for (const Failure& failure : suite.new_judge()->judge(input, {.thorough = true, .features = &features})) {
    // A stored graph may bring ranks, which the default settings let diverge.
    const auto ranks = evidence_as<schedule::RankEvidence>(failure);
    const bool allowed = ranks && ranks->allowed_by_a_setting == true;
    require(failure.hazard || allowed, failure.cause.check + " in " + failure.cause.method + ": " + failure.headline);
  }
  report_features(features);
}

void read_and_judge(const Suite& suite, std::string_view input) {
  const CasePtr parsed = suite.parse(read_text(as_file(input)), "input");
  try {
    require(suite.parse(parsed->text(), "written")->text() == parsed->text(), "a case survives being written and read");
  } catch (const InputError& error) {
    require(false, error.what());
  }
  judge_methods(suite, *parsed);
}

}  // namespace peakfuzz
