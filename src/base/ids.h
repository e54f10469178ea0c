// Containers indexed by an enum, so that the id of one kind of thing can't index another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace peakfuzz {

template <class Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

// The ids in [first, last).
template <class Id>
class IdRange {
 public:
  struct Iterator {
    std::size_t at;
    Id operator*() const { return static_cast<Id>(at); }
    void operator++() { ++at; }
    bool operator==(const Iterator&) const = default;
  };

  IdRange(std::size_t first, std::size_t last) : first_(first), last_(last) {}

  Iterator begin() const { return {first_}; }
  Iterator end() const { return {last_}; }
  std::size_t size() const { return last_ - first_; }
  bool empty() const { return first_ == last_; }
  Id operator[](std::size_t i) const { return static_cast<Id>(first_ + i); }

 private:
  std::size_t first_;
  std::size_t last_;
};

template <class Id, class T>
class IdVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  decltype(auto) operator[](Id id) { return std::vector<T>::operator[](index_of(id)); }
  decltype(auto) operator[](Id id) const { return std::vector<T>::operator[](index_of(id)); }
  IdRange<Id> ids() const { return {0, this->size()}; }

  Id add(T item) {
    this->push_back(std::move(item));
    return static_cast<Id>(this->size() - 1);
  }
};

// A list for each id, all in one flat array. Built row by row.
template <class Id, class T>
class Rows {
 public:
  void reserve(std::size_t rows, std::size_t items) {
    ends_.reserve(rows);
    items_.reserve(items);
  }
  void add(T item) { items_.push_back(item); }
  void end_row() { ends_.push_back(static_cast<std::uint32_t>(items_.size())); }

  std::span<const T> operator[](Id id) const {
    const std::size_t row = index_of(id);
    const std::size_t begin = row == 0 ? 0 : ends_[row - 1];
    return {items_.data() + begin, ends_[row] - begin};
  }
  // Reading a row takes two dependent loads, of its bounds and then of its items, so each has its own prefetch.
  void prefetch_bounds(Id id) const { __builtin_prefetch(&ends_[index_of(id)]); }
  void prefetch_items(Id id) const { __builtin_prefetch((*this)[id].data()); }
  std::span<T> all() { return items_; }
  std::size_t item_count() const { return items_.size(); }

  // For each of `count` items, the rows that list it, in order.
  Rows<T, Id> inverted(std::size_t count) const {
    Rows<T, Id> out;
    out.ends_.assign(count, 0);
    out.items_.resize(items_.size());
    for (const T item : items_) ++out.ends_[index_of(item)];
    std::uint32_t begin = 0;
    for (std::uint32_t& slot : out.ends_) {
      const std::uint32_t length = slot;
      slot = begin;
      begin += length;
    }
    for (const Id row : IdRange<Id>(0, ends_.size())) {
      for (const T item : (*this)[row]) out.items_[out.ends_[index_of(item)]++] = row;
    }
    return out;
  }

 private:
  template <class, class>
  friend class Rows;

  std::vector<std::uint32_t> ends_;
  std::vector<T> items_;
};

}  // namespace peakfuzz
