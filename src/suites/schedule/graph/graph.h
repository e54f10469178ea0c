// A graph as a scheduler sees it. docs/formats.md gives the meaning of each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/bytes.h"
#include "src/base/ids.h"
#include "src/base/json.h"

namespace peakfuzz::schedule {

// A node's id is its step in the starting schedule. Buffers are numbered inputs first, then in the order of their
// nodes.
enum class NodeId : std::uint32_t {};
enum class BufferId : std::uint32_t {};
inline constexpr auto kNoNode = static_cast<NodeId>(-1);
inline constexpr auto kNoBuffer = static_cast<BufferId>(-1);

inline constexpr std::size_t kMaxNodes = 5'000'000;

enum class Kind : std::uint8_t { kCompute, kGemm, kCollective, kSyncCollective, kWait };
inline constexpr std::array<std::string_view, 5> kKindNames = {"compute", "gemm", "collective", "sync_collective",
                                                               "wait"};

constexpr bool is_collective(Kind kind) { return kind == Kind::kCollective || kind == Kind::kSyncCollective; }
constexpr bool is_communication(Kind kind) { return is_collective(kind) || kind == Kind::kWait; }

// What a node does that its kind and its buffers don't show. Sends, receives and conditionals keep their order among
// themselves and among the collectives. Random draws keep theirs among themselves.
enum class Effect : std::uint8_t { kNone, kSend, kReceive, kConditional, kRandom };
inline constexpr std::array<std::string_view, 5> kEffectNames = {"none", "send", "receive", "conditional", "random"};

constexpr bool communicates(Effect effect) { return effect != Effect::kNone && effect != Effect::kRandom; }

// Which collective a node of that kind calls. No method of ours depends on it.
enum class CollectiveOp : std::uint8_t { kUnstated, kAllGather, kAllReduce, kReduceScatter, kAllToAll };
inline constexpr std::array<std::string_view, 5> kCollectiveOpNames = {"", "all_gather", "all_reduce", "reduce_scatter",
                                                                       "all_to_all"};

// A graph may stand for many copies of itself, on which a method's cost is measured.
enum class Repeat : std::uint8_t { kNone, kSideBySide, kInSeries };
inline constexpr std::array<std::string_view, 3> kRepeatNames = {"none", "side_by_side", "in_series"};

inline constexpr std::size_t kMaxRanks = 1024;

struct Node {
  Kind kind = Kind::kCompute;
  Effect effect = Effect::kNone;
  CollectiveOp collective = CollectiveOp::kUnstated;
  std::uint32_t group = 0;  // The process group. 0 is the default one.
  double runtime_ns = 0;
};

struct Buffer {
  Bytes size = 0;
  std::optional<Bytes> size_alloc;
  std::optional<Bytes> size_free;
  NodeId producer = kNoNode;  // None for an input.
  BufferId mutates = kNoBuffer;
  BufferId member_of = kNoBuffer;
  bool tuple = false;
  bool freeable = false;  // Inputs only.
  bool returned = false;  // Named in the graph's outputs.

  bool is_input() const { return producer == kNoNode; }
  // An upper bound on this buffer's share of any byte total. It is capped just past kMaxTotalBytes, so it can't
  // overflow.
  Bytes extent() const;
};

// Says that a read is not a plain one of the whole buffer. Either way, it orders its node and keeps all of the buffer
// alive, so neither the oracle nor a native method needs to know.
struct ReadDetail {
  BufferId buffer = kNoBuffer;
  bool weak = false;  // It uses no data, and only guards a value: a WeakDep that is not fake.
  Bytes size = 0;     // The bytes that it covers, if it is not weak.
};

// Names are for files and people. An empty list stands for default names, which generated graphs use.
struct Labels {
  std::string graph;
  IdVector<NodeId, std::string> nodes;
  IdVector<BufferId, std::string> buffers;
  IdVector<NodeId, Json> origins;
  std::vector<Json> groups;  // Of groups 1, 2, ...
};

// The graph's own figures are those of rank 0. A row lists those of ranks 1, 2, ..., and a rank past its end has
// rank 0's. A table is empty if all its rows would be.
struct OtherRanks {
  IdVector<BufferId, std::vector<Bytes>> sizes;
  IdVector<NodeId, std::vector<double>> runtimes_ns;
};

// What a graph is made of, before validation.
struct GraphParts {
  IdVector<NodeId, Node> nodes;
  IdVector<BufferId, Buffer> buffers;
  Rows<NodeId, BufferId> reads;  // Without repeats, as is `after`.
  Rows<NodeId, BufferId> after;
  Labels labels;
  IdVector<NodeId, std::vector<ReadDetail>> read_details;  // It may end early. Each names one of its node's reads.
  OtherRanks other_ranks;
  Repeat repeat = Repeat::kNone;
};

// Immutable, and valid. It has the edges of implied_edges.h.
class Graph {
 public:
  // Throws an InputError that names the node and the field.
  explicit Graph(GraphParts parts);

  std::size_t node_count() const { return parts_.nodes.size(); }
  std::size_t buffer_count() const { return parts_.buffers.size(); }
  std::size_t edge_count() const { return parts_.reads.item_count() + parts_.after.item_count(); }
  IdRange<NodeId> nodes() const { return parts_.nodes.ids(); }
  IdRange<BufferId> buffers() const { return parts_.buffers.ids(); }
  IdRange<BufferId> inputs() const { return {0, first_output_.front()}; }

  const Node& operator[](NodeId node) const { return parts_.nodes[node]; }
  const Buffer& operator[](BufferId buffer) const { return parts_.buffers[buffer]; }
  std::span<const BufferId> reads(NodeId node) const { return parts_.reads[node]; }
  std::span<const BufferId> after(NodeId node) const { return parts_.after[node]; }
  IdRange<BufferId> outputs(NodeId node) const {
    return {first_output_[index_of(node)], first_output_[index_of(node) + 1]};
  }
  // In the order of their buffers.
  std::span<const ReadDetail> read_details(NodeId node) const;
  // Null for a plain read.
  const ReadDetail* detail(NodeId node, BufferId read) const;
  bool is_weak(NodeId node, BufferId read) const;
  // The buffer that first held the storage: itself, unless it mutates.
  BufferId storage(BufferId buffer) const { return storage_[buffer]; }

  const OtherRanks& other_ranks() const { return parts_.other_ranks; }
  std::size_t rank_count() const;
  Repeat repeat() const { return parts_.repeat; }
  bool has_effects() const;

  const Labels& labels() const { return parts_.labels; }
  std::string name(NodeId node) const;
  std::string name(BufferId buffer) const;
  // Where the node came from, on one line that is safe to print. Empty if that is unknown.
  std::string origin(NodeId node) const;

 private:
  GraphParts parts_;
  std::vector<std::uint32_t> first_output_;
  IdVector<BufferId, BufferId> storage_;
};

// Whether Inductor could have generated the node's code. It knows which part of a buffer only such a node reads.
bool may_be_a_generated_kernel(const Graph& graph, NodeId node);

}  // namespace peakfuzz::schedule
