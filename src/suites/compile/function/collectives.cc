#include "src/suites/compile/function/collectives.h"

#include <algorithm>
#include <cmath>

namespace peakfuzz::compile {
namespace {

Array with_rows(const Array& like, std::int64_t rows, std::vector<double> values) {
  Dims shape = like.shape();
  shape[0] = rows;
  return {fresh(shape, like.type.dtype), std::move(values)};
}

Array half(const Array& whole, std::size_t which) {
  require(whole.shape()[0] % 2 == 0, "the first dimension does not divide between two ranks");
  const auto part = std::span(whole.values).subspan(which * whole.values.size() / 2, whole.values.size() / 2);
  return with_rows(whole, whole.shape()[0] / 2, {part.begin(), part.end()});
}

Array joined(const Array& first, const Array& second) {
  Array whole = with_rows(first, 2 * first.shape()[0], first.values);
  whole.values.append_range(second.values);
  return whole;
}

Array reduced(const Node& collective, const PerRank& sent) {
  const bool takes_max = collective.reduces_to_max();
  Array result = {fresh(sent[0].shape(), sent[0].type.dtype), sent[0].values};
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    const double sum = sent[0].values[i] + sent[1].values[i];
    result.values[i] = takes_max && !std::isnan(sum) ? std::max(sent[0].values[i], sent[1].values[i]) : sum;
  }
  return result;
}

}  // namespace

PerRank exchanged(const Node& collective, const PerRank& sent) {
  const std::string_view name = collective.op->name;
  require(sent[0].type.dtype != Dtype::kBool, "it does not take bool");
  if (name.starts_with("all_reduce")) return PerRank(2, reduced(collective, sent));
  require(sent[0].type.rank() > 0, rules::kNoSuchDim);
  if (name.starts_with("all_gather")) return PerRank(2, joined(sent[0], sent[1]));
  if (name.starts_with("all_to_all"))
    return {joined(half(sent[0], 0), half(sent[1], 0)), joined(half(sent[0], 1), half(sent[1], 1))};
  const Array whole = reduced(collective, sent);
  return {half(whole, 0), half(whole, 1)};
}

}  // namespace peakfuzz::compile
