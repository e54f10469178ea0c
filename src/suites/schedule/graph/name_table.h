// The names of a graph file while it is read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace peakfuzz::schedule {

// Numbers names in the order of their first mention. A flat table, since following the pointers of std::unordered_map
// took a third of the time for a large file.
class NameTable {
 public:
  std::uint32_t number(const std::string& name) {
    if (2 * names_.size() >= slots_.size()) grow();
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string>()(name));
    Slot& slot = find(hash, [&](const Slot& taken) { return taken.hash == hash && names_[taken.number] == name; });
    if (slot.number == kFree) {
      slot = {hash, static_cast<std::uint32_t>(names_.size())};
      names_.push_back(name);
    }
    return slot.number;
  }
  std::size_t size() const { return names_.size(); }
  std::string& operator[](std::size_t number) { return names_[number]; }
  void stop_numbering() { slots_ = std::vector<Slot>(); }

 private:
  static constexpr std::uint32_t kFree = -1;
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kFree;
  };

  // The slot that matches, or else a free one.
  template <class Matches>
  Slot& find(std::size_t hash, Matches matches) {
    for (;; ++hash) {
      Slot& slot = slots_[hash & (slots_.size() - 1)];
      if (slot.number == kFree || matches(slot)) return slot;
    }
  }

  void grow() {
    const std::size_t count = std::max<std::size_t>(64, 2 * slots_.size());
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(count))) {
      if (old.number != kFree) find(old.hash, [](const Slot&) { return false; }) = old;
    }
  }

  std::deque<std::string> names_;
  std::vector<Slot> slots_;  // A power of two, and at most half taken.
};

}  // namespace peakfuzz::schedule
