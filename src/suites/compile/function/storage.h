// Memory as eager mode has it: bytes, of which a tensor is a strided view in some dtype. Each rank has its own.
#pragma once

#include <cstdint>
#include <vector>

#include "src/suites/compile/function/array.h"

namespace peakfuzz::compile {

class Storage {
 public:
  Storage(std::int64_t size, std::size_t ranks) : size_(size), bytes_(size * ranks) {}

  std::int64_t size() const { return size_; }
  // An element that is not known is NaN. Throws Undefined for one that is not exact.
  Array load(const Tensor& view, std::size_t rank) const;
  // The values must be exact, or NaN.
  void store(const Tensor& view, std::size_t rank, const std::vector<double>& values);

  // Views whose result depends on strides are refused if this is false.
  bool is_layout_known = true;
  bool is_writable = true;

 private:
  struct Byte {
    std::uint8_t bits = 0;
    bool is_known = true;
    // The last byte of a float that is 0. Arithmetic may give it either sign, which a view in another dtype could tell.
    bool is_sign_of_zero = false;
  };

  std::int64_t size_;
  std::vector<Byte> bytes_;  // One rank after the other.
};

bool overlaps_itself(const Tensor& view);
// Whether the two have a byte in common.
bool overlap(const Tensor& a, const Tensor& b);

}  // namespace peakfuzz::compile
