#include "src/suites/compile/intake/small_sizes.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <span>

#include "src/base/text.h"

namespace peakfuzz::compile {
namespace {

constexpr double kMostKeptElements = 4096;
constexpr std::int64_t kSmall = 4;
constexpr std::int64_t kLargest = 1024;
constexpr std::size_t kMostDimensions = 16;
constexpr int kDeepestFactor = 4;

bool is_fixed(const std::string& size) { return size.find_first_not_of("0123456789") == std::string::npos; }

// Each symbol counts as one large prime, so that products can be compared.
double magnitude(const std::string& size) {
  double product = 1;
  for (const std::string& factor : split(size, '*'))
    product *= is_fixed(factor) ? std::strtod(factor.c_str(), nullptr) : 101;
  return product;
}

}  // namespace

SmallSizes::SmallSizes(const PrintedGraph& graph) {
  std::map<std::string, const PrintedType*> types;
  for (const PrintedNode& node : graph.nodes) {
    if (!node.type) continue;
    types[node.name] = &*node.type;
    double elements = 1;
    for (const std::string& size : node.type->shape) elements *= magnitude(size);
    shrinks_ = shrinks_ || elements > kMostKeptElements || !std::ranges::all_of(node.type->shape, is_fixed);
    const bool is_view = node.target.contains("view.") || node.target.contains("reshape.");
    const Json* operand = node.arguments.items().empty() ? nullptr : node.arguments.items().front().find("name");
    if (is_view && operand != nullptr && types.contains(*operand->as<std::string>())) {
      learn(*types[*operand->as<std::string>()], *node.type);
      learn(*node.type, *types[*operand->as<std::string>()]);
    }
  }
}

void SmallSizes::learn(const PrintedType& from, const PrintedType& to) {
  if (std::max(from.shape.size(), to.shape.size()) > kMostDimensions) return;
  double before = 1;
  for (const std::string& size : from.shape) {
    const double after = before * magnitude(size);
    std::vector<std::string> factors;
    double product = 1;
    for (double passed = 1; const std::string& part : to.shape) {
      if (passed >= before && passed * magnitude(part) <= after && part != "1") {
        factors.push_back(part);
        product *= magnitude(part);
      }
      passed *= magnitude(part);
    }
    if (factors.size() > 1 && product == magnitude(size)) factors_.try_emplace(size, factors);
    before = after;
  }
}

std::int64_t SmallSizes::of(const std::string& size, int depth) const {
  const auto factors = factors_.find(size);
  if (shrinks_ && factors != factors_.end() && depth < kDeepestFactor) {
    std::int64_t product = 1;
    for (const std::string& factor : factors->second) product = std::min(kLargest, product * of(factor, depth + 1));
    return product;
  }
  return static_cast<std::int64_t>(std::min(magnitude(size), shrinks_ ? kSmall : kMostKeptElements));
}

Dims SmallSizes::shape_of(const PrintedType& type) const {
  Dims shape;
  for (const std::string& size : type.shape) shape.push_back(of(size));
  return shape;
}

Dims SmallSizes::strides_of(const PrintedType& type) const {
  const Dims shape = shape_of(type);
  Dims strides = contiguous_strides(shape);
  if (type.strides.size() != shape.size()) return strides;
  std::vector<std::size_t> inner_first(shape.size());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  std::ranges::stable_sort(inner_first, {}, [&](std::size_t dim) { return magnitude(type.strides[dim]); });
  for (std::int64_t stride = 1; const std::size_t dim : inner_first) {
    strides[dim] = stride;
    stride *= shape[dim];
  }
  return strides;
}

}  // namespace peakfuzz::compile
