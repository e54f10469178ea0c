#include "src/suites/schedule/generate/mutator.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "src/suites/schedule/generate/editor.h"
#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/graph/node_removal.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/oracle/oracle.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kSpareEdges = 8;

void insert(Draft& draft, std::size_t step, Draft::Node node) {
  draft.nodes.insert(draft.nodes.begin() + static_cast<std::ptrdiff_t>(step), std::move(node));
}

void offer_to_later_node(Editor& editor, std::size_t step, BufferId buffer) {
  const std::size_t count = editor.draft.nodes.size();
  if (step + 1 < count && editor.random.percent(60)) {
    editor.draft.nodes[editor.random.between(step + 1, count - 1)].reads.push_back(buffer);
  }
}

void add_node(Editor& editor) {
  Random& random = editor.random;
  const std::size_t step = random.between(0, editor.draft.nodes.size());
  Draft::Node node = {
      {.kind = random.one_of({Kind::kCompute, Kind::kCompute, Kind::kGemm, Kind::kCollective, Kind::kWait})}};
  for (auto reads = random.between(0, 3); reads > 0; --reads) node.reads.push_back(editor.buffer_before(step));
  const BufferId output = editor.draft.add_buffer(editor.size());
  node.outputs = {output};
  insert(editor.draft, step, std::move(node));
  offer_to_later_node(editor, step, output);
}

void add_collective_with_wait(Editor& editor) {
  Draft& draft = editor.draft;
  const std::size_t step = editor.random.between(0, draft.nodes.size());
  const BufferId source = editor.buffer_before(step);
  const BufferId result = draft.add_buffer(editor.size());
  const BufferId awaited = draft.add_buffer(0);
  draft.buffers[awaited].mutates = result;
  Draft::Node collective = {
      {.kind = Kind::kCollective, .runtime_ns = random_runtime(editor.random)}, {source}, {}, {result}};
  for (std::size_t earlier = 0; earlier < step; ++earlier) {
    if (is_collective(draft.nodes[earlier].kind)) collective.after = draft.nodes[earlier].outputs;
  }
  insert(draft, step, std::move(collective));
  const std::size_t wait_step = editor.random.skewed(step + 1, draft.nodes.size());
  insert(draft, wait_step, {{.kind = Kind::kWait}, {result, source}, {}, {awaited}});
  offer_to_later_node(editor, wait_step, awaited);
}

void insert_copy(Draft& draft, std::size_t original, std::size_t step) {
  Draft::Node copy = draft.nodes[original];
  for (BufferId& output : copy.outputs) output = draft.buffers.add(draft.buffers[output]);
  insert(draft, step, std::move(copy));
}

void clone_node(Editor& editor) {
  const std::size_t step = editor.any_step();
  insert_copy(editor.draft, step, editor.random.skewed(step + 1, editor.draft.nodes.size()));
}

// Adds a buffer with the same producer and readers as another, to reach faults that need two buffers in one role.
void clone_buffer(Editor& editor) {
  Draft& draft = editor.draft;
  const BufferId original = editor.buffer_before(draft.nodes.size());
  const BufferId twin = draft.buffers.add(draft.buffers[original]);
  const auto accompany = [&](std::vector<BufferId>& list) {
    if (std::ranges::contains(list, original)) list.push_back(twin);
  };
  accompany(draft.inputs);
  for (Draft::Node& node : draft.nodes) {
    accompany(node.reads);
    accompany(node.outputs);
  }
}

// A node that follows another at once, and reads it.
void add_consumer(Editor& editor) {
  const std::size_t step = editor.any_step();
  Draft::Node consumer = {{}, editor.draft.nodes[step].outputs, {}, {editor.draft.add_buffer(editor.size())}};
  insert(editor.draft, step + 1, std::move(consumer));
}

// Draws all sizes again, because the sizes of 0 and 1 in a minimized case hide most wrong figures.
void redraw_sizes(Editor& editor) {
  const Sizes sizes(editor.random);
  for (Draft::Buffer& buffer : editor.draft.buffers) buffer.size = sizes.draw(editor.random);
}

// Neighbours that read one buffer compete for being its last user.
void share_input(Editor& editor) {
  const Bytes size = editor.size();
  const BufferId input = editor.draft.add_input(size, true);
  const std::size_t first = editor.any_step();
  const std::size_t end = std::min<std::size_t>(first + editor.random.between(1, 4), editor.draft.nodes.size());
  for (std::size_t step = first; step < end; ++step) editor.draft.nodes[step].reads.push_back(input);
}

void share_reads(Editor& editor) {
  const std::size_t step = editor.any_step();
  const std::size_t later = editor.random.skewed(step, editor.draft.nodes.size() - 1);
  for (const BufferId read : std::vector(editor.draft.nodes[step].reads))
    editor.draft.nodes[later].reads.push_back(read);
}

