// A typed graph and rounds of edits. The metadata is updated after each round.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/suites/metadata/graph/typed_graph.h"

namespace peakfuzz::metadata {

inline constexpr std::size_t kMaxNodes = 10'000;
inline constexpr std::size_t kMaxRounds = 64;
inline constexpr std::size_t kMaxEdits = 1'000;

struct Node {
  NodeId id;
  Call call;
};

enum class EditKind : std::uint8_t {
  kInsert,    // Operand `index` of the node now reads the last of `added`.
  kReplace,   // The last of `added` takes over the node's users, and the node goes.
  kErase,     // The node's first operand takes over its users, and the node goes.
  kRetarget,  // The node calls `op` with the same arguments.
  kRewire,    // Operand `index` of the node now reads `source`.
  kLiteral,   // Parameter `index` of the node is now `value`.
  kUndo,      // Takes back the edit whose number, counted through all rounds, is `index`.
};
inline constexpr std::array<std::string_view, 7> kEditNames = {"insert", "replace", "erase", "retarget",
                                                               "rewire", "literal", "undo"};

struct Edit {
  EditKind kind;
  NodeId node = kOutputNode;
  std::size_t index = 0;
  NodeId source = kOutputNode;
  const Operation* op = nullptr;
  Literal value;
  std::vector<Node> added;  // They go right before the node.
  bool starts_round = false;
};

struct EditSequence {
  std::vector<Node> nodes;  // Inputs too, in order.
  std::vector<NodeId> outputs;
  std::vector<Edit> edits;  // The first starts a round in any case.
  // In PyTorch, an edited node's new arguments get the addresses of its old ones. Otherwise they never do.
  bool reuses_addresses = false;
  IdVector<NodeId, std::string> names;  // Empty for the usual ones.

  // Calls `visit` with each node, those that edits add too.
  template <class Self, class Visit>
  void each_node(this Self& self, Visit visit) {
    for (auto& node : self.nodes) visit(node);
    for (auto& edit : self.edits) {
      for (auto& node : edit.added) visit(node);
    }
  }
  // Calls `visit` with each mention of a node, other than where it is made.
  template <class Visit>
  void each_reference(Visit visit) {
    each_node([&](Node& node) {
      for (NodeId& read : node.call.reads) visit(read);
    });
    for (NodeId& output : outputs) visit(output);
    for (Edit& edit : edits) {
      visit(edit.node);
      visit(edit.source);
    }
  }

  // Takes its nodes and outputs from the graph.
  void set_graph(const TypedGraph& graph);
  // Numbers the nodes from 1, inputs first, and gives up the names. A mention of a node that is not made then leads to
  // none, which no EditApplier accepts.
  void renumber();
  // The usual name of each id: x0 and on for inputs, n0 and on for the others. It must be renumbered.
  IdVector<NodeId, std::string> usual_names() const;
  // All nodes but the inputs.
  std::size_t operation_count() const;
};

// Turns edits into steps, and applies them to a graph.
class EditApplier {
 public:
  // Each returns null, or why it can't be done, in which case nothing has changed. Metadata plays no part here.
  const char* add(const Node& node, NodeId next = kOutputNode);
  const char* set_outputs(const std::vector<NodeId>& outputs);
  const char* apply(const Edit& edit);
  // Takes back the last edit, as if it had never been played.
  void retract();

  const TypedGraph& graph() const { return graph_; }
  const std::vector<Step>& steps(std::size_t edit) const { return steps_[edit]; }

 private:
  const char* lower(const Edit& edit);
  const char* take(Step step);
  const char* hand_over(NodeId node, NodeId replacement);

  TypedGraph graph_;
  std::vector<std::vector<Step>> steps_;
};

// The graph at the start or after a round, with its metadata by full propagation.
struct State {
  TypedGraph graph;
  Values values;
  std::vector<Step> steps;  // Those that led here from the state before.
};

// What is wrong with a sequence: `why`, in the edit with that number or at that node.
struct Flaw {
  const char* why;
  std::optional<std::size_t> edit;
  std::optional<NodeId> node;
};

// Fills `states`, if the sequence is valid: each edit applies, and each state has metadata.
std::optional<Flaw> compute_states(const EditSequence& sequence, std::vector<State>& states);

}  // namespace peakfuzz::metadata
