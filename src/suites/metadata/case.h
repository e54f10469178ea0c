#pragma once

#include <string>
#include <utility>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/suites/metadata/graph/edit_sequence.h"

namespace peakfuzz::metadata {

// A valid sequence, and the states that it goes through.
class EditsCase final : public Case {
 public:
  EditsCase(EditSequence valid, std::vector<State> unfolded)
      : sequence(std::move(valid)), states(std::move(unfolded)) {}

  static const EditsCase& of(const Case& any) { return static_cast<const EditsCase&>(any); }

  std::string text() const override;
  std::size_t nodes() const override { return sequence.operation_count(); }
  Complexity complexity() const override;
  std::string why_unrealistic() const override;

  // The names that reports use.
  IdVector<NodeId, std::string> names() const {
    return sequence.names.empty() ? sequence.usual_names() : sequence.names;
  }
  bool has_symbolic_input() const;
  bool has(Group group) const;

  EditSequence sequence;
  std::vector<State> states;
};

// Renumbers the sequence, without the inputs that nothing mentions. Null if it is not valid.
CasePtr make_case(EditSequence sequence);

// What a caller of the graph sees: the metadata of its outputs, and which inputs and other outputs they alias.
std::vector<Tensor> boundary(const TypedGraph& graph, const Values& values);

}  // namespace peakfuzz::metadata
