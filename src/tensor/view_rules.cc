// Inputs, and operations whose results share their operand's storage.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "src/tensor/rules.h"

namespace peakfuzz::rules {
namespace {

void drop_dim(Tensor& tensor, std::size_t dim) {
  tensor.shape.erase(dim);
  tensor.strides.erase(dim);
}

Tensor narrowed(Tensor tensor, std::size_t dim, std::int64_t start, std::int64_t length) {
  tensor.offset += start * tensor.strides[dim];
  tensor.shape[dim] = length;
  return tensor;
}

// The shape with its -1 filled in, if it has that many elements.
std::optional<Dims> resolved(Dims shape, std::int64_t elements) {
  std::int64_t* open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 1; })) return std::nullopt;
  if (open != shape.end()) *open = elements / shape.product();
  return shape.product() == elements ? std::optional(shape) : std::nullopt;
}

// Whether each run of dimensions that the new shape merges lies evenly in storage.
bool can_view(const Tensor& tensor, const Dims& shape) {
  std::int64_t inner_elements = 1;
  std::int64_t next_stride = 0;
  for (std::size_t dim = tensor.rank(); dim-- > 0;) {
    if (tensor.shape[dim] == 1) continue;
    if (inner_elements > 1 && tensor.strides[dim] != next_stride) {
      std::int64_t elements = 1;
      for (std::size_t i = shape.size(); elements < inner_elements;) elements *= shape[--i];
      if (elements != inner_elements) return false;
    }
    inner_elements *= tensor.shape[dim];
    next_stride = tensor.strides[dim] * tensor.shape[dim];
  }
  return true;
}

// Carves the new sizes, from the outermost, off the dimensions that are left, and merges those as needed.
Tensor viewed(const Tensor& tensor, const Dims& shape) {
  Tensor view = tensor;
  view.shape = shape;
  view.strides = contiguous_strides(shape);
  const bool flat = (shape.size() == 1 && tensor.rank() > 1) || (shape.size() == 2 && tensor.rank() == 1);
  if (tensor.rank() == 0 || (flat && is_contiguous(tensor))) return view;
  Tensor rest = tensor;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (rest.rank() == 0) {
      view.strides[dim] = view.strides[dim - 1];
      continue;
    }
    std::int64_t merged = rest.shape[0];
    std::int64_t least_stride = INT64_MAX;
    while (merged % shape[dim] != 0) {
      if (rest.shape[0] != 1) least_stride = std::min(least_stride, rest.strides[0]);
      drop_dim(rest, 0);
      merged *= rest.shape[0];
    }
    rest.strides[0] = std::min(least_stride, rest.strides[0]);
    rest.shape[0] = merged / shape[dim];
    view.strides[dim] = rest.strides[0] * rest.shape[0];
    if (rest.shape[0] == 1) drop_dim(rest, 0);
  }
  return view;
}

}  // namespace

Inferred input(const Arguments& arguments) {
  const Tensor tensor = {arguments.get<Dims>(0), arguments.get<Dims>(1), arguments.integer(2), arguments.get<Dtype>(3),
                         arguments.get<Device>(4)};
  if (tensor.strides.size() != tensor.rank()) return "the shape and the strides differ in length";
  if (tensor.offset < 0 || std::ranges::any_of(tensor.strides, [](std::int64_t stride) { return stride < 0; }))
    return "a stride or the offset is negative";
  return tensor;
}

Inferred alias(const Arguments& arguments) { return arguments.tensor(); }

Inferred permute(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const Dims& dims = arguments.get<Dims>(0);
  Tensor view = tensor;
  unsigned seen = 0;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const auto dim = wrapped(dims[i], tensor.rank());
    if (!dim) return kNoSuchDim;
    seen |= 1U << *dim;
    view.shape[i] = tensor.shape[*dim];
    view.strides[i] = tensor.strides[*dim];
  }
  if (dims.size() != tensor.rank() || seen + 1 != 1U << tensor.rank()) return "dims is not a permutation";
  return view;
}

Inferred transpose(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  const auto a = wrapped(arguments.integer(0), view.rank());
  const auto b = wrapped(arguments.integer(1), view.rank());
  if (!a || !b) return kNoSuchDim;
  std::swap(view.shape[*a], view.shape[*b]);
  std::swap(view.strides[*a], view.strides[*b]);
  return view;
}

Inferred unsqueeze(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  const auto dim = wrapped(arguments.integer(0), view.rank() + 1);
  if (!dim) return kNoSuchDim;
  view.strides.insert(*dim, *dim == view.rank() ? 1 : view.strides[*dim] * view.shape[*dim]);
  view.shape.insert(*dim, 1);
  return view;
}

Inferred squeeze(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  const auto dim = wrapped(arguments.integer(0), view.rank());
  if (!dim) return kNoSuchDim;
  if (view.shape[*dim] == 1) drop_dim(view, *dim);
  return view;
}

Inferred expand(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  Dims shape = arguments.get<Dims>(0);
  if (shape.size() < tensor.rank()) return "the new shape has too few dimensions";
  for (std::size_t dim = 0; dim < tensor.rank(); ++dim) {
    std::int64_t& size = shape[shape.size() - tensor.rank() + dim];
    if (size == -1) size = tensor.shape[dim];
    if (size != tensor.shape[dim] && tensor.shape[dim] != 1) return "only a size of 1 can be expanded";
  }
  return broadcast(tensor, shape);
}

