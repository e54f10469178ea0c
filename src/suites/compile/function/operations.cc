#include "src/suites/compile/function/operations.h"

#include <algorithm>

#include "src/suites/compile/function/computations.h"

namespace peakfuzz::compile {
namespace {

using enum Kind;
using namespace compute;  // NOLINT(google-build-using-namespace): nearly every row names a computation.
using Int = std::int64_t;

constexpr std::size_t kLongestList = 8;
constexpr unsigned kPlain = kElementwise | kKeepsLayout;

struct Parameters {
  Parameter dim = {"dim", Role::kDim, Int{0}};
  Parameter index = {"index", Role::kIndex, Int{0}};
  Parameter part = {"part", Role::kIndex, Int{0}};
  Parameter value = {"value", Role::kScalar, Int{1}};
  Parameter dims = {"dims", Role::kDims, Dims()};
  Parameter keepdim = {"keepdim", Role::kFlag, false};
  Parameter shape = {"shape", Role::kShape, Dims{-1}};
  Parameter sizes = {"shape", Role::kShape, Dims{2}};
  Parameter dtype = {"dtype", Role::kDtype, Dtype::kFloat32};
  Parameter offset = {"offset", Role::kIndex, Int{0}};
  Parameter length = {"length", Role::kCount, Int{1}};
  Parameter step = {"step", Role::kCount, Int{1}};
  std::vector<Parameter> slice = {dim, {"start", Role::kIndex, Int{0}}, {"end", Role::kIndex, Int{kMaxElements}}, step};
};

Op view(std::string_view name, std::string_view spelling, rules::Rule* rule, std::vector<Parameter> parameters = {},
        Kind kind = kView, unsigned properties = 0) {
  return {name, spelling, kind, "t", std::move(parameters), nullptr, properties, rule};
}

Op writing(std::size_t writes, Op op) {
  op.writes = writes;
  return op;
}

Op of_lists(std::size_t lists, Op op) {
  op.lists = lists;
  return op;
}

std::vector<Op> views(const Parameters& p) {
  return {
      view("slice", "{0}[{slice}]", rules::slice, p.slice),
      view("select", "{0}[{select}]", rules::select, {p.dim, p.index}),
      view("transpose", "{0}.transpose({dim0}, {dim1})", rules::transpose,
           {{"dim0", Role::kDim, Int{0}}, {"dim1", Role::kDim, Int{1}}}),
      view("permute", "{0}.permute({dims})", rules::permute, {{"dims", Role::kPermutation, Dims{1, 0}}}),
      view("unsqueeze", "{0}.unsqueeze({dim})", rules::unsqueeze, {p.dim}),
      view("squeeze", "{0}.squeeze({dim})", rules::squeeze, {p.dim}),
      view("view", "{0}.view({shape})", rules::view, {p.shape}, kView, kReadsLayout),
      view("reshape", "{0}.reshape({shape})", rules::reshape, {p.shape}, kView, kReadsLayout),
      view("contiguous", "{0}.contiguous()", rules::contiguous, {}, kView, kReadsLayout),
      view("detach", "{0}.detach()", rules::alias),
      view("diagonal", "{0}.diagonal({offset})", rules::diagonal, {p.offset}),
      view("split", "{0}.split({length}, {dim})[{part}]", rules::split_part, {p.length, p.dim, p.part}),
      view("unbind", "{0}.unbind({dim})[{index}]", rules::select, {p.dim, p.index}),
      view("expand", "{0}.expand({shape})", rules::expand, {{"shape", Role::kExpansion, Dims{-1}}}, kOverlappingView),
      view("unfold", "{0}.unfold({dim}, {length}, {step})", rules::unfold, {p.dim, p.length, p.step}, kOverlappingView),
      view("as_strided", "{0}.as_strided({shape}, {strides})", rules::as_strided,
           {p.sizes, {"strides", Role::kSteps, Dims{1}}}, kOverlappingView, kReadsLayout),
      view("view_dtype", "{0}.view({dtype})", rules::view_dtype, {p.dtype}, kDtypeView, kReadsLayout | kNoGradient),
      view("view_complex", "torch.view_as_real(torch.view_as_complex({0}))", rules::complex_pairs, {}, kDtypeView,
           kReadsLayout),
  };
}

std::vector<Op> arithmetic(const Parameters& p) {
  return {
      {"neg", "-{0}", kPointwise, "t", {}, neg, kPlain},
      {"abs", "{0}.abs()", kPointwise, "t", {}, compute::abs, kPlain},
      {"relu", "{0}.relu()", kPointwise, "t", {}, relu, kPlain},
      {"add", "{0} + {1}", kPointwise, "tb", {}, add, kPlain},
      {"sub", "{0} - {1}", kPointwise, "tb", {}, sub, kPlain},
      {"mul", "{0} * {1}", kPointwise, "tb", {}, mul, kPlain},
      {"maximum", "torch.maximum({0}, {1})", kPointwise, "tb", {}, maximum, kPlain | kNoGradient},
      {"greater", "{0} > {1}", kPointwise, "tb", {}, greater, kPlain},
      {"add_scalar", "{0} + {value}", kPointwise, "t", {p.value}, add, kPlain},
      {"mul_scalar", "{0} * {value}", kPointwise, "t", {p.value}, mul, kPlain},
      {"div_scalar", "{0} / {value}", kPointwise, "t", {p.value}, divide, kPlain},
      {"greater_scalar", "{0} > {value}", kPointwise, "t", {p.value}, greater, kPlain},
      {"clamp", "{0}.clamp(max={value})", kPointwise, "t", {p.value}, minimum, kNoGradient},
      {"where", "torch.where({0}, {1}, {2})", kPointwise, "mbb", {}, where},
      {"addcmul", "{0}.addcmul({1}, {2})", kPointwise, "tbb", {}, addcmul},
      {"masked_fill", "{0}.masked_fill({1}, {value})", kPointwise, "tm", {p.value}, masked_fill},
      {"tril", "{0}.tril()", kPointwise, "t", {}, tril},
      {"clone", "{0}.clone()", kCopy, "t", {}, clone, kKeepsLayout},
      {"to", "{0}.to({dtype}, copy=True)", kCopy, "t", {p.dtype}, cast},
      {"sub_zero", "{0} - 0", kCopy, "t", {}, same_numbers},
      {"div_one", "{0} / 1", kCopy, "t", {}, same_floats},
      {"pow_one", "{0} ** 1", kCopy, "t", {}, same_numbers},
      {"floor", "{0}.floor()", kCopy, "t", {}, same_numbers},
      {"split_and_cat",
       "torch.cat({0}.split([1, {0}.shape[{dim}] - 1], {dim}), {dim})",
       kCopy,
       "t",
       {p.dim},
       split_and_cat},
      {"zeros_like", "torch.zeros_like({0})", kConstant, "t", {}, zero},
      {"full", "torch.full({shape}, {value}, dtype={dtype})", kConstant, "", {p.sizes, p.value, p.dtype}, full},
      {"indices", "torch.tensor({items})", kConstant, "", {{"items", Role::kPadding, Dims{0}}}, indices},
      {"arange", "torch.arange({length})", kConstant, "", {p.length}, arange},
      {"sum", "{0}.sum({dims}, {keepdim})", kReduction, "t", {p.dims, p.keepdim}, sum},
      {"amax", "{0}.amax({dims}, {keepdim})", kReduction, "t", {p.dims, p.keepdim}, amax, kNoGradient},
      {"argmax", "{0}.argmax({dim}, {keepdim})", kReduction, "t", {p.dim, p.keepdim}, argmax},
      {"cumsum", "{0}.cumsum({dim})", kScan, "t", {p.dim}, cumsum},
      {"sort", "{0}.sort(dim={dim}, stable=True)[0]", kScan, "t", {p.dim}, sort},
      {"argsort", "{0}.argsort(dim={dim}, stable=True)", kScan, "t", {p.dim}, argsort},
      {"mm", "{0} @ {1}", kProduct, "tk", {}, mm},
      {"addmm", "{0}.addmm({1}, {2})", kProduct, "tlk", {}, addmm},
  };
}

std::vector<Op> movement(const Parameters& p) {
  return {
      of_lists(1, {"cat", "torch.cat([{list0}], {dim})", kCat, "c", {p.dim}, cat}),
      of_lists(1, {"stack", "torch.stack([{list0}], {dim})", kCat, "s", {p.dim}, stack}),
      {"pad", "torch.constant_pad_nd({0}, [{length}, 0])", kCat, "t", {p.length}, pad},
      {"flip", "{0}.flip({dim})", kGather, "t", {p.dim}, flip},
      {"roll", "{0}.roll({step}, {dim})", kGather, "t", {p.dim, p.step}, roll},
      {"repeat", "{0}.repeat({times})", kGather, "t", {{"times", Role::kSteps, Dims{1}}}, repeat},
      {"index", "{0}[{1}]", kGather, "ti", {}, compute::index},
      {"index_select", "{0}.index_select({dim}, {1})", kGather, "ti", {p.dim}, index_select},
      {"gather", "{0}.gather({dim}, {1})", kGather, "te", {p.dim}, gather},
      {"select_scatter",
       "{0}.select_scatter({1}, {dim}, {index})",
       kViewScatter,
       "tv",
       {p.dim, p.index},
       select_scatter,
       0,
       rules::select},
      {"slice_scatter", "{0}.slice_scatter({1}, {dim}, {start}, {end}, {step})", kViewScatter, "tv", p.slice,
       slice_scatter, 0, rules::slice},
      {"diagonal_scatter",
       "{0}.diagonal_scatter({1}, {offset})",
       kViewScatter,
       "tv",
       {p.offset},
       diagonal_scatter,
       0,
       rules::diagonal},
      {"index_put", "{0}.index_put(({1},), {2})", kIndexedScatter, "tix", {}, index_put},
      {"index_accumulate", "{0}.index_put(({1},), {2}, True)", kIndexedScatter, "tix", {}, index_accumulate},
      {"index_copy", "{0}.index_copy({dim}, {1}, {2})", kIndexedScatter, "tix", {p.dim}, index_copy},
      {"index_add", "{0}.index_add({dim}, {1}, {2})", kIndexedScatter, "tix", {p.dim}, index_add},
      {"index_fill", "{0}.index_fill({dim}, {1}, {value})", kIndexedScatter, "ti", {p.dim, p.value}, index_fill},
      {"mask_put", "{0}.index_put(({1},), {0}.new_full((), {value}))", kIndexedScatter, "tM", {p.value}, mask_put},
      {"scatter", "{0}.scatter({dim}, {1}, {2})", kIndexedScatter, "tex", {p.dim}, scatter},
      {"scatter_add", "{0}.scatter_add({dim}, {1}, {2})", kIndexedScatter, "tex", {p.dim}, scatter_add},
      of_lists(2, {"foreach_add",
                   "torch._foreach_add([{list0}], [{list1}])[{part}]",
                   kForeach,
                   "tb",
                   {p.part},
                   part<each<add, 2>>}),
      {"double", "double({0})", kCustom, "t", {}, doubled, kNoGradient | kKeepsLayout},
  };
}

std::vector<Op> writes(const Parameters& p) {
  constexpr unsigned kOpaqueWrite = kNoGradient | kKeepsLayout;
  std::vector<Op> all = {
      {"neg_", "{0}.neg_()", kPointwiseWrite, "t", {}, neg},
      {"relu_", "{0}.relu_()", kPointwiseWrite, "t", {}, relu},
      {"add_", "{0}.add_({1})", kPointwiseWrite, "tb", {}, add, kElementwise},
      {"sub_", "{0}.sub_({1})", kPointwiseWrite, "tb", {}, sub, kElementwise},
      {"mul_", "{0}.mul_({1})", kPointwiseWrite, "tb", {}, mul, kElementwise},
      {"add_scalar_", "{0}.add_({value})", kPointwiseWrite, "t", {p.value}, add},
      {"mul_scalar_", "{0}.mul_({value})", kPointwiseWrite, "t", {p.value}, mul},
      {"addcmul_", "{0}.addcmul_({1}, {2})", kPointwiseWrite, "tbb", {}, addcmul, kElementwise},
      {"masked_fill_", "{0}.masked_fill_({1}, {value})", kPointwiseWrite, "tm", {p.value}, masked_fill},
      {"tril_", "{0}.tril_()", kPointwiseWrite, "t", {}, tril},
      {"fill_", "{0}.fill_({value})", kPointwiseWrite, "t", {p.value}, fill},
      {"zero_", "{0}.zero_()", kPointwiseWrite, "t", {}, zero},
      {"copy_", "{0}.copy_({1})", kCopyWrite, "tb", {}, copy, kElementwise},
      {"index_put_", "{0}.index_put_(({1},), {2})", kIndexedWrite, "tix", {}, index_put},
      {"index_accumulate_", "{0}.index_put_(({1},), {2}, True)", kIndexedWrite, "tix", {}, index_accumulate},
      {"index_copy_", "{0}.index_copy_({dim}, {1}, {2})", kIndexedWrite, "tix", {p.dim}, index_copy},
      {"index_add_", "{0}.index_add_({dim}, {1}, {2})", kIndexedWrite, "tix", {p.dim}, index_add},
      {"index_fill_", "{0}.index_fill_({dim}, {1}, {value})", kIndexedWrite, "ti", {p.dim, p.value}, index_fill},
      {"mask_put_", "{0}.index_put_(({1},), {0}.new_full((), {value}))", kIndexedWrite, "tM", {p.value}, mask_put},
      {"scatter_", "{0}.scatter_({dim}, {1}, {2})", kIndexedWrite, "tex", {p.dim}, scatter},
      {"scatter_add_", "{0}.scatter_add_({dim}, {1}, {2})", kIndexedWrite, "tex", {p.dim}, scatter_add},
      {"cumsum_", "{0}.cumsum_({dim})", kLibraryWrite, "t", {p.dim}, cumsum},
      {"addmm_", "{0}.addmm_({1}, {2})", kLibraryWrite, "tlk", {}, addmm},
      {"add_out", "torch.add({1}, {2}, out={0})", kOut, "tsb", {}, into<add>, kElementwise | kNoGradient},
      {"mm_out", "torch.mm({1}, {2}, out={0})", kOut, "tlk", {}, into<mm>, kNoGradient},
      {"cumsum_out", "torch.cumsum({1}, {dim}, out={0})", kOut, "ts", {p.dim}, into<cumsum>, kNoGradient},
      {"gather_out", "torch.gather({1}, {dim}, {2}, out={0})", kOut, "tse", {p.dim}, into<gather>, kNoGradient},
      of_lists(2, {"foreach_add_",
                   "torch._foreach_add_([{list0}], [{list1}])",
                   kForeach,
                   "tb",
                   {},
                   each<add, 2>,
                   kElementwise}),
      of_lists(2, {"foreach_copy_",
                   "torch._foreach_copy_([{list0}], [{list1}])",
                   kForeach,
                   "tb",
                   {},
                   each<copy, 2>,
                   kNoGradient}),
      of_lists(1, {"foreach_mul_", "torch._foreach_mul_([{list0}], {value})", kForeach, "t", {p.value}, each<mul, 1>}),
      {"accumulate", "accumulate({0}, {1})", kCustomWrite, "tt", {}, accumulate, kOpaqueWrite},
      {"take_and_clear", "take_and_clear({0})", kCustomWrite, "t", {}, take_and_clear, kOpaqueWrite},
      {"increment", "increment({0})", kCustomWrite, "t", {}, increment, kOpaqueWrite | kReturnsTarget},
      of_lists(1, {"negate_all", "negate_all([{list0}])", kCustomWrite, "t", {}, each<neg, 1>, kOpaqueWrite}),
  };
  for (Op& op : all) op.writes = 1;
  all.push_back(
      writing(2, {"update_both", "update_both({0}, {1})", kCustomWrite, "tt", {}, update_both, kOpaqueWrite}));
  return all;
}

// They are spelled as PyTorch's own wrappers call them, for two ranks. collectives.cc has what they compute.
std::vector<Op> collectives(const Parameters& p) {
  const Parameter group = {"group", Role::kIndex, Int{0}};
  const Parameter max = {"max", Role::kFlag, false};
  const auto row = [](std::string_view name, std::string_view spelling, std::vector<Parameter> parameters) {
    const Op op = {name, spelling, kCollective, "t", std::move(parameters)};
    return name.ends_with("_coalesced") ? of_lists(1, op) : op;
  };
  return {
      row("all_reduce", R"(c10d.all_reduce({0}, "{reduction}", "{group}"))", {group, max}),
      row("all_gather_into_tensor", R"(c10d.all_gather_into_tensor({contiguous}, 2, "{group}"))", {group}),
      row("reduce_scatter_tensor", R"(c10d.reduce_scatter_tensor({contiguous}, "{reduction}", 2, "{group}"))",
          {group, max}),
      row("all_to_all_single", R"(c10d.all_to_all_single({contiguous}, {halves}, {halves}, "{group}"))", {group}),
      row("all_reduce_coalesced", R"(c10d.all_reduce_coalesced([{list0}], "{reduction}", "{group}"))", {group, max}),
      row("all_gather_into_tensor_coalesced", R"(c10d.all_gather_into_tensor_coalesced([{contiguous}], 2, "{group}"))",
          {group}),
      row("reduce_scatter_tensor_coalesced",
          R"(c10d.reduce_scatter_tensor_coalesced([{contiguous}], "{reduction}", 2, "{group}"))", {group, max}),
      {"wait_tensor", "c10d.wait_tensor({awaited})", kWait, "t", {p.part}},
      // `batch` is a further input of zeros, which is larger on the second rank. So the ranks' peaks differ.
      {"add_uneven_batch", "{0} + (batch @ batch.t()).sum()", kUnevenBatch, "t", {}, same_floats_of_32_bits},
  };
}

// The interpreter gives these their meaning, where they have neither a computation nor a view.
std::vector<Op> special(const Parameters& p) {
  const Parameter high = {"high", Role::kCount, Int{100}};
  return {
      {"randint", "torch.randint({high}, {shape}, dtype={dtype})", kDraw, "", {p.sizes, high, p.dtype}},
      {"nonzero", "{0}.nonzero()", kSizeFromData, "t", {}, nonzero},
      {"masked_select", "{0}[{1}]", kSizeFromData, "tM", {}, masked_select},
      {"head", "{0}[: {1}.item()]", kSizeFromData, "tn"},
      {"tail", "{0}[{1}.item() :]", kSizeFromData, "tn"},
      {"cond", "", kCond, "t", {}, nullptr, kNoGradient},
      {"else", "", kCond, "t"},
      {"end_cond", "", kCond, "t"},
      {"while", "", kWhile, "t", {{"trips", Role::kCount, Int{1}}}, nullptr, kNoGradient},
      {"do", "", kWhile, ""},
      {"end_while", "", kWhile, "t"},
      of_lists(1, {"call", "", kOpaque, "t", {p.sizes, p.dtype}, nullptr, kNoGradient}),
  };
}

}  // namespace

double Call::scalar(std::size_t i) const {
  const double* real = std::get_if<double>(&literals[i]);
  return real != nullptr ? *real : static_cast<double>(integer(i));
}

std::size_t Op::list_length(std::size_t operand_count) const { return lists == 0 ? 1 : operand_count / lists; }

bool Op::takes(std::size_t operand_count) const {
  if (lists == 0 || kind == kOpaque) return kind == kOpaque || operand_count == operands.size();
  return operand_count > 0 && operand_count % lists == 0 && list_length(operand_count) <= kLongestList;
}

std::size_t Op::written(std::size_t operand_count) const { return writes * list_length(operand_count); }

std::span<const Op> ops() {
  static const std::vector<Op> kOps = [] {
    std::vector<Op> all;
    for (const auto rows : {views, arithmetic, movement, writes, collectives, special}) all.append_range(rows({}));
    return all;
  }();
  return kOps;
}

const Op* find_op(std::string_view name) {
  const auto found = std::ranges::find(ops(), name, &Op::name);
  return found == ops().end() ? nullptr : &*found;
}

Tensor infer(rules::Rule* rule, std::span<const Tensor> operands, std::span<const Literal> literals) {
  std::vector<Value> values;
  std::vector<const Value*> reads;
  values.reserve(operands.size());
  reads.reserve(operands.size());
  for (const Tensor& operand : operands) reads.push_back(&values.emplace_back(Value{{operand}}));
  const Inferred inferred = rule({reads, literals});
  require(inferred.problem == nullptr, inferred.problem);
  const Tensor& result = inferred.value.tensors.front();
  fresh(result.shape, result.dtype);
  const auto is_near = [](std::int64_t stride) { return stride <= kMaxElements; };
  require(std::ranges::all_of(result.strides, is_near), "a stride passes 2^30");
  return result;
}

Tensor compute::typed(rules::Rule* rule, const Call& call) {
  std::vector<Tensor> types;
  types.reserve(call.operands.size());
  for (const Array& operand : call.operands) types.push_back(operand.type);
  return infer(rule, types, call.literals);
}

std::size_t compute::dim_of(const Call& call, std::size_t literal) {
  const auto dim = rules::wrapped(call.integer(literal), call[0].type.rank());
  if (!dim) throw Undefined(rules::kNoSuchDim);
  return *dim;
}

}  // namespace peakfuzz::compile
