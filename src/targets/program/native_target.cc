#include <stdexcept>

#include "src/base/error.h"
#include "src/engine/judging.h"
#include "src/engine/profile.h"
#include "src/program/pipeline.h"
#include "src/reorder/methods.h"
#include "src/targets/program/faults.h"
#include "src/targets/program/target.h"

namespace peakfuzz::program {
namespace {

class NativeTarget final : public Target {
 public:
  explicit NativeTarget(const std::vector<std::string>& plants) : info_{.name = "native"} {
    const auto planted = faults_named(plants, planted_faults());
    if (planted.size() > 1) throw InputError("--plant: the program suite takes one fault at a time");
    pipeline_ = planted.empty() ? std::make_unique<Pipeline>() : planted.front()->make();
    for (const Method& method : methods()) info_.passes.emplace_back(method.name);
  }

  const TargetInfo& info() const override { return info_; }

  Compiled compile(const Program& program, const Config& config, const Query& /*query*/) override {
    const InPhase running(Phase::kTarget);
    try {
      return pipeline_->compile(program, config);
    } catch (const std::logic_error& error) {
      return {.mishap = Mishap{Mishap::Type::kCrash, error.what(), error.what()}};
    }
  }

  std::string repro(const Program& /*program*/, const Config& /*config*/, const Failure& /*failure*/) override {
    return "";
  }

  Tally tally(bool /*with_coverage*/) override { return {.target = info_.name}; }

 private:
  TargetInfo info_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

std::unique_ptr<Target> native_target(const std::vector<std::string>& plants) {
  return std::make_unique<NativeTarget>(plants);
}

}  // namespace peakfuzz::program
