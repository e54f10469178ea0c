#include "src/suites/compile/function/storage.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace peakfuzz::compile {
namespace {

// float16 is float32 with its exponent lowered by this much, and its last 13 bits cut off.
constexpr float kHalfScale = 0x1p-112F;

std::uint64_t encode(Dtype dtype, double value) {
  const auto single = static_cast<float>(value);
  switch (dtype) {
    case Dtype::kFloat64:
      return std::bit_cast<std::uint64_t>(value);
    case Dtype::kFloat32:
      return std::bit_cast<std::uint32_t>(single);
    case Dtype::kBfloat16:
      return std::bit_cast<std::uint32_t>(single) >> 16;
    case Dtype::kFloat16:
      return std::bit_cast<std::uint32_t>(std::abs(single) * kHalfScale) >> 13 | (single < 0 ? 0x8000 : 0);
    default:
      return static_cast<std::int64_t>(value);
  }
}

double decode(Dtype dtype, std::uint64_t bits) {
  const auto low = static_cast<std::uint32_t>(bits);
  switch (dtype) {
    case Dtype::kFloat64:
      return std::bit_cast<double>(bits);
    case Dtype::kFloat32:
      return std::bit_cast<float>(low);
    case Dtype::kBfloat16:
      return std::bit_cast<float>(low << 16);
    case Dtype::kFloat16:
      return std::bit_cast<float>((low & 0x7FFF) << 13 | (low & 0x8000) << 16) / kHalfScale;
    case Dtype::kInt32:
      return static_cast<std::int32_t>(low);
    default:
      return static_cast<double>(static_cast<std::int64_t>(bits));
  }
}

// Calls `visit` with the first byte of each element, in row-major order.
template <class Visit>
void each_element(const Tensor& view, Visit visit) {
  const std::int64_t width = element_bytes(view.dtype);
  each_index(view.shape, [&](const Dims& at) {
    visit(width * std::inner_product(at.begin(), at.end(), view.strides.begin(), view.offset));
  });
}

std::vector<bool> bytes_of(const Tensor& view) {
  const int width = element_bytes(view.dtype);
  std::vector<bool> covered(extent(view) * width);
  each_element(view, [&](std::int64_t first) { std::fill_n(covered.begin() + first, width, true); });
  return covered;
}

}  // namespace

Array Storage::load(const Tensor& view, std::size_t rank) const {
  const Byte* own = bytes_.data() + rank * size_;
  const int width = element_bytes(view.dtype);
  Array array = {view};
  array.values.reserve(view.shape.product());
  each_element(view, [&](std::int64_t first) {
    std::uint64_t bits = 0;
    bool is_known = true;
    for (int i = 0; i < width; ++i) {
      const Byte& byte = own[first + i];
      bits |= std::uint64_t{byte.bits} << 8 * i;
      is_known = is_known && byte.is_known;
      require(!byte.is_sign_of_zero || (is_float(view.dtype) && i == width - 1 && (bits << (65 - 8 * width)) == 0),
              "it reads the sign of a zero");
    }
    array.values.push_back(is_known ? decode(view.dtype, bits) : NAN);
    if (is_known) require_exact(view.dtype, array.values.back());
  });
  return array;
}

void Storage::store(const Tensor& view, std::size_t rank, const std::vector<double>& values) {
  Byte* own = bytes_.data() + rank * size_;
  const int width = element_bytes(view.dtype);
  auto value = values.begin();
  each_element(view, [&](std::int64_t first) {
    const bool is_known = !std::isnan(*value);
    const std::uint64_t bits = is_known ? encode(view.dtype, *value) : 0;
    for (int i = 0; i < width; ++i) own[first + i] = {static_cast<std::uint8_t>(bits >> 8 * i), is_known};
    own[first + width - 1].is_sign_of_zero = *value++ == 0 && is_float(view.dtype);
  });
}

bool overlaps_itself(const Tensor& view) {
  return !is_dense(view) &&
         std::ranges::count(bytes_of(view), true) != view.shape.product() * element_bytes(view.dtype);
}

bool overlap(const Tensor& a, const Tensor& b) {
  if (a.storage != b.storage) return false;
  const std::vector<bool> first = bytes_of(a);
  const std::vector<bool> second = bytes_of(b);
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    if (first[i] && second[i]) return true;
  }
  return false;
}

}  // namespace peakfuzz::compile
