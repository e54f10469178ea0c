#include "src/tensor/operation.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/tensor/rules.h"

namespace peakfuzz {
namespace {

using enum Group;
using Int = std::int64_t;
constexpr unsigned kAnySize = kTakesUnknownSizes;

std::vector<Operation> elementwise_operations_and_views() {
  const Parameter other = {"other", Role::kScalar, Int{1}};
  const Parameter dim = {"dim", Role::kDim, Int{0}};
  const Parameter shape = {"shape", Role::kShape, Dims{-1}};
  const Parameter index = {"index", Role::kIndex, Int{0}};
  return {
      {"input",
       "",
       kStructure,
       rules::input,
       {{"shape", Role::kShape, Dims()},
        {"strides", Role::kShape, Dims()},
        {"offset", Role::kIndex, Int{0}},
        {"dtype", Role::kDtype, Dtype::kFloat32},
        {"device", Role::kDevice, Device::kCpu},
        {"symbolic", Role::kFlag, false}},
       0,
       0,
       0,
       Style::kPlaceholder},
      {"output", "", kStructure, nullptr, {}, 0, 0, SIZE_MAX, Style::kOutput},
      {"getitem", "operator.getitem", kStructure, rules::getitem, {index}},

      {"neg", "aten.neg.default", kPointwise, rules::signed_arithmetic, {}, kAnySize},
      {"abs", "aten.abs.default", kPointwise, rules::signed_arithmetic, {}, kAnySize},
      {"sin", "aten.sin.default", kPointwise, rules::real_function, {}, kAnySize},
      {"add", "aten.add.Tensor", kPointwise, rules::arithmetic, {}, kAnySize, 2, 2},
      {"mul", "aten.mul.Tensor", kPointwise, rules::arithmetic, {}, kAnySize, 2, 2},
      {"div", "aten.div.Tensor", kPointwise, rules::real_function, {}, kAnySize, 2, 2},
      {"lt", "aten.lt.Tensor", kPointwise, rules::comparison, {}, kAnySize, 2, 2},
      {"where", "aten.where.self", kPointwise, rules::where, {}, kAnySize, 3, 3},
      {"add_scalar", "aten.add.Tensor", kScalar, rules::arithmetic, {other}, kAnySize},
      {"mul_scalar", "aten.mul.Tensor", kScalar, rules::arithmetic, {other}, kAnySize},
      {"div_scalar", "aten.div.Tensor", kScalar, rules::real_function, {other}, kAnySize},
      {"lt_scalar", "aten.lt.Scalar", kScalar, rules::comparison, {other}, kAnySize},

      {"cast",
       "prims.convert_element_type.default",
       kCopy,
       rules::cast,
       {{"dtype", Role::kDtype, Dtype::kFloat32}},
       kAnySize},
      {"to_device", "prims.device_put.default", kCopy, rules::to_device, {{"device", Role::kDevice, Device::kCpu}}},
      {"clone",
       "aten.clone.default",
       kCopy,
       rules::clone,
       {{"memory_format", Role::kFormat, Format::kPreserve, true}},
       kAnySize},
      {"cat", "aten.cat.default", kCopy, rules::cat, {dim}, kReadsList, 2, kMostOperands},

      {"alias", "aten.alias.default", kView, rules::alias, {}, kAnySize},
      {"permute", "aten.permute.default", kView, rules::permute, {{"dims", Role::kPermutation, Dims{1, 0}}}, kAnySize},
      {"transpose",
       "aten.transpose.int",
       kView,
       rules::transpose,
       {{"dim0", Role::kDim, Int{0}}, {"dim1", Role::kDim, Int{1}}},
       kAnySize},
      {"unsqueeze", "aten.unsqueeze.default", kView, rules::unsqueeze, {dim}, kAnySize},
      {"squeeze", "aten.squeeze.dim", kView, rules::squeeze, {dim}},
      {"expand", "aten.expand.default", kView, rules::expand, {{"shape", Role::kExpansion, Dims{-1}}}},
      {"view", "aten.view.default", kReshape, rules::view, {shape}},
      {"reshape", "aten.reshape.default", kReshape, rules::reshape, {shape}},
      {"slice",
       "aten.slice.Tensor",
       kSlice,
       rules::slice,
       {dim, {"start", Role::kIndex, Int{0}}, {"end", Role::kIndex, Int{1}}, {"step", Role::kCount, Int{1}}}},
      {"select", "aten.select.int", kSlice, rules::select, {dim, index}},
  };
}

std::vector<Operation> other_operations() {
  const Parameter dim = {"dim", Role::kDim, Int{0}};
  const Parameter dims = {"dims", Role::kDims, Dims()};
  const Parameter keepdim = {"keepdim", Role::kFlag, false};
  return {
      {"sum",
       "aten.sum.dim_IntList",
       kReduction,
       rules::sum,
       {dims, keepdim, {"dtype", Role::kOptionalDtype, {}, true}},
       kAnySize},
      {"mean", "aten.mean.dim", kReduction, rules::mean, {dims, keepdim}},
      {"amax", "aten.amax.default", kReduction, rules::amax, {dims, keepdim}},
      {"argmax", "aten.argmax.default", kReduction, rules::argmax, {dim, keepdim}},

      {"mm", "aten.mm.default", kProduct, rules::mm, {}, kRealizesInputs, 2, 2},
      {"bmm", "aten.bmm.default", kProduct, rules::bmm, {}, kRealizesInputs, 2, 2},
      {"addmm", "aten.addmm.default", kProduct, rules::addmm, {}, kRealizesInputs, 3, 3},
      {"convolution",
       "aten.convolution.default",
       kProduct,
       rules::convolution,
       {{"stride", Role::kSteps, Dims{1, 1}},
        {"padding", Role::kPadding, Dims{0, 0}},
        {"dilation", Role::kSteps, Dims{1, 1}},
        {"transposed", Role::kFlag, false},
        {"output_padding", Role::kPadding, Dims{0, 0}},
        {"groups", Role::kCount, Int{1}}},
       kRealizesInputs,
       2,
       3},

      {"split", "aten.split.Tensor", kSeveralResults, rules::split, {{"length", Role::kCount, Int{1}}, dim}},
      {"max_dim", "aten.max.dim", kSeveralResults, rules::max_dim, {dim, keepdim}},
      {"var_mean",
       "aten.var_mean.correction",
       kSeveralResults,
       rules::var_mean,
       {dims, {"keepdim", Role::kFlag, false, true}}},
      {"topk",
       "aten.topk.default",
       kSeveralResults,
       rules::topk,
       {{"k", Role::kCount, Int{1}}, dim},
       kFallback | kRealizesInputs},
      {"nonzero", "aten.nonzero.default", kDataDependent, rules::nonzero, {}, kFallback | kRealizesInputs},

      // ReLU6 is a subclass of Hardtanh, and a pattern for the one must not match the other.
      {"module_relu", "ReLU", kModule, rules::float_function, {}, 0, 1, 1, Style::kModule},
      {"module_hardtanh", "Hardtanh", kModule, rules::float_function, {}, 0, 1, 1, Style::kModule},
      {"module_relu6", "ReLU6", kModule, rules::float_function, {}, 0, 1, 1, Style::kModule},
      {"method_tanh", "tanh", kModule, rules::float_function, {}, 0, 1, 1, Style::kMethod},
  };
}

}  // namespace

bool Parameter::accepts(const Literal& literal) const {
  const std::int64_t least = role == Role::kCount || role == Role::kSteps ? 1
                             : role == Role::kPadding                     ? 0
                                                                          : -kMaxElements;
  const auto in_range = [&](std::int64_t number) { return number >= least && number <= kMaxElements; };
  if (const auto* number = std::get_if<std::int64_t>(&literal); number != nullptr && !in_range(*number)) return false;
  if (const auto* dims = std::get_if<Dims>(&literal); dims != nullptr && !std::ranges::all_of(*dims, in_range))
    return false;
  if (role == Role::kScalar && (std::holds_alternative<bool>(literal) || std::holds_alternative<double>(literal)))
    return true;
  return literal.index() == plain.index() || (role == Role::kOptionalDtype && std::holds_alternative<Dtype>(literal));
}

bool Operation::is_called_like(const Operation& other) const {
  const auto alike = [](const Parameter& a, const Parameter& b) { return a.role == b.role && a.keyword == b.keyword; };
  return style == other.style && least_reads == other.least_reads && most_reads == other.most_reads &&
         std::ranges::equal(parameters, other.parameters, alike);
}

std::span<const Operation> operations() {
  static const std::vector<Operation> kOperations = [] {
    std::vector<Operation> all = elementwise_operations_and_views();
    for (Operation& op : other_operations()) all.push_back(std::move(op));
    return all;
  }();
  return kOperations;
}

const Operation* find_operation(std::string_view name) {
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  return found == operations().end() ? nullptr : &*found;
}

std::string literal_text(const Literal& literal) {
  struct Speller {
    std::string operator()(std::monostate /*none*/) const { return "None"; }
    std::string operator()(bool flag) const { return flag ? "True" : "False"; }
    std::string operator()(std::int64_t number) const { return std::to_string(number); }
    std::string operator()(double real) const {
      const std::string digits = text("{}", real);
      return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
    }
    std::string operator()(const Dims& dims) const { return dims_text(dims); }
    std::string operator()(Dtype dtype) const { return std::string(name_of(dtype)); }
    std::string operator()(Device device) const { return std::string(name_of(device)); }
    std::string operator()(Format format) const { return std::string(name_of(format)); }
  };
  return std::visit(Speller(), literal);
}

}  // namespace peakfuzz
