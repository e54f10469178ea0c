#pragma once

#include <cstdint>
#include <iterator>

namespace peakfuzz {

// SplitMix64's finalizer, which turns numbers that are close into numbers that look unrelated.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// SplitMix64 with distributions of our own, since the standard library's differ between implementations.
// Draw at most once in a call's arguments: compilers evaluate them in different orders.
class Random {
 public:
  // Each (seed, stream) pair is a sequence of its own.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(scramble(scramble(seed + kStep) + stream)) {}

  std::uint64_t next() { return scramble(state_ += kStep); }

  // In [0, bound). 0 if `bound` is 0.
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((static_cast<unsigned __int128>(next()) * bound) >> 64);
  }
  std::uint64_t between(std::uint64_t least, std::uint64_t most) { return least + below(most - least + 1); }
  // In [least, most], with small values the likelier.
  std::uint64_t skewed(std::uint64_t least, std::uint64_t most) { return between(least, between(least, most)); }

  bool percent(unsigned chance) { return below(100) < chance; }

  // `items` must not be empty.
  template <class Range>
  decltype(auto) pick(Range& items) {
    return items[below(std::size(items))];
  }
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;
  std::uint64_t state_;
};

}  // namespace peakfuzz
