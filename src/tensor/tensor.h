// What is known of a tensor without its data.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "src/tensor/dtype.h"

namespace peakfuzz {

inline constexpr std::size_t kMaxRank = 5;
// Also the limit of a stride, an offset and any literal, so that no rule can overflow.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 30;

// A number for each dimension. It has room for one more than kMaxRank, so a rule need not check before it adds one.
class Dims {
 public:
  static constexpr std::size_t kCapacity = kMaxRank + 1;

  Dims() = default;
  Dims(std::initializer_list<std::int64_t> items) {
    for (const std::int64_t item : items) push_back(item);
  }
  static Dims filled(std::size_t size, std::int64_t item) {
    Dims dims;
    while (dims.size() < size) dims.push_back(item);
    return dims;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t* begin() { return items_.data(); }
  std::int64_t* end() { return begin() + size_; }
  const std::int64_t* begin() const { return items_.data(); }
  const std::int64_t* end() const { return begin() + size_; }
  std::int64_t& operator[](std::size_t i) { return items_[i]; }
  std::int64_t operator[](std::size_t i) const { return items_[i]; }

  void push_back(std::int64_t item) { items_[size_++] = item; }
  void insert(std::size_t at, std::int64_t item) {
    push_back(item);
    std::rotate(begin() + at, end() - 1, end());
  }
  void erase(std::size_t at) {
    std::rotate(begin() + at, begin() + at + 1, end());
    --size_;
  }
  // Of numbers that are not negative. It stops just above kMaxElements.
  std::int64_t product() const;

  bool operator==(const Dims& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  std::array<std::int64_t, kCapacity> items_{};
  std::uint8_t size_ = 0;
};

// PyTorch's `meta` stands for any second device, since it needs no hardware.
enum class Device : std::uint8_t { kCpu, kMeta };
enum class Format : std::uint8_t { kPreserve, kContiguous, kChannelsLast };

// PyTorch's names.
inline constexpr std::array<std::string_view, 2> kDeviceNames = {"cpu", "meta"};
inline constexpr std::array<std::string_view, 3> kFormatNames = {"preserve_format", "contiguous_format",
                                                                 "channels_last"};

inline std::string_view name_of(Device device) { return kDeviceNames[static_cast<std::size_t>(device)]; }
inline std::string_view name_of(Format format) { return kFormatNames[static_cast<std::size_t>(format)]; }
// Stands in for a size that depends on data.
inline constexpr std::int64_t kUnknownSize = 97;

struct Tensor {
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;
  Dtype dtype = Dtype::kFloat32;
  Device device = Device::kCpu;
  std::uint32_t storage = 0;      // Equal for tensors that share one. A rule leaves 0 for a new one.
  std::uint32_t data_source = 0;  // Not 0 if a size depends on data. Equal where it is the same size.

  std::size_t rank() const { return shape.size(); }
  bool operator==(const Tensor&) const = default;
};

// What a node gives. Without tensors, it is not known.
struct Value {
  std::vector<Tensor> tensors;
  bool is_tuple = false;

  bool known() const { return !tensors.empty(); }
  bool operator==(const Value&) const = default;
};

// "[2, 3]".
std::string dims_text(const Dims& dims);

// The strides of tensors whose elements lie side by side. An order lists the dimensions from the innermost out.
Dims strides_in_order(const Dims& shape, const Dims& order);
Dims contiguous_strides(const Dims& shape);
Dims channels_last_strides(const Dims& shape);

// The elements of storage up to its last one.
std::int64_t extent(const Tensor& tensor);
bool is_contiguous(const Tensor& tensor);
// Whether its elements lie side by side in some order.
bool is_dense(const Tensor& tensor);
// Whether its strides suggest channels last, even with gaps.
bool resembles_channels_last(const Tensor& tensor);

// The strides of an elementwise result, which follows the layout of its operands. They all have its shape.
Dims elementwise_strides(const std::vector<Tensor>& operands);
// Those of a copy that keeps the layout.
Dims preserved_strides(const Tensor& tensor);

// A view in a shape that the tensor broadcasts to.
Tensor broadcast(const Tensor& tensor, const Dims& shape);

}  // namespace peakfuzz
