#include "src/suites/compile/generate.h"

#include <algorithm>

#include "src/suites/compile/choose_settings.h"
#include "src/suites/compile/function/settings.h"

namespace peakfuzz::compile {
namespace {

using enum Kind;

// If the run is about collectives, most cases or all get some.
const Recipe& some_recipe(const Wishes& wishes, Random& random) {
  const bool sets_a_pass = std::ranges::any_of(wishes.settings.members(), [](const Json::MemberView& member) {
    return setting_named(member.key).scope == Scope::kCollectives && member.value != Json(false) &&
           member.value != Json("none");
  });
  const bool favors_them = std::ranges::contains(wishes.favored, kCollective, &Op::kind);
  const bool needs_collectives = sets_a_pass || (favors_them && random.percent(80));
  std::vector<const Recipe*> choices;
  for (const FunctionFamily& family : wishes.families) {
    const Recipe& recipe = family.recipe;
    // What is spelled out is mostly there for PyTorch's own passes.
    const unsigned share = wishes.tests_one_pass && recipe.spell_out != nullptr ? 1 : recipe.share;
    if (!needs_collectives || recipe.fx_passes_percent) choices.insert(choices.end(), share, &recipe);
  }
  return choices.empty() ? wishes.families.front().recipe : *random.pick(choices);
}

Function spelled_out(const Recipe& recipe, const Mix& mix, Random& random) {
  Builder builder(mix, random);
  try {
    recipe.spell_out(builder, random);
  } catch (const Undefined&) {  // NOLINT(bugprone-empty-catch): the step ends early.
  }
  return std::move(builder).finish();
}

Function grown(const Mix& mix, std::size_t size, Random& random) {
  Builder builder(mix, random);
  for (std::size_t tries = 0; builder.size() < size && tries < 2 * size; ++tries) builder.add_any();
  return std::move(builder).finish();
}

Function repeated(const Mix& mix, std::size_t size, Random& random) {
  const Function layer = grown(mix, random.between(2, 3), random);
  Builder builder(mix, random);
  for (std::size_t tries = 0; builder.size() < size && tries < size; ++tries) builder.splice(layer, 70);
  builder.join_results();
  return std::move(builder).finish();
}

// Builds the function again, and lets `insert` add to it at some place. Nodes that no longer fit are dropped.
template <class Insert>
Function rebuilt(const Function& function, Random& random, Insert insert) {
  Builder builder(mix_for(function, random), random);
  builder.start_from(function);
  const std::size_t place = random.below(function.nodes.size() + 1);
  const bool replaces = random.percent(30);
  for (std::size_t i = 0; i <= function.nodes.size(); ++i) {
    if (i == place) insert(builder);
    if (i < function.nodes.size() && (i != place || !replaces)) builder.keep(function.nodes[i]);
  }
  return std::move(builder).finish();
}

Function mutated(const FunctionCase& parent, Random& random) {
  Function function = parent.function;
  if (!function.has_blocks() && random.percent(55))
    return rebuilt(function, random, [](Builder& builder) { builder.add_any(); });
  const std::size_t place = random.below(function.nodes.size());
  Node& node = function.nodes[place];
  switch (random.below(6)) {
    case 0:
      vary_some_setting(function, random);
      vary_options_of_passes(function, random);
      break;
    case 1:
      if (std::erase(function.outputs, node.id) == 0) function.outputs.push_back(node.id);
      break;
    case 2:
      std::swap(node, function.nodes[place == 0 ? 0 : place - 1]);
      break;
    case 3:
      if (!node.reads.empty()) node.reads[random.below(node.reads.size())] = random.below(node.id);
      break;
    default:
      if (node.reads.empty() || node.op->is_marker() || node.op->kind == kOpaque) break;
      for (int tries = 0; tries < 20; ++tries) {
        const Op& other = ops()[random.below(ops().size())];
        if (other.operands == node.op->operands && other.lists == node.op->lists && other.writes == node.op->writes &&
            !other.is_marker() && other.kind != kOpaque)
          node.op = &other;
      }
      node.literals =
          draw_literals(*node.op, parent.meaning.types.at(node.reads[0]), mix_for(function, random), random);
  }
  return function;
}

// Each part becomes a node, so that would only test how long a compile of thousands of nodes takes.
bool unbinds_a_long_dimension(const FunctionCase& made) {
  return std::ranges::any_of(made.function.nodes, [&](const Node& node) {
    return node.is("unbind") && std::ranges::max(made.meaning.types.at(node.reads[0]).shape) > 256;
  });
}

// Null if `tries` candidates give none.
template <class Make>
CasePtr first_worth_compiling(const Wishes& wishes, std::size_t most, int tries, Make make, bool must_suit = true) {
  for (; tries > 0; --tries) {
    Function function = make();
    function.settings = read_settings(Field(function.settings, ""));
    if (must_suit && !suits_its_passes(function)) continue;
    const std::set<Id> idle_waits = function.idle_waits();
    CasePtr made = make_case(std::move(function), idle_waits);
    if (made == nullptr || made->nodes() > most || unbinds_a_long_dimension(FunctionCase::of(*made))) continue;
    if (wishes.tests_one_pass || FunctionCase::of(*made).is_worth_compiling()) return made;
  }
  return nullptr;
}

void draw_settings(const Recipe& recipe, const Wishes& wishes, Function& function, Random& random) {
  if (random.percent(recipe.dynamic_percent)) function.settings.set("dynamic", true);
  // That pass moves each read next to its user, so with it few lazy reads are still open at a write.
  if (random.percent(wishes.tests_one_pass ? 50 : 25)) function.settings.set("reorder_for_locality", false);
  for (int i = 0; i < 2 && random.percent(20); ++i) vary_some_setting(function, random);
  if (wishes.tests_one_pass) {
    // PyTorch's own rewrites would take much of what the user's pass looks for.
    if (random.percent(20)) function.settings.set("joint_graph_constant_folding", false).set("pattern_matcher", false);
    return;
  }
  if (function.groups() == 0) return;
  for (const auto& [name, value] : wishes.settings.members()) function.settings.set(name, value);
  if (wishes.settings.members().empty() || random.percent(30))
    turn_on_passes(function, recipe.fx_passes_percent.value_or(50), random);
  vary_options_of_passes(function, random);
}

CasePtr varied_example(const Wishes& wishes, Random& random) {
  CasePtr made = random.pick(wishes.examples);
  for (std::uint64_t count = random.below(4); count > 0; --count) {
    const CasePtr child =
        first_worth_compiling(wishes, SIZE_MAX, 20, [&] { return mutated(FunctionCase::of(*made), random); });
    if (child != nullptr) made = child;
  }
  return made;
}

}  // namespace

CasePtr generate_case(const Wishes& wishes, Random& random) {
  if (!wishes.examples.empty() && random.percent(85)) return varied_example(wishes, random);
  const Recipe& recipe = some_recipe(wishes, random);
  // A compile has a fixed cost of about five operations, and blame and grouping are sharper on a short program.
  constexpr std::size_t kUsualLeast = 4;
  constexpr std::size_t kUsualSpread = 9;
  const std::size_t most = wishes.most;
  const std::size_t low = std::clamp(kUsualLeast, wishes.least, most);
  const std::size_t size = random.skewed(low, random.percent(95) ? std::min(most, low + kUsualSpread) : most);
  const auto make = [&] {
    Mix mix = plain_mix(random);
    recipe.adjust(mix, random);
    if (!wishes.favored.empty() && random.percent(70)) favor(wishes.favored, mix, random);
    const std::size_t wanted = random.between(std::max(wishes.least, size - 1), size);
    Function function = recipe.spell_out != nullptr ? spelled_out(recipe, mix, random)
                        : recipe.repeats            ? repeated(mix, wanted + 3, random)
                                                    : grown(mix, wanted + (mix.has(kCollective) ? 2 : 0), random);
    draw_settings(recipe, wishes, function, random);
    return function;
  };
  if (CasePtr made = first_worth_compiling(wishes, most, 200, make)) return made;
  // No case of this family fits in --nodes, so this one has more.
  if (CasePtr made = first_worth_compiling(wishes, SIZE_MAX, 200, make)) return made;
  // The user asked for both this family and a pass that does not take it.
  return first_worth_compiling(wishes, SIZE_MAX, INT32_MAX, make, false);
}

CasePtr mutate_case(const FunctionCase& parent, const Wishes& wishes, Random& random) {
  const std::size_t most = std::max(wishes.most, parent.nodes());
  CasePtr child = first_worth_compiling(wishes, most, 50, [&] { return mutated(parent, random); });
  return child != nullptr ? child : generate_case(wishes, random);
}

CasePtr splice_cases(const FunctionCase& parent, const FunctionCase& donor, const Wishes& wishes, Random& random) {
  const auto splice = [&](Builder& builder) { builder.splice(donor.function, 80); };
  CasePtr child = first_worth_compiling(wishes, wishes.most, parent.function.has_blocks() ? 0 : 5,
                                        [&] { return rebuilt(parent.function, random, splice); });
  return child != nullptr ? child : mutate_case(parent, wishes, random);
}

}  // namespace peakfuzz::compile