// Repeats a node, so that a pass makes the same kind of move several times in a row.
void repeat_node(Editor& editor) {
  const std::size_t step = editor.any_step();
  for (auto copies = editor.random.between(2, 4); copies > 0; --copies) insert_copy(editor.draft, step, step + 1);
}

// A node overwrites what a node shortly before it reads, with the edge that keeps the two in order.
void overwrite_read(Editor& editor) {
  Draft& draft = editor.draft;
  const std::size_t step = editor.any_step();
  const std::size_t later = editor.random.skewed(step, std::min(step + 2, draft.nodes.size() - 1)) + 1;
  const Draft::Node& reader = draft.nodes[step];
  if (later == draft.nodes.size() || reader.reads.empty() || reader.outputs.empty()) return;
  const BufferId written = draft.add_buffer(0);
  draft.buffers[written].mutates = editor.random.pick(reader.reads);
  draft.nodes[later].after.push_back(reader.outputs.front());
  draft.nodes[later].outputs.push_back(written);
}

void drop_node(Editor& editor) {
  const std::size_t step = editor.any_step();
  if (editor.draft.nodes.size() > 1) drop_nodes(editor.draft, step, step + 1);
}

void change_effect(Editor& editor) {
  const auto effect = static_cast<Effect>(editor.random.below(kEffectNames.size()));
  editor.any_node().effect = effect;
}

void change_collective(Editor& editor) {
  const auto op = static_cast<CollectiveOp>(editor.random.below(kCollectiveOpNames.size()));
  editor.any_node().collective = op;
}

// A read becomes a weak one, a partial one or a plain one.
void change_read(Editor& editor) {
  Draft::Node& node = editor.any_node();
  if (node.reads.empty()) return;
  const BufferId read = editor.random.pick(node.reads);
  if (std::erase_if(node.read_details, [&](const ReadDetail& detail) { return detail.buffer == read; }) != 0) return;
  const Bytes whole = editor.draft.buffers[read].size;
  const bool weak = whole < 2 || editor.random.percent(50);
  node.read_details.push_back({read, weak, weak ? 0 : random_part(whole, editor.random)});
}

using Mutation = void (*)(Editor&);

Mutation pick_mutation(Random& random) {
  struct Weighted {
    Mutation mutation;
    std::uint64_t percent;
  };
  constexpr std::array<Weighted, 14> kMutations = {{{add_node, 6},
                                                    {add_collective_with_wait, 3},
                                                    {clone_node, 6},
                                                    {repeat_node, 5},
                                                    {clone_buffer, 7},
                                                    {add_consumer, 5},
                                                    {drop_node, 7},
                                                    {share_input, 10},
                                                    {share_reads, 8},
                                                    {overwrite_read, 4},
                                                    {redraw_sizes, 5},
                                                    {change_effect, 2},
                                                    {change_collective, 1},
                                                    {change_read, 1}}};
  std::uint64_t roll = random.below(100);
  for (const Weighted& one : kMutations) {
    if (roll < one.percent) return one.mutation;
    roll -= one.percent;
  }
  return [](Editor& editor) { edit_in_place(editor.draft, editor.random); };
}

// Makes one buffer about as large as the room between some step's memory and a budget, so that holding it there too
// lands just under, on or just over the limit.
void nudge_to_budget(Editor& editor, const Graph& graph, Settings& settings) {
  if (graph.node_count() == 0) return;
  Random& random = editor.random;
  if (random.percent(30)) leave_no_slack(settings);
  oracle::Memory memory(graph);
  const Timeline& timeline = memory.timeline(starting_order(graph));
  const double share = random.one_of({0.0, settings[Setting::kRaiseBudget], settings[Setting::kSinkBudget]});
  const Bytes limit = std::min(oracle::allowance(oracle::highest(timeline), share), kMaxTotalBytes / 2);
  const Step step = random.pick(timeline);
  const Bytes room = limit - std::max<Bytes>(random.percent(50) ? step.after_alloc : step.after_free, 0);
  const Bytes size = std::max<Bytes>(room + random.one_of({-1, 0, 1}), 0);
  editor.any_buffer().size = size;
}

// Leaves the edges alone. Whether a wrong figure does harm depends on the sizes, and changing edges often makes the
// figure right again.
void change_figures_only(Editor& editor, Settings& settings) {
  if (editor.random.percent(50)) redraw_sizes(editor);
  if (editor.random.percent(50)) leave_no_slack(settings);
  for (auto edits = editor.random.between(1, 3); edits > 0; --edits) change_size(editor);
}

