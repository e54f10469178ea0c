#include "src/base/activity.h"

#include <pthread.h>

#include <mutex>
#include <vector>

namespace peakfuzz {
namespace {

std::mutex mutex;
std::vector<std::pair<const Activity*, std::string>> activities;

// A searcher is forked while another thread may be reading these, and must not inherit a lock that nobody releases.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): pthread_atfork only registers the handlers.
[[maybe_unused]] const int kForkSafety =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

void forget(const Activity* activity) {
  std::erase_if(activities, [&](const auto& entry) { return entry.first == activity; });
}

}  // namespace

Activity::~Activity() {
  if (!described_) return;
  const std::scoped_lock lock(mutex);
  forget(this);
}

void Activity::describe(std::string doing) {
  const std::scoped_lock lock(mutex);
  forget(this);
  activities.emplace_back(this, std::move(doing));
  described_ = true;
}

std::string latest_activity() {
  const std::scoped_lock lock(mutex);
  return activities.empty() ? "" : activities.back().second;
}

}  // namespace peakfuzz
