// Lets long work deep inside a command say what it is doing, for the line of progress.
#pragma once

#include <string>
#include <utility>

namespace peakfuzz {

// It costs nothing until it is described, so a loop can have one and describe it only once it has run for long.
class Activity {
 public:
  Activity() = default;
  explicit Activity(std::string doing) { describe(std::move(doing)); }
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // Such as "running lpmf".
  void describe(std::string doing);

 private:
  bool described_ = false;
};

// Of the activities of all threads, the one that was described last. Empty if there is none.
std::string latest_activity();

}  // namespace peakfuzz
