#include "src/engine/profile.h"

#include <sys/mman.h>

#include <atomic>
#include <cmath>
#include <new>
#include <numeric>
#include <string_view>
#include <vector>

#include "src/base/clock.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"generating", "target", "checking", "minimizing"};

using Totals = std::array<std::atomic<double>, kNames.size()>;
Totals* totals = nullptr;

thread_local Phase current = Phase::kNone;
thread_local double since = 0;

void switch_to(Phase next) {
  if (next == current) return;
  const double now = now_seconds();
  if (current != Phase::kNone) (*totals)[static_cast<std::size_t>(current) - 1] += now - since;
  current = next;
  since = now;
}

}  // namespace

InPhase::InPhase(Phase phase) : outer_(current) {
  if (totals != nullptr && current != Phase::kMinimizing) switch_to(phase);
}

InPhase::~InPhase() { switch_to(outer_); }

void start_profile() {
  void* shared = mmap(nullptr, sizeof(Totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  totals = new (shared) Totals{};
}

Profile Profile::now() {
  Profile profile;
  for (std::size_t i = 0; totals != nullptr && i < kNames.size(); ++i) profile.seconds[i] = (*totals)[i];
  return profile;
}

Json Profile::json() const {
  Json object;
  for (std::size_t i = 0; i < kNames.size(); ++i) object.set(kNames[i], std::round(seconds[i] * 1e6) / 1e6);
  return object;
}

std::string Profile::sentence() const {
  const double whole = std::reduce(seconds.begin(), seconds.end());
  std::vector<std::string> parts(kNames.size());
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    parts[i] = text("{} {:.2f} s ({:.0f}%)", kNames[i], seconds[i], whole > 0 ? 100 * seconds[i] / whole : 0);
  }
  return text("Time of all jobs: {}.", join(parts, ", "));
}

}  // namespace peakfuzz
