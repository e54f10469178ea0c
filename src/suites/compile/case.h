#pragma once

#include <string>
#include <utility>
#include <vector>

#include "src/engine/suite.h"
#include "src/suites/compile/function/interpreter.h"

namespace peakfuzz::compile {

class FunctionCase final : public Case {
 public:
  FunctionCase(Function renumbered, Meaning its_meaning)
      : function(std::move(renumbered)), meaning(std::move(its_meaning)) {}
  static const FunctionCase& of(const Case& any) { return static_cast<const FunctionCase&>(any); }

  std::string text() const override;
  // A `cond` or a `while_loop` counts as one, besides what is in it.
  std::size_t nodes() const override;
  Complexity complexity() const override;
  std::string why_unrealistic() const override { return ""; }

  // The kinds of operation, input and setting in it, for a cause. Sorted.
  std::vector<std::string> conditions() const;
  // Whether a wrong order or a wrong alias would show, or the case is there for its memory.
  bool is_worth_compiling() const;

  const Function function;
  const Meaning meaning;
};

// Drops what nothing uses, but for those waits. Null if the function has no exact meaning.
CasePtr make_case(Function function, const std::set<Id>& idle_waits);

}  // namespace peakfuzz::compile