Inferred slice(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto dim = wrapped(arguments.integer(0), tensor.rank());
  if (!dim) return kNoSuchDim;
  const std::int64_t size = tensor.shape[*dim];
  const auto bound = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const std::int64_t start = bound(arguments.integer(1));
  const std::int64_t step = arguments.integer(3);
  Tensor view = narrowed(tensor, *dim, start, (bound(arguments.integer(2)) - start + step - 1) / step);
  view.strides[*dim] *= step;
  return view;
}

Inferred select(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto dim = wrapped(arguments.integer(0), tensor.rank());
  if (!dim) return kNoSuchDim;
  const auto index = wrapped(arguments.integer(1), tensor.shape[*dim]);
  if (!index) return "the index is out of range";
  Tensor view = narrowed(tensor, *dim, static_cast<std::int64_t>(*index), 1);
  drop_dim(view, *dim);
  return view;
}

Inferred view(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto shape = resolved(arguments.get<Dims>(0), tensor.shape.product());
  if (!shape) return "the new shape has another number of elements";
  if (!can_view(tensor, *shape)) return "the strides allow no view in that shape";
  return viewed(tensor, *shape);
}

Inferred reshape(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto shape = resolved(arguments.get<Dims>(0), tensor.shape.product());
  if (!shape) return "the new shape has another number of elements";
  return viewed(can_view(tensor, *shape) ? tensor : fresh(tensor, tensor.shape), *shape);
}

Inferred split(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const std::int64_t length = arguments.integer(0);
  const auto dim = wrapped(arguments.integer(1), tensor.rank());
  if (!dim) return kNoSuchDim;
  std::vector<Tensor> parts;
  for (std::int64_t start = 0; start < tensor.shape[*dim]; start += length) {
    if (parts.size() == kMaxResults) return "it has more than 64 results";
    parts.push_back(narrowed(tensor, *dim, start, std::min(length, tensor.shape[*dim] - start)));
  }
  return parts;
}

Inferred split_part(const Arguments& arguments) {
  Inferred parts = split(arguments);
  if (parts.problem != nullptr) return parts;
  const std::array<const Value*, 1> reads = {&parts.value};
  return getitem({reads, arguments.literals.last(1)});
}

Inferred contiguous(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  return is_contiguous(tensor) ? tensor : fresh(tensor, tensor.shape);
}

// Of the first two dimensions.
Inferred diagonal(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  if (view.rank() < 2) return kNoSuchDim;
  const std::int64_t offset = arguments.integer(0);
  const std::size_t shifted = offset < 0 ? 0 : 1;
  view = narrowed(view, shifted, std::abs(offset), view.shape[shifted] - std::abs(offset));
  view.shape.push_back(std::min(view.shape[0], view.shape[1]));
  view.strides.push_back(view.strides[0] + view.strides[1]);
  drop_dim(view, 0);
  drop_dim(view, 0);
  return view;
}

Inferred unfold(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  const auto dim = wrapped(arguments.integer(0), view.rank());
  if (!dim) return kNoSuchDim;
  const std::int64_t length = arguments.integer(1);
  if (length > view.shape[*dim]) return "the window is longer than the dimension";
  view.shape.push_back(length);
  view.strides.push_back(view.strides[*dim]);
  view.shape[*dim] = (view.shape[*dim] - length) / arguments.integer(2) + 1;
  view.strides[*dim] *= arguments.integer(2);
  return view;
}

// Only within a contiguous tensor, where the result does not depend on what surrounds it in storage.
Inferred as_strided(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  view.shape = arguments.get<Dims>(0);
  view.strides = arguments.get<Dims>(1);
  if (view.strides.size() != view.rank()) return "the shape and the strides differ in length";
  if (!is_contiguous(arguments.tensor())) return "the tensor is not contiguous";
  if (extent(view) - view.offset > arguments.tensor().shape.product()) return "the view reaches past the tensor";
  return view;
}

Inferred view_dtype(const Arguments& arguments) {
  Tensor view = arguments.tensor();
  const std::int64_t from = element_bytes(view.dtype);
  view.dtype = arguments.get<Dtype>(0);
  const std::int64_t to = element_bytes(view.dtype);
  if (from == to) return view;
  if (view.rank() == 0 || view.strides[view.rank() - 1] != 1) return "the last dimension is not contiguous";
  bool divides = true;
  const auto rescale = [&](std::int64_t& count) {
    divides = divides && count * from % to == 0;
    count = count * from / to;
  };
  std::for_each(view.strides.begin(), view.strides.end() - 1, rescale);
  rescale(view.shape[view.rank() - 1]);
  rescale(view.offset);
  return divides ? Inferred(view) : "the elements do not add up to whole ones of that dtype";
}

// The tensor itself, if it can be viewed as complex numbers.
Inferred complex_pairs(const Arguments& arguments) {
  const Tensor& tensor = arguments.tensor();
  const auto is_even = [](std::int64_t count) { return count % 2 == 0; };
  if (tensor.dtype < Dtype::kFloat32 || tensor.rank() == 0 || tensor.shape[tensor.rank() - 1] != 2 ||
      tensor.strides[tensor.rank() - 1] != 1 || !is_even(tensor.offset) ||
      !std::all_of(tensor.strides.begin(), tensor.strides.end() - 1, is_even))
    return "it does not consist of aligned pairs of floats";
  return tensor;
}

Inferred getitem(const Arguments& arguments) {
  const std::vector<Tensor>& results = arguments.reads.front()->tensors;
  const auto index = wrapped(arguments.integer(0), results.size());
  if (!index) return "the index is out of range";
  return results[*index];
}

}  // namespace peakfuzz::rules
