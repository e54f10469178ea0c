// The values that operations compute on. They are whole numbers, and small enough that every dtype holds them exactly,
// so the order of arithmetic never matters and no check needs a tolerance.
#pragma once

#include <cstdint>
#include <exception>
#include <vector>

#include "src/tensor/tensor.h"

namespace peakfuzz::compile {

inline constexpr std::int64_t kMostElements = 1 << 18;

// Eager mode raises on the function, leaves its meaning open, or may round.
class Undefined : public std::exception {
 public:
  explicit Undefined(const char* why) : why_(why) {}
  const char* what() const noexcept override { return why_; }

 private:
  const char* why_;
};

// The last of those: a value is not a small whole number.
class Inexact : public Undefined {
  using Undefined::Undefined;
};

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw Undefined(otherwise);
}

// Throws Inexact unless arithmetic in that dtype is exact around the value.
void require_exact(Dtype dtype, double value);

// Calls `visit` with each index of the shape, in row-major order.
template <class Visit>
void each_index(const Dims& shape, Visit visit) {
  Dims index = Dims::filled(shape.size(), 0);
  for (std::int64_t left = shape.product(); left > 0; --left) {
    visit(index);
    for (std::size_t dim = shape.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim]) break;
      index[dim] = 0;
    }
  }
}

struct Array {
  Tensor type;
  std::vector<double> values;  // In row-major order, whatever the strides.

  const Dims& shape() const { return type.shape; }
  bool has_unknowns() const;  // Those are NaN.
  // The index may be one of a shape that this broadcasts to.
  double operator[](const Dims& index) const { return values[position(index)]; }
  double& operator[](const Dims& index) { return values[position(index)]; }

 private:
  std::size_t position(const Dims& index) const;
};

// What one tensor holds on each rank.
using PerRank = std::vector<Array>;

// The type of a new, contiguous tensor. Throws Undefined past the limits on its size.
Tensor fresh(const Dims& shape, Dtype dtype);

template <class ValueAt>
Array tabulate(const Tensor& type, ValueAt value_at) {
  Array array = {type};
  array.values.reserve(fresh(type.shape, type.dtype).shape.product());
  each_index(type.shape, [&](const Dims& index) { array.values.push_back(value_at(index)); });
  return array;
}

}  // namespace peakfuzz::compile
