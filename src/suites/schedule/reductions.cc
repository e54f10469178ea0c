#include "src/suites/schedule/reductions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "src/suites/schedule/case.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/node_removal.h"
#include "src/suites/schedule/rank_figures.h"

namespace peakfuzz::schedule {
namespace {

const Graph& graph_of(const Case& whole) { return ScheduleCase::of(whole).graph; }
std::size_t node_count(const Case& whole) { return whole.nodes(); }
std::size_t buffer_count(const Case& whole) { return graph_of(whole).buffer_count(); }
std::size_t edge_count(const Case& whole) { return graph_of(whole).edge_count(); }
std::size_t setting_count(const Case& whole) { return ScheduleCase::of(whole).settings.count(); }
std::size_t rank_count(const Case& whole) {
  return graph_of(whole).rank_count() > 1 ? graph_of(whole).rank_count() : 0;
}
std::size_t figure_count(const Case& whole) {
  return rank_count(whole) > 0 ? buffer_count(whole) + node_count(whole) : 0;
}
std::size_t once(const Case& /*whole*/) { return 1; }

// The adapters below turn an edit of one place into a reduction over a range of places.

template <void (*Edit)(Draft&, std::size_t, std::size_t)>
CasePtr edit_draft(const Case& whole, std::size_t begin, std::size_t end) {
  Draft draft(graph_of(whole));
  Edit(draft, begin, end);
  return make_case(draft.build(), ScheduleCase::of(whole).settings);
}

template <void (*Edit)(Draft::Node&)>
void each_node(Draft& draft, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) Edit(draft.nodes[i]);
}

template <void (*Edit)(Draft::Buffer&)>
void each_buffer(Draft& draft, std::size_t begin, std::size_t end) {
  for (const BufferId id : IdRange<BufferId>(begin, end)) Edit(draft.buffers[id]);
}

template <Bytes (*Shrink)(Bytes)>
void resize_other_ranks(Draft::Buffer& buffer) {
  std::ranges::transform(buffer.other_sizes, buffer.other_sizes.begin(), Shrink);
}

template <Bytes (*Shrink)(Bytes)>
void resize_first_rank(Draft::Buffer& buffer) {
  if (!buffer.other_sizes.empty()) buffer.size = Shrink(buffer.size);
}

template <Bytes (*Shrink)(Bytes)>
void resize(Draft::Buffer& buffer) {
  resize_other_ranks<Shrink>(buffer);
  buffer.size = Shrink(buffer.size);
  if (buffer.size_alloc) buffer.size_alloc = Shrink(*buffer.size_alloc);
  if (buffer.size_free) buffer.size_free = Shrink(*buffer.size_free);
}

template <void (*Edit)(Settings&, Setting)>
CasePtr each_setting(const Case& whole, std::size_t begin, std::size_t end) {
  Settings settings = ScheduleCase::of(whole).settings;
  std::size_t place = 0;
  for (const Setting setting : all_settings()) {
    if (!settings.has(setting)) continue;
    if (place >= begin && place < end) Edit(settings, setting);
    ++place;
  }
  return make_case(graph_of(whole), settings);
}

void drop_edges(Draft& draft, std::size_t begin, std::size_t end) {
  std::size_t place = 0;
  for (Draft::Node& node : draft.nodes) {
    for (auto* edges : {&node.reads, &node.after}) {
      for (BufferId& edge : *edges) {
        if (place >= begin && place < end) edge = kNoBuffer;
        ++place;
      }
    }
  }
}

// A node keeps its last output.
void drop_buffers(Draft& draft, std::size_t begin, std::size_t end) {
  const auto chosen = [&](BufferId id) { return index_of(id) >= begin && index_of(id) < end; };
  std::erase_if(draft.inputs, chosen);
  for (Draft::Node& node : draft.nodes) {
    const BufferId last = node.outputs.empty() ? kNoBuffer : node.outputs.back();
    std::erase_if(node.outputs, chosen);
    if (node.outputs.empty() && last != kNoBuffer) node.outputs.push_back(last);
  }
}

// Removes each buffer, and gives its readers the buffer before it.
void merge_buffers(Draft& draft, std::size_t begin, std::size_t end) {
  IdVector<BufferId, BufferId> replacement;
  for (const BufferId id : draft.buffers.ids()) {
    const bool chosen = begin > 0 && index_of(id) >= begin && index_of(id) < end;
    replacement.push_back(chosen ? static_cast<BufferId>(begin - 1) : id);
  }
  draft.redirect(replacement);
  drop_buffers(draft, begin, end);
}

void give_outputs(Draft& draft, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) {
    if (draft.nodes[i].outputs.empty()) draft.nodes[i].outputs.push_back(draft.add_buffer(0));
  }
}

std::size_t detail_count(const Case& whole) {
  std::size_t count = 0;
  for (const NodeId node : graph_of(whole).nodes()) count += graph_of(whole).read_details(node).size();
  return count;
}

template <void (*Edit)(ReadDetail&)>
void each_detail(Draft& draft, std::size_t begin, std::size_t end) {
  std::size_t place = 0;
  for (Draft::Node& node : draft.nodes) {
    for (ReadDetail& detail : node.read_details) {
      if (place >= begin && place < end) Edit(detail);
      ++place;
    }
  }
}

void plain_read(ReadDetail& detail) { detail.buffer = kNoBuffer; }
void read_one_byte(ReadDetail& detail) { detail.size = std::min<Bytes>(detail.size, 1); }

void rename(Draft& draft, std::size_t /*begin*/, std::size_t /*end*/) { draft.forget_names(); }

void no_repeat(Draft& draft, std::size_t /*begin*/, std::size_t /*end*/) { draft.repeat = Repeat::kNone; }

