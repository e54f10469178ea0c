#include "src/tensor/tensor.h"

#include <utility>

namespace peakfuzz {
namespace {

Dims row_major_order(std::size_t rank) {
  Dims order;
  while (rank > 0) order.push_back(static_cast<std::int64_t>(--rank));
  return order;
}

// The channels go innermost. `rank` is at least 2.
Dims channels_last_order(std::size_t rank) {
  Dims order = row_major_order(rank);
  order.erase(rank - 2);
  order.insert(0, 1);
  return order;
}

// A dimension of size 1 may have any stride.
bool lies_in_order(const Tensor& tensor, const Dims& order) {
  const Dims dense = strides_in_order(tensor.shape, order);
  return std::ranges::all_of(
      order, [&](std::int64_t dim) { return tensor.shape[dim] == 1 || tensor.strides[dim] == dense[dim]; });
}

bool is_channels_last(const Tensor& tensor) {
  return tensor.rank() == 4 && lies_in_order(tensor, channels_last_order(4));
}

// Positive if dimension `a` belongs outside `b`. The first operand whose strides tell them apart decides, and it is 0
// if none does.
int outer_first(const std::vector<Tensor>& operands, std::int64_t a, std::int64_t b) {
  for (const Tensor& operand : operands) {
    if (operand.strides[a] == 0 || operand.strides[b] == 0) continue;
    if (operand.strides[a] != operand.strides[b]) return operand.strides[a] > operand.strides[b] ? 1 : -1;
    if (operand.shape[a] > operand.shape[b]) return 1;
  }
  return 0;
}

}  // namespace

std::int64_t Dims::product() const {
  std::int64_t product = 1;
  for (const std::int64_t item : *this)
    product = std::min(product * std::min(item, kMaxElements + 1), kMaxElements + 1);
  return product;
}

std::string dims_text(const Dims& dims) {
  std::string out = "[";
  for (const std::int64_t item : dims) out += (out.size() > 1 ? ", " : "") + std::to_string(item);
  return out + "]";
}

Dims strides_in_order(const Dims& shape, const Dims& order) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (const std::int64_t dim : order) {
    strides[dim] = stride;
    stride = Dims{stride, std::max<std::int64_t>(shape[dim], 1)}.product();
  }
  return strides;
}

Dims contiguous_strides(const Dims& shape) { return strides_in_order(shape, row_major_order(shape.size())); }

Dims channels_last_strides(const Dims& shape) { return strides_in_order(shape, channels_last_order(shape.size())); }

std::int64_t extent(const Tensor& tensor) {
  std::int64_t last = tensor.offset;
  for (std::size_t dim = 0; dim < tensor.rank(); ++dim) last += (tensor.shape[dim] - 1) * tensor.strides[dim];
  return last + 1;
}

bool is_contiguous(const Tensor& tensor) { return lies_in_order(tensor, row_major_order(tensor.rank())); }

bool is_dense(const Tensor& tensor) {
  Dims order = row_major_order(tensor.rank());
  std::ranges::sort(order, {}, [&](std::int64_t dim) { return tensor.strides[dim]; });
  return lies_in_order(tensor, order);
}

bool resembles_channels_last(const Tensor& tensor) {
  if (tensor.rank() < 4 || tensor.strides[1] == 0) return false;
  std::int64_t spanned = 0;
  for (const std::int64_t dim : channels_last_order(tensor.rank())) {
    // Where all but the batch has size 1, the two layouts are alike, and the plain one wins.
    if (tensor.strides[dim] < spanned || (dim == 0 && spanned == tensor.strides[1])) return false;
    spanned = tensor.strides[dim] * tensor.shape[dim];
  }
  return true;
}

Dims elementwise_strides(const std::vector<Tensor>& operands) {
  const Dims& shape = operands.front().shape;
  const bool contiguous = std::ranges::all_of(operands, is_contiguous);
  if (contiguous != std::ranges::all_of(operands, is_channels_last))
    return contiguous ? contiguous_strides(shape) : channels_last_strides(shape);
  // The comparison is not a strict weak order, so only this exact insertion sort gives PyTorch's result.
  Dims order = row_major_order(shape.size());
  for (std::size_t next = 1; next < order.size(); ++next) {
    std::size_t moving = next;
    for (std::size_t inner = next; inner-- > 0;) {
      const int verdict = outer_first(operands, order[inner], order[moving]);
      if (verdict < 0) break;
      if (verdict > 0) std::swap(order[inner], order[std::exchange(moving, inner)]);
    }
  }
  return strides_in_order(shape, order);
}

Dims preserved_strides(const Tensor& tensor) {
  return is_dense(tensor) ? tensor.strides : elementwise_strides({tensor});
}

Tensor broadcast(const Tensor& tensor, const Dims& shape) {
  Tensor view = tensor;
  const std::size_t added = shape.size() - tensor.rank();
  const std::int64_t span = tensor.rank() == 0 ? 1 : tensor.strides[0] * tensor.shape[0];
  view.shape = view.strides = shape;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (dim < added) {
      view.strides[dim] = shape[dim] == 1 ? span : 0;
    } else {
      view.strides[dim] = shape[dim] == tensor.shape[dim - added] ? tensor.strides[dim - added] : 0;
    }
  }
  return view;
}

}  // namespace peakfuzz
