// A target is the code under test: peakfuzz's native passes, or a worker process. Checks don't know which one answers.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "src/base/json.h"
#include "src/base/target_error.h"
#include "src/engine/failure.h"
#include "src/engine/fixes.h"
#include "src/engine/tally.h"

namespace peakfuzz {

// Each suite says what it asks, what it gets back, and what a target declares about itself.
template <class Request, class Answer, class Capabilities>
class TargetOf {
 public:
  virtual ~TargetOf() = default;

  // With its version, if it has one.
  const std::string& name() const { return name_; }
  const std::string& digest() const { return digest_; }
  const Capabilities& capabilities() const { return capabilities_; }

  // Fills one answer for each request. `impatient` says that a hang is expected.
  virtual void run(std::span<const Request> requests, std::span<Answer> answers, bool impatient) = 0;
  Answer ask(const Request& request, bool impatient = false) {
    Answer answer;
    run({&request, 1}, {&answer, 1}, impatient);
    return answer;
  }

  // A script that shows the failure without peakfuzz. Empty if this target writes none.
  virtual std::string repro(const Request& /*request*/, std::string_view /*check*/, const Json& /*evidence*/) {
    return "";
  }
  virtual Tally tally(bool /*with_coverage*/) { return {.target = name_}; }
  virtual Fixes* fixes() { return nullptr; }

 protected:
  std::string name_ = "native";
  std::string digest_;
  Capabilities capabilities_;
};

// The `crash` or `timeout` that an error amounts to. Nothing for a request that did not run.
std::optional<Failure> failure_of(const TargetError& error, std::string_view method);

}  // namespace peakfuzz
