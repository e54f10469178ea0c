#include <stdexcept>

#include "src/base/error.h"
#include "src/engine/profile.h"
#include "src/suites/program/passes/pipeline.h"
#include "src/suites/program/targets/faults.h"
#include "src/suites/program/targets/target.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::program {
namespace {

class NativeTarget final : public Target {
 public:
  explicit NativeTarget(const std::vector<std::string>& plants) {
    const auto planted = faults_named(plants, planted_faults());
    if (planted.size() > 1) throw InputError("--plant: the program suite takes one fault at a time");
    pipeline_ = planted.empty() ? std::make_unique<Pipeline>() : planted.front()->injection();
    for (const schedule::Method& method : schedule::methods()) capabilities_.passes.emplace_back(method.name);
  }

  void run(std::span<const Request> requests, std::span<Compiled> answers, bool /*impatient*/) override {
    const InPhase running(Phase::kTarget);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      try {
        answers[i] = pipeline_->compile(*requests[i].program, *requests[i].config);
      } catch (const std::logic_error& error) {
        answers[i] = {.error = TargetError{TargetError::Type::kCrash, error.what(), error.what()}};
      }
    }
  }

 private:
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

std::unique_ptr<Target> native_target(const std::vector<std::string>& plants) {
  return std::make_unique<NativeTarget>(plants);
}

}  // namespace peakfuzz::program
