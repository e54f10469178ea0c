// The edits that keep the number of nodes.
#include <algorithm>
#include <array>

#include "src/suites/schedule/generate/editor.h"
#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/generate/mutator.h"

namespace peakfuzz::schedule {
namespace {

template <std::vector<BufferId> Draft::Node::* Edges>
void add_edge(Editor& editor) {
  const std::size_t step = editor.any_step();
  const BufferId buffer = editor.buffer_before(step);
  (editor.draft.nodes[step].*Edges).push_back(buffer);
}

template <std::vector<BufferId> Draft::Node::* Items>
void drop_one(Editor& editor) {
  std::vector<BufferId>& items = editor.any_node().*Items;
  if (!items.empty()) std::erase(items, BufferId{editor.random.pick(items)});
}

void rewire(Editor& editor) {
  const std::size_t step = editor.any_step();
  const BufferId buffer = editor.buffer_before(step);
  std::vector<BufferId>& reads = editor.draft.nodes[step].reads;
  if (!reads.empty()) editor.random.pick(reads) = buffer;
}

// Moves a node by several steps, for as long as no edge is in the way.
void move_node(Editor& editor) {
  std::vector<Draft::Node>& nodes = editor.draft.nodes;
  const auto needs = [](const Draft::Node& later, const Draft::Node& earlier) {
    return std::ranges::any_of(earlier.outputs, [&](BufferId output) {
      return std::ranges::contains(later.reads, output) || std::ranges::contains(later.after, output);
    });
  };
  const bool up = editor.random.percent(50);
  std::size_t upper = editor.any_step();
  for (auto steps = editor.random.between(1, 8); steps > 0 && upper + 1 < nodes.size(); --steps) {
    if (needs(nodes[upper + 1], nodes[upper])) return;
    std::swap(nodes[upper], nodes[upper + 1]);
    if (up && upper == 0) return;
    upper = up ? upper - 1 : upper + 1;
  }
}

void change_kind(Editor& editor) {
  const Kind kind = editor.random.one_of({Kind::kCompute, Kind::kCompute, Kind::kGemm, Kind::kCollective,
                                          Kind::kCollective, Kind::kSyncCollective, Kind::kWait, Kind::kWait});
  editor.any_node().kind = kind;
}

void change_runtime(Editor& editor) {
  const double runtime = editor.random.percent(20) ? 0 : random_runtime(editor.random);
  editor.any_node().runtime_ns = runtime;
}

void toggle_returned(Editor& editor) {
  Draft::Buffer& buffer = editor.any_buffer();
  buffer.returned = !buffer.returned;
}

void toggle_freeable(Editor& editor) {
  if (editor.draft.inputs.empty()) return;
  Draft::Buffer& input = editor.draft.buffers[editor.random.pick(editor.draft.inputs)];
  input.freeable = !input.freeable;
}

void add_output(Editor& editor) {
  const BufferId output = editor.draft.add_buffer(editor.size());
  editor.any_node().outputs.push_back(output);
}

// An output becomes a mutation, a member of a new or an old tuple, or an ordinary buffer.
void change_role(Editor& editor) {
  const std::size_t step = editor.any_step();
  const BufferId other = editor.buffer_before(step);
  Draft::Node& node = editor.draft.nodes[step];
  if (node.outputs.empty()) return;
  const Bytes size = editor.size();
  Draft::Buffer& output = editor.draft.buffers[editor.random.pick(node.outputs)];
  output = {{.size = size, .returned = output.returned}};
  if (editor.random.percent(30)) return;
  node.reads.push_back(other);
  if (editor.random.percent(60)) {
    output.mutates = other;
  } else {
    output.member_of = other;
    editor.draft.buffers[other].tuple = true;
  }
}

// A buffer never frees more than it allocates, because no real schedule goes below zero.
void state_sizes(Editor& editor) {
  const Bytes size = editor.size();
  Draft::Buffer& buffer = editor.any_buffer();
  buffer.size_alloc = size;
  buffer.size_free = editor.random.percent(50) ? size : size / 2;
}

using Edit = void (*)(Editor&);

// An edit that is listed twice comes twice as often.
constexpr std::array<Edit, 22> kEdits = {add_edge<&Draft::Node::reads>,
                                         add_edge<&Draft::Node::reads>,
                                         add_edge<&Draft::Node::reads>,
                                         add_edge<&Draft::Node::after>,
                                         drop_one<&Draft::Node::reads>,
                                         drop_one<&Draft::Node::after>,
                                         drop_one<&Draft::Node::outputs>,
                                         rewire,
                                         rewire,
                                         move_node,
                                         move_node,
                                         change_kind,
                                         change_kind,
                                         change_kind,
                                         change_runtime,
                                         change_size,
                                         change_size,
                                         toggle_returned,
                                         toggle_freeable,
                                         add_output,
                                         change_role,
                                         state_sizes};

}  // namespace

void edit_in_place(Draft& draft, Random& random) {
  if (draft.nodes.empty()) return;
  Editor editor = {draft, random};
  random.pick(kEdits)(editor);
}

}  // namespace peakfuzz::schedule
