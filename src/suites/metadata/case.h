#pragma once

#include <string>
#include <utility>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/metadata/script.h"

namespace peakfuzz::metadata {

// A valid script, and the states that it goes through.
class EditsCase final : public Case {
 public:
  EditsCase(Script valid, std::vector<State> unfolded) : script(std::move(valid)), states(std::move(unfolded)) {}

  static const EditsCase& of(const Case& any) { return static_cast<const EditsCase&>(any); }

  std::string text() const override;
  std::size_t nodes() const override { return script.operation_count(); }
  Complexity complexity() const override;
  std::string oddity() const override;

  // For people.
  IdVector<NodeId, std::string> names() const { return script.names.empty() ? script.usual_names() : script.names; }
  bool has_symbolic_input() const;
  bool has(Group group) const;

  Script script;
  std::vector<State> states;
};

// Renumbers the script, without the inputs that nothing mentions. Null if it is not valid.
CasePtr make_case(Script script);

// What a caller of the graph sees: the metadata of its outputs, and which inputs and other outputs they alias.
std::vector<Tensor> boundary(const TypedGraph& graph, const Values& values);

}  // namespace peakfuzz::metadata
