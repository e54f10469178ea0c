#include "src/engine/target.h"

#include "src/base/text.h"
#include "src/engine/check.h"
#include "src/engine/evidence.h"

namespace peakfuzz {

std::optional<Failure> failure_of(const TargetError& error, std::string_view method) {
  switch (error.type) {
    case TargetError::Type::kCrash:
      return Failure{{std::string(method), std::string(kCrashCheck.name), error.place, {}},
                     text("{} fails on a valid case: {}.", display(method), error.place),
                     make_evidence(ErrorEvidence{error.message, error.exception, error.frame})};
    case TargetError::Type::kTimeout:
      return Failure{{std::string(method), std::string(kTimeoutCheck.name), error.place, {}},
                     text("{} hangs on a valid case.", display(method)),
                     make_evidence(ErrorEvidence{.error = error.message, .seconds = error.seconds})};
    case TargetError::Type::kNotRun:
      break;
  }
  return std::nullopt;
}

}  // namespace peakfuzz
