#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace peakfuzz::schedule {

// A priority queue, least first, for items that mostly arrive in order, as ready nodes do. Those cost constant time,
// and only the others go through a heap.
template <class T, class Less = std::less<>>
class ReadyQueue {
 public:
  ReadyQueue() = default;
  explicit ReadyQueue(Less less) : less_(less) {}

  void reserve(std::size_t items) {
    sorted_.reserve(items);
    heap_.reserve(items);
  }

  bool empty() const { return sorted_.empty() && heap_.empty(); }
  const T& top() const { return top_is_sorted() ? sorted_[next_] : heap_.front(); }

  void push(T item) {
    if (sorted_.empty() || less_(sorted_.back(), item)) return sorted_.push_back(item);
    heap_.push_back(item);
    std::push_heap(heap_.begin(), heap_.end(), greater());
  }

  T pop() {
    if (top_is_sorted()) {
      const T item = sorted_[next_++];
      if (next_ == sorted_.size()) {
        sorted_.clear();
        next_ = 0;
      }
      return item;
    }
    const T item = heap_.front();
    std::pop_heap(heap_.begin(), heap_.end(), greater());
    heap_.pop_back();
    return item;
  }

 private:
  bool top_is_sorted() const { return heap_.empty() || (!sorted_.empty() && less_(sorted_[next_], heap_.front())); }
  auto greater() const {
    return [this](const T& a, const T& b) { return less_(b, a); };
  }

  Less less_;
  std::vector<T> sorted_;  // Those before `next_` have left.
  std::size_t next_ = 0;
  std::vector<T> heap_;
};

}  // namespace peakfuzz::schedule
