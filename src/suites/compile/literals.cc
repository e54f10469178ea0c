#include <algorithm>
#include <utility>

#include "src/suites/compile/builder.h"

namespace peakfuzz::compile {
namespace {

class LiteralDrawer {
 public:
  LiteralDrawer(const Op& op, const Tensor& first, const Mix& mix, Random& random)
      : op_(op), first_(first), mix_(mix), random_(random) {}

  Literal draw(const Parameter& parameter) {
    switch (parameter.role) {
      case Role::kDim:
        return dim_ = below(rank() + (op_.name == "unsqueeze" || op_.name == "stack" ? 1 : 0));
      case Role::kScalar:
        return scalar();
      case Role::kFlag:
        return random_.percent(op_.kind == Kind::kCollective ? 20 : 60);
      case Role::kIndex:
        return index(parameter.name);
      case Role::kCount:
        return parameter.name == "high" ? 100 : parameter.name == "step" && random_.percent(75) ? 1 : 1 + below(2);
      case Role::kDtype:
        return op_.kind == Kind::kDtypeView ? static_cast<Dtype>(1 + below(7)) : random_.pick(mix_.dtypes);
      case Role::kDims:
        return rank() == 0 || random_.percent(20) ? Dims() : Dims{below(rank())};
      case Role::kPermutation:
        return permutation();
      case Role::kShape:
        return shape_ = op_.operands.empty() ? first_.shape : reshaped();
      case Role::kExpansion:
        return expansion();
      default:
        return list(op_.name == "as_strided" ? shape_.size() : first_.rank());
    }
  }

 private:
  std::int64_t below(std::int64_t bound) {
    return static_cast<std::int64_t>(random_.below(std::max<std::int64_t>(bound, 0)));
  }
  std::int64_t rank() const { return static_cast<std::int64_t>(first_.rank()); }

  // A float changes the dtype of integers.
  Literal scalar() {
    const auto value = random_.one_of<std::int64_t>({0, 1, 1, 2, 2, 3, 5});
    const bool promotes = op_.name.starts_with("add_scalar") || op_.name.starts_with("mul_scalar");
    if (promotes && random_.percent(is_float(first_.dtype) ? 15 : 40)) return static_cast<double>(value);
    return value;
  }

  std::int64_t index(std::string_view name) {
    if (name == "group") return random_.percent(mix_.other_group_percent) ? 1 : 0;
    const std::int64_t size = dim_ < rank() ? first_.shape[dim_] : 1;
    if (name == "offset") return below(3) - 1;
    if (name == "part") return below(2);
    if (name == "start") return start_ = random_.percent(45) ? 0 : below(std::min<std::int64_t>(size, 3));
    if (name == "end")
      return random_.percent(start_ == 0 ? 15 : 70) ? kMaxElements : std::max(size - 1 - below(2), start_ + 1);
    return below(size);
  }

  Dims permutation() {
    Dims order;
    for (std::int64_t dim = 0; dim < rank(); ++dim) order.insert(below(dim + 1), dim);
    return order;
  }

  Dims reshaped() {
    const std::int64_t factor = random_.one_of<std::int64_t>({2, 2, 3, 4});
    if (op_.name == "as_strided") return random_.percent(50) ? Dims{factor} : Dims{2, factor};
    return random_.one_of({Dims{-1}, Dims{-1, factor}, Dims{factor, -1}, Dims{-1, factor, 2}, first_.shape});
  }

  Dims expansion() {
    Dims shape = first_.shape;
    const Dims& like = random_.pick(mix_.shapes);
    const auto some_size = [&] { return like.empty() ? 2 : like[below(std::ssize(like))]; };
    if (shape.size() < 3 && !std::ranges::contains(shape, 1)) shape.insert(0, 1);
    for (std::int64_t& size : shape) size = size == 1 ? some_size() : size;
    return shape;
  }

  Dims list(std::size_t length) {
    Dims items;
    while (items.size() < length) items.push_back(1 + below(2));
    return items;
  }

  const Op& op_;
  const Tensor& first_;
  const Mix& mix_;
  Random& random_;
  std::int64_t dim_ = 0;
  std::int64_t start_ = 0;
  Dims shape_;
};

}  // namespace

std::vector<Literal> draw_literals(const Op& op, const Tensor& first, const Mix& mix, Random& random) {
  LiteralDrawer drawer(op, first, mix, random);
  std::vector<Literal> literals;
  literals.reserve(op.parameters.size());
  for (const Parameter& parameter : op.parameters) literals.push_back(drawer.draw(parameter));
  return literals;
}

}  // namespace peakfuzz::compile
