#include "src/suites/metadata/generate.h"

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/metadata/proposals.h"
#include "src/suites/metadata/reductions.h"

namespace peakfuzz::metadata {
namespace {

// PyTorch takes some ten times as long over symbols, so those families are drawn less often.
constexpr std::array<EditsFamily, 11> kFamilies = {{
    {"mixed", "Any operations on known sizes, and any edits.", {36}},
    {"literals", "Edits of dimensions, indices, flags and numbers.", {12, {}, Change::kLiteral}},
    {"dtypes",
     "Casts and type promotion, and edits that change only a dtype or a device.",
     {7, Group::kScalar, Change::kDtype}},
    {"strides", "Reshapes, and edits that change only strides.", {7, Group::kReshape, Change::kStride}},
    {"aliases", "Views, and edits that change only which tensors share storage.", {7, Group::kView, Change::kAlias}},
    {"undo", "Edits that take earlier ones back.", {7, {}, Change::kUndo}},
    {"products", "Matrix products and convolutions.", {7, Group::kProduct}},
    {"several-results", "Operations whose results are read through getitem.", {7, Group::kSeveralResults}},
    {"modules", "Calls of modules and methods, for the pattern query.", {3, Group::kModule}},
    {"symbolic", "Inputs whose sizes are symbols in PyTorch.", {4, {}, {}, true}},
    {"data-dependent", "Sizes that depend on the data.", {3, Group::kDataDependent}},
}};

// Each case switches some operations and edits off, so that the others meet more often.
Mix random_mix(const EditsFamily& family, Random& random) {
  Mix mix = {.symbolic = family.recipe.symbolic, .fixed_outputs = random.percent(80)};
  const std::uint64_t groups = random.percent(25) ? ~std::uint64_t{0} : random.next();
  std::vector<const Operation*> favoured;
  for (const Operation& op : operations()) {
    if (op.group == family.recipe.group) favoured.push_back(&op);
    if (op.group < Group::kDataDependent && ((groups >> index_of(op.group) & 1) != 0 || op.name == "neg"))
      mix.operations.push_back(&op);
  }
  for (std::size_t i = favoured.empty() ? 0 : mix.operations.size(); i > 0; --i)
    mix.operations.push_back(random.pick(favoured));
  const std::uint64_t changes = random.next() | std::uint64_t{1} << random.below(index_of(Change::kUndo));
  for (const Change change : IdRange<Change>(0, kChangeCount)) {
    if ((changes >> index_of(change) & 1) != 0) mix.changes.push_back(change);
  }
  if (family.recipe.change) mix.changes.resize(2 * mix.changes.size(), *family.recipe.change);
  return mix;
}

std::size_t room_left(const SequenceBuilder& builder, std::size_t most) {
  return most - std::min(most, builder.operation_count());
}

// The graph changes first, and then it gets those of its edits that still apply.
EditSequence with_other_start(const EditSequence& parent, const Mix& mix, std::size_t room, Random& random) {
  SequenceBuilder builder(random, mix, parent);
  if (room > 0 && random.percent(50)) {
    const std::size_t most = builder.operation_count() + room;
    builder.grow(room);
    builder.close(room_left(builder, most));
  } else {
    builder.add_edit(room, true);
    builder.make_edits_permanent();
  }
  builder.replay(parent.edits);
  return std::move(builder.sequence());
}

void change_input(EditSequence& sequence, Random& random) {
  const auto inputs = static_cast<std::size_t>(std::ranges::count_if(sequence.nodes, &Call::is_input, &Node::call));
  if (inputs == 0) return;
  Call& input = sequence.nodes[random.below(inputs)].call;
  const Call other = input_call(random_tensor(random, std::get<Dims>(input.literals[0]).size()), random.percent(30));
  const std::size_t parameter = random.below(input.literals.size());
  input.literals[parameter] = other.literals[parameter];
}

CasePtr mutated(const EditsCase& parent, std::size_t most, Random& random) {
  const Mix mix = random_mix(parent.has(Group::kDataDependent) ? kFamilies.back() : random_family(random), random);
  const std::size_t room = most - std::min(most, parent.nodes());
  EditSequence sequence = parent.sequence;
  const std::uint64_t choice = random.below(100);
  if (choice < 40) {
    SequenceBuilder builder(random, mix, sequence);
    if (random.percent(50) && !sequence.edits.empty()) sequence.edits.resize(random.below(sequence.edits.size()));
    builder.replay(sequence.edits);
    builder.add_edit(room, random.percent(60));
    return make_case(std::move(builder.sequence()));
  }
  if (choice < 70) return make_case(with_other_start(sequence, mix, room, random));
  if (choice < 85) {
    const std::span<const Reduction> all = reductions();
    const Reduction& reduction = random.pick(all);
    const std::size_t count = reduction.count(parent);
    const std::size_t place = random.below(count);
    return count == 0 ? nullptr : reduction.apply(parent, place, place + 1);
  }
  if (choice < 95) {
    change_input(sequence, random);
  } else if (choice < 98 && !sequence.edits.empty()) {
    Edit& edit = random.pick(sequence.edits);
    edit.starts_round = !edit.starts_round;
  } else {
    sequence.reuses_addresses = !sequence.reuses_addresses;
  }
  return make_case(std::move(sequence));
}

}  // namespace

std::span<const EditsFamily> families() { return kFamilies; }

const EditsFamily& random_family(Random& random) {
  std::uint64_t total = 0;
  for (const EditsFamily& family : kFamilies) total += family.recipe.weight;
  std::uint64_t point = random.below(total);
  const EditsFamily* family = kFamilies.data();
  for (; point >= family->recipe.weight; ++family) point -= family->recipe.weight;
  return *family;
}

CasePtr generate_case(const EditsFamily& family, std::size_t least, std::size_t most, Random& random) {
  const Mix mix = random_mix(family, random);
  const std::size_t first = most - random.between(0, std::min<std::size_t>(most / 2, 6));
  SequenceBuilder builder(random, mix);
  do {
    builder.grow(room_left(builder, first));
  } while (room_left(builder, first) > (mix.fixed_outputs ? builder.unread_count() : 0));
  builder.close(room_left(builder, first));
  for (std::size_t edits = random.skewed(1, 8); edits > 0; --edits)
    builder.add_edit(room_left(builder, most), random.percent(60));

  // Edits may have added fewer nodes than they had room for. A reader of an input can't upset any of them.
  EditSequence& sequence = builder.sequence();
  sequence.reuses_addresses = random.percent(15);
  sequence.renumber();
  auto next = static_cast<std::uint32_t>(sequence.usual_names().size());
  for (std::size_t missing = room_left(builder, least); missing > 0; --missing) {
    sequence.nodes.push_back({NodeId{next++}, make_call("sin", {sequence.nodes.front().id})});
    sequence.outputs.push_back(sequence.nodes.back().id);
  }
  CasePtr made = make_case(std::move(sequence));
  if (made == nullptr) throw HarnessError(text("the family {} gave a case that is not valid", family.name));
  return made;
}

CasePtr mutate_case(const EditsCase& parent, std::size_t most, Random& random) {
  for (int attempt = 0; attempt < 8; ++attempt) {
    if (CasePtr child = mutated(parent, most, random); child != nullptr && child->nodes() > 0) return child;
  }
  return make_case(parent.sequence);
}

CasePtr splice_cases(const EditsCase& parent, const EditsCase& donor, std::size_t most, Random& random) {
  if (parent.nodes() + donor.nodes() > most) return mutate_case(parent, most, random);
  EditSequence joined = parent.sequence;
  EditSequence second = donor.sequence;
  const auto shift = [offset = joined.usual_names().size()](NodeId& node) {
    if (node != kOutputNode) node = static_cast<NodeId>(index_of(node) + offset);
  };
  second.each_node([&](Node& node) { shift(node.id); });
  second.each_reference(shift);
  for (Edit& edit : second.edits) edit.index += edit.kind == EditKind::kUndo ? joined.edits.size() : 0;
  joined.nodes.insert(joined.nodes.end(), second.nodes.begin(), second.nodes.end());
  joined.outputs.insert(joined.outputs.end(), second.outputs.begin(), second.outputs.end());
  joined.edits.insert(joined.edits.end(), second.edits.begin(), second.edits.end());

  // Rewiring ties the two graphs together.
  SequenceBuilder builder(random, {.changes = {Change::kRewire}}, joined);
  for (int i = 0; i < 3; ++i) builder.add_edit(0, true);
  builder.make_edits_permanent();
  builder.replay(joined.edits);
  const CasePtr child = make_case(std::move(builder.sequence()));
  return child != nullptr ? child : mutate_case(parent, most, random);
}

}  // namespace peakfuzz::metadata
