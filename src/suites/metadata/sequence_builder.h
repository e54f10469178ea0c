// Builds an edit sequence that is valid at each step: first its graph, and then its edits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/base/random.h"
#include "src/suites/metadata/graph/edit_sequence.h"

namespace peakfuzz::metadata {

// What an edit is meant to change. The last three become inserts and literals that change little else.
enum class Change : std::uint8_t {
  kInsert,
  kReplace,
  kErase,
  kRetarget,
  kRewire,
  kLiteral,
  kUndo,
  kDtype,
  kStride,
  kAlias
};
inline constexpr std::size_t kChangeCount = 10;

// What one sequence draws on. An item may repeat, to weigh more.
struct Mix {
  std::vector<const Operation*> operations;
  std::vector<Change> changes;
  bool symbolic = false;       // Most inputs have symbolic sizes.
  bool fixed_outputs = false;  // No edit changes the metadata of an output.
};

class SequenceBuilder {
 public:
  // Carries on from the graph of `start`, which must be valid, without its edits. New ids avoid theirs.
  SequenceBuilder(Random& random, Mix mix, const EditSequence& start = {});

  // Adds up to `room` nodes at the end of the graph. No edit may have been made.
  void grow(std::size_t room);
  // Makes the graph return what nothing reads. With fixed outputs it returns only sums, as many as there is room for.
  void close(std::size_t room);

  // Each returns whether it made one.
  bool add_edit(std::size_t room, bool starts_round);
  bool attempt(Edit edit);
  // Makes those of the edits that are valid here.
  void replay(const std::vector<Edit>& edits);
  // Makes the edits so far part of the graph.
  void make_edits_permanent();

  std::size_t operation_count() const { return operation_count_; }
  std::size_t unread_count() const { return unread_.size(); }
  EditSequence& sequence() { return sequence_; }

 private:
  NodeId new_node(const Call& call, std::vector<Node>& into);
  NodeId new_input(const Tensor& tensor);
  void commit_inputs();
  void append(const Node& node);
  std::optional<NodeId> pick_tensor(NodeId before);
  std::vector<Node> propose(const Operation& op, NodeId first, NodeId before);
  std::vector<Node> relayout(Change change, NodeId operand);
  std::optional<Edit> draft(Change change);
  std::optional<Edit> draft_literal(NodeId node, std::size_t parameter);

  Random& random_;
  Mix mix_;
  EditSequence sequence_;
  EditApplier applier_;
  Values values_;  // Of the graph as it is now, and of proposed nodes.
  Values scratch_;
  std::uint32_t next_id_ = 1;
  std::size_t operation_count_ = 0;
  std::vector<Node> proposed_inputs_;
  std::vector<NodeId> unread_;
};

}  // namespace peakfuzz::metadata
