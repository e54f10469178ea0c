// The expected figures are PyTorch's. The end-to-end tests compare generated graphs with it.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "src/base/text.h"
#include "src/suites/metadata/graph/edits_file.h"
#include "src/suites/metadata/passes/queries.h"
#include "src/suites/metadata/passes/updater.h"

namespace peakfuzz::metadata {
namespace {

using Int = std::int64_t;

class Sketch {
 public:
  NodeId input(const Dims& shape, Dtype dtype = Dtype::kFloat32) {
    return add(input_call({shape, contiguous_strides(shape), 0, dtype}));
  }
  NodeId strided(const Tensor& tensor) { return add(input_call(tensor)); }
  NodeId call(std::string_view op, std::vector<NodeId> reads, std::vector<Literal> literals = {}) {
    return add(make_call(op, std::move(reads), std::move(literals)));
  }
  Values values() const {
    Values all;
    const auto refusal = propagate(applier.graph(), all);
    EXPECT_FALSE(refusal) << refusal->why;
    return all;
  }
  Tensor operator[](NodeId node) const { return values()[node].tensors.at(0); }

  EditApplier applier;

 private:
  NodeId add(const Call& call) {
    const auto id = static_cast<NodeId>(applier.graph().id_count());
    EXPECT_EQ(applier.add({id, call}), nullptr);
    return id;
  }
};

TEST(Rules, PromoteByCategoryBeforeWidth) {
  Sketch g;
  const NodeId flags = g.input({2}, Dtype::kBool);
  const NodeId bytes = g.input({2}, Dtype::kUint8);
  const NodeId half = g.input({2}, Dtype::kFloat16);
  EXPECT_EQ(g[g.call("mul_scalar", {flags}, {true})].dtype, Dtype::kBool);
  EXPECT_EQ(g[g.call("mul_scalar", {flags}, {Int{1}})].dtype, Dtype::kInt64);
  EXPECT_EQ(g[g.call("mul_scalar", {flags}, {1.0})].dtype, Dtype::kFloat32);
  EXPECT_EQ(g[g.call("mul_scalar", {bytes}, {Int{2}})].dtype, Dtype::kUint8);
  EXPECT_EQ(g[g.call("add", {half, g.input({}, Dtype::kFloat64)})].dtype, Dtype::kFloat16);
  EXPECT_EQ(g[g.call("add", {bytes, g.input({}, Dtype::kFloat64)})].dtype, Dtype::kFloat64);
  EXPECT_EQ(g[g.call("add", {half, g.input({2}, Dtype::kBfloat16)})].dtype, Dtype::kFloat32);
}

TEST(Rules, FollowTheLayoutOfTheOperands) {
  Sketch g;
  const NodeId x = g.input({2, 3});
  const NodeId turned = g.call("transpose", {x});
  EXPECT_EQ(g[g.call("neg", {turned})].strides, (Dims{1, 3}));
  EXPECT_EQ(g[g.call("add", {g.input({3, 2}), turned})].strides, (Dims{2, 1}));
  EXPECT_EQ(g[g.call("reshape", {x})].storage, g[x].storage);
  EXPECT_NE(g[g.call("reshape", {turned})].storage, g[x].storage);
  const Tensor part = g[g.call("slice", {x}, {Int{-1}, Int{-2}, Int{9}, Int{2}})];
  EXPECT_EQ(part, (Tensor{{2, 1}, {3, 2}, 1, Dtype::kFloat32, Device::kCpu, g[x].storage}));
}

TEST(Rules, AreNotMisledByStridesOfZero) {
  Sketch g;
  EXPECT_EQ(g[g.call("reshape", {g.strided({{3, 1, 6}, {12, 0, 2}})})].strides, Dims{2});
  // Unlike arithmetic, it does not first widen its operand, which would make that dense.
  const NodeId half = g.strided({{4, 2, 2}, {2, 0, 10}, 0, Dtype::kFloat16});
  EXPECT_EQ(g[g.call("where", {g.input({2, 2}, Dtype::kBool), half, g.input({})})].strides, (Dims{1, 4, 8}));
}

TEST(Updater, StopsWhereNothingChanged) {
  Sketch g;
  const NodeId scaled = g.call("mul_scalar", {g.input({2}, Dtype::kInt64)}, {Int{2}});
  const NodeId viewed = g.call("alias", {scaled});
  const NodeId cast = g.call("cast", {viewed}, {Dtype::kFloat16});
  g.call("neg", {cast});
  ChangeDetector detector;
  Updater updater(g.applier.graph(), g.values(), detector);
  const auto after = [&](const Edit& edit) {
    EXPECT_EQ(g.applier.apply(edit), nullptr);
    std::vector<NodeId> recomputed = updater.update();
    EXPECT_EQ(updater.values(), g.values());
    return recomputed;
  };
  EXPECT_EQ(after({.kind = EditKind::kLiteral, .node = scaled, .value = Int{3}}), std::vector{scaled});
  EXPECT_EQ(after({.kind = EditKind::kLiteral, .node = scaled, .value = 3.0}), (std::vector{scaled, viewed, cast}));
  EXPECT_EQ(after({.kind = EditKind::kUndo, .index = 1}), (std::vector{scaled, viewed, cast}));
  EXPECT_EQ(after({.kind = EditKind::kErase, .node = viewed}), std::vector{cast});
  EXPECT_TRUE(updater.update().empty());
}

TEST(Queries, SayWhatIsRealized) {
  Sketch g;
  const NodeId x = g.input({2, 2});
  const NodeId fused = g.call("neg", {x});
  const NodeId multiplied = g.call("sin", {fused});
  const NodeId product = g.call("mm", {multiplied, x});
  const NodeId best = g.call("getitem", {g.call("topk", {x})});
  const NodeId returned = g.call("neg", {product});
  g.applier.set_outputs({returned});
  const auto realized = [&](NodeId node) { return is_realized(g.applier.graph(), node, Lowering::standard()); };
  for (const NodeId node : {x, multiplied, best, returned}) EXPECT_TRUE(realized(node));
  for (const NodeId node : {fused, product}) EXPECT_FALSE(realized(node));
}

TEST(Queries, MatchOnlyTheSoleUserOfThatVeryModule) {
  Sketch g;
  const NodeId module = g.call("module_relu6", {g.input({2})});
  const NodeId user = g.call("sin", {module});
  const auto fits = [&](const char* type, const char* function) {
    return matches(g.applier.graph(), user, {find_operation(type), find_operation(function)});
  };
  EXPECT_TRUE(fits("module_relu6", "sin"));
  EXPECT_FALSE(fits("module_hardtanh", "sin"));
  EXPECT_FALSE(fits("module_relu6", "neg"));
  g.call("neg", {module});
  EXPECT_FALSE(fits("module_relu6", "sin"));
}

TEST(Queries, CountFlops) {
  Sketch g;
  const auto flops = [&](NodeId node) { return count_flops(g.applier.graph(), node, g.values()); };
  const NodeId image = g.input({1, 2, 5, 5});
  const NodeId weight = g.input({2, 2, 3, 3});
  EXPECT_EQ(flops(g.call("bmm", {g.input({7, 2, 3}), g.input({7, 3, 5})})), 2 * 7 * 2 * 3 * 5);
  EXPECT_EQ(flops(g.call("convolution", {image, weight})), 2 * 9 * 36);
  EXPECT_EQ(flops(g.call("convolution", {image, weight}, {Dims{1, 1}, Dims{0, 0}, Dims{1, 1}, true})), 2 * 25 * 36);
  EXPECT_EQ(flops(g.call("neg", {image})), 0);
}

TEST(EditsFile, KeepsTheTypeOfEachNumber) {
  std::vector<State> states;
  for (const auto& [spelling, literal] : std::vector<std::pair<std::string, Literal>>{
           {"1", Int{1}}, {"1.0", 1.0}, {R"({"float": 1})", 1.0}, {"true", true}, {"0.5", 0.5}}) {
    const std::string file =
        text(R"({{"format": "peakfuzz.edits", "version": 1, "inputs": [{{"name": "x", "shape": []}}],
                                      "nodes": [{{"name": "a", "op": "add_scalar", "reads": ["x"], "other": {}}}]}})",
             spelling);
    const EditSequence again = parse_edits(edits_text(parse_edits(file, "", states)), "", states);
    EXPECT_EQ(again.nodes.back().call.literals.front(), literal) << spelling;
  }
}

}  // namespace
}  // namespace peakfuzz::metadata