void no_effect(Draft::Node& node) { node.effect = Effect::kNone; }
void to_compute(Draft::Node& node) { node.kind = Kind::kCompute; }
void to_asynchronous(Draft::Node& node) { node.kind = is_collective(node.kind) ? Kind::kCollective : node.kind; }
void after_to_reads(Draft::Node& node) {
  node.reads.insert(node.reads.end(), node.after.begin(), node.after.end());
  node.after.clear();
}
void unstated_collective(Draft::Node& node) { node.collective = CollectiveOp::kUnstated; }
void default_group(Draft::Node& node) { node.group = 0; }
void no_runtime(Draft::Node& node) {
  node.runtime_ns = 0;
  node.other_runtimes_ns.clear();
}
void unit_runtime(Draft::Node& node) { node.runtime_ns = std::min(node.runtime_ns, 1.0); }
void half_runtime(Draft::Node& node) {
  node.runtime_ns = std::ceil(node.runtime_ns / 2);
  for (double& runtime : node.other_runtimes_ns) runtime = std::ceil(runtime / 2);
}

void not_returned(Draft::Buffer& buffer) { buffer.returned = false; }
void not_freeable(Draft::Buffer& buffer) { buffer.freeable = false; }
void not_mutating(Draft::Buffer& buffer) { buffer.mutates = kNoBuffer; }
void not_tuple(Draft::Buffer& buffer) { buffer.tuple = false; }
void not_member(Draft::Buffer& buffer) { buffer.member_of = kNoBuffer; }
void not_stated(Draft::Buffer& buffer) {
  buffer.size = buffer.size_alloc.value_or(buffer.size);
  buffer.size_alloc = buffer.size_free = std::nullopt;
}

Bytes one(Bytes /*size*/) { return 1; }
Bytes zero_unless_one(Bytes size) { return size == 1 ? 1 : 0; }
Bytes much_smaller(Bytes size) { return size > 1 ? (size + 63) / 64 : size; }
Bytes half(Bytes size) { return size - size / 2; }
Bytes a_little_smaller(Bytes size) { return size > 1 ? size - std::max<Bytes>(size / 8, 1) : size; }

void unset(Settings& settings, Setting setting) { settings.unset(setting); }
void lower(Settings& settings, Setting setting) {
  const double value = settings[setting];
  if (info(setting).type != SettingType::kFlag && value > 0) settings.set(setting, std::floor(value / 2));
}

template <void (*Edit)(Draft::Node&)>
constexpr Reduction on_nodes(std::string_view name) {
  return {name, node_count, edit_draft<each_node<Edit>>};
}

template <void (*Edit)(Draft::Buffer&)>
constexpr Reduction on_buffers(std::string_view name) {
  return {name, buffer_count, edit_draft<each_buffer<Edit>>};
}

constexpr std::array kReductions = {
    Reduction{"drop ranks", rank_count, edit_draft<drop_ranks>},
    Reduction{"drop nodes", node_count, edit_draft<drop_nodes>},
    Reduction{"splice out nodes", node_count, edit_draft<splice_out_nodes>},
    Reduction{"default settings", setting_count, each_setting<unset>},
    Reduction{"bypass nodes", node_count, edit_draft<bypass_nodes>},
    Reduction{"nodes to inputs", node_count, edit_draft<nodes_to_inputs>},
    Reduction{"drop buffers", buffer_count, edit_draft<drop_buffers>},
    Reduction{"ranks agree", figure_count, edit_draft<agree_on_figures>},
    Reduction{"ranks agree elsewhere", figure_count, edit_draft<differ_only_in_figures>},
    Reduction{"no repeat", once, edit_draft<no_repeat>},
    on_nodes<no_effect>("no effect"),
    on_nodes<unstated_collective>("any collective"),
    Reduction{"plain reads", detail_count, edit_draft<each_detail<plain_read>>},
    Reduction{"read one byte", detail_count, edit_draft<each_detail<read_one_byte>>},
    on_nodes<no_runtime>("no running time"),
    on_buffers<not_returned>("drop graph outputs"),
    on_buffers<not_freeable>("keep inputs"),
    on_buffers<resize<one>>("size 1"),
    Reduction{"drop edges", edge_count, edit_draft<drop_edges>},
    on_nodes<to_compute>("plain compute"),
    on_nodes<to_asynchronous>("plain collective"),
    on_nodes<default_group>("default group"),
    on_nodes<after_to_reads>("after edges to reads"),
    on_buffers<not_mutating>("no mutation"),
    on_buffers<not_tuple>("no tuple"),
    on_buffers<not_member>("no member"),
    on_buffers<not_stated>("no stated sizes"),
    Reduction{"nodes to freeable inputs", node_count, edit_draft<nodes_to_freeable_inputs>},
    Reduction{"merge nodes", node_count, edit_draft<merge_nodes>},
    Reduction{"merge buffers", buffer_count, edit_draft<merge_buffers>},
    Reduction{"give outputs", node_count, edit_draft<give_outputs>},
    on_buffers<resize<much_smaller>>("much smaller sizes"),
    on_buffers<resize<half>>("half sizes"),
    on_buffers<resize<zero_unless_one>>("size 0"),
    on_buffers<resize<a_little_smaller>>("slightly smaller sizes"),
    on_buffers<resize_first_rank<half>>("half sizes on rank 0"),
    on_buffers<resize_other_ranks<half>>("half sizes on other ranks"),
    on_nodes<unit_runtime>("running time 1"),
    on_nodes<half_runtime>("half running times"),
    Reduction{"lower settings", setting_count, each_setting<lower>},
    Reduction{"canonical names", once, edit_draft<rename>},
};

}  // namespace

std::span<const Reduction> reductions() { return kReductions; }

}  // namespace peakfuzz::schedule