void change_setting(const Graph& graph, Settings& settings, Random& random) {
  const auto setting = static_cast<Setting>(random.below(kSettingCount));
  const double value = random_value(setting, graph, random);
  if ((settings.has(setting) && random.percent(60)) || value == info(setting).default_value)
    return settings.unset(setting);
  settings.set(setting, value);
}

Graph finish(Editor& editor, std::size_t most_nodes) {
  Draft& draft = editor.draft;
  if (draft.nodes.size() > most_nodes) {
    const std::size_t first = editor.random.between(0, draft.nodes.size() - most_nodes);
    drop_nodes(draft, first + most_nodes, draft.nodes.size());
    drop_nodes(draft, 0, first);
  }
  // Inputs that nothing names would pile up over the generations.
  IdVector<BufferId, bool> named(draft.buffers.size());
  for (const Draft::Node& node : draft.nodes) {
    for (const BufferId buffer : node.reads) named[buffer] = true;
    for (const BufferId buffer : node.after) named[buffer] = true;
  }
  std::erase_if(draft.inputs, [&](BufferId input) { return !named[input]; });
  // Without this limit, repeated cloning would double a node's buffers without end.
  for (Draft::Node& node : draft.nodes) {
    for (auto* list : {&node.reads, &node.outputs}) list->resize(std::min(list->size(), most_nodes + kSpareEdges));
  }
  // A buffer that has shrunk to the size of a partial read is read whole.
  for (Draft::Node& node : draft.nodes) {
    std::erase_if(node.read_details, [&](const ReadDetail& read) {
      if (read.weak) return false;
      const BufferId target = draft.buffers[read.buffer].mutates;
      return read.size >= draft.buffers[target == kNoBuffer ? read.buffer : target].size;
    });
  }
  draft.forget_names();
  return draft.build();
}

}  // namespace

GraphFile mutate_graph(const Graph& graph, Settings settings, std::size_t most_nodes, Random& random) {
  Draft draft(graph);
  Editor editor = {draft, random};
  if (!draft.nodes.empty() && random.percent(20)) {
    change_figures_only(editor, settings);
    return {finish(editor, most_nodes), settings};
  }
  for (auto edits = random.skewed(1, 8); edits > 0; --edits) {
    if (draft.nodes.empty()) {
      add_node(editor);
    } else if (random.percent(5)) {
      nudge_to_budget(editor, graph, settings);
    } else if (random.percent(5)) {
      change_setting(graph, settings, random);
    } else {
      pick_mutation(random)(editor);
    }
  }
  return {finish(editor, most_nodes), settings};
}

Graph splice_graphs(const Graph& graph, const Graph& donor, std::size_t most_nodes, Random& random) {
  Draft draft(graph);
  Editor editor = {draft, random};
  if (donor.node_count() == 0) add_node(editor);
  const std::size_t length =
      std::min<std::size_t>(random.between(1, std::max<std::size_t>(most_nodes / 2, 1)), donor.node_count());
  const std::size_t first = random.between(0, donor.node_count() - length);
  std::size_t step = random.between(0, draft.nodes.size());

  // A buffer from outside the run is replaced by one of the graph's own, or arrives as an input.
  IdVector<BufferId, BufferId> ours(donor.buffer_count(), kNoBuffer);
  const auto adopt = [&](BufferId theirs) {
    if (theirs != kNoBuffer && ours[theirs] == kNoBuffer) {
      ours[theirs] = random.percent(50)
                         ? editor.buffer_before(step)
                         : draft.add_input(donor[theirs].size, donor[theirs].freeable || !donor[theirs].is_input());
    }
    return theirs == kNoBuffer ? kNoBuffer : ours[theirs];
  };
  for (const NodeId id : IdRange<NodeId>(first, first + length)) {
    Draft::Node node = {donor[id]};
    if (!donor.labels().origins.empty()) node.origin = donor.labels().origins[id];
    for (const BufferId read : donor.reads(id)) node.reads.push_back(adopt(read));
    for (const BufferId after : donor.after(id)) {
      if (ours[after] != kNoBuffer) node.after.push_back(ours[after]);
    }
    for (const BufferId output : donor.outputs(id)) {
      Draft::Buffer buffer = {donor[output]};
      buffer.mutates = adopt(buffer.mutates);
      buffer.member_of = adopt(buffer.member_of);
      node.outputs.push_back(ours[output] = draft.buffers.add(std::move(buffer)));
    }
    insert(draft, step++, std::move(node));
  }
  if (length > 0 && !draft.nodes[step - 1].outputs.empty())
    offer_to_later_node(editor, step - 1, draft.nodes[step - 1].outputs.back());
  return finish(editor, most_nodes);
}

}  // namespace peakfuzz::schedule
