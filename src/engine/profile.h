// Where a campaign's time goes. It reads the wall clock, since the time of a worker is time that our threads wait.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "src/base/json.h"

namespace peakfuzz {

enum class Phase : std::uint8_t { kNone, kGenerating, kTarget, kChecking, kMinimizing };

// Books this thread's time to a phase while it lives, except for the time of scopes inside it. Minimizing keeps all of
// its time, although it generates, runs and checks too. It costs nothing much until start_profile().
class InPhase {
 public:
  explicit InPhase(Phase phase);
  InPhase(const InPhase&) = delete;
  InPhase& operator=(const InPhase&) = delete;
  ~InPhase();

 private:
  Phase outer_ = Phase::kNone;
};

// Call it before any thread starts. Processes that are forked afterwards book to the same totals.
void start_profile();

// The seconds in each phase so far, of all threads together.
struct Profile {
  std::array<double, 4> seconds{};  // From kGenerating on.

  static Profile now();
  Json json() const;
  std::string sentence() const;
};

}  // namespace peakfuzz
