#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

inline constexpr std::string_view kDeadCode = "dead code";

// A program, and the settings that it is compiled under.
class ProgramCase final : public Case {
 public:
  ProgramCase(Program valid, Config under) : program(std::move(valid)), config(std::move(under)) {}

  static const ProgramCase& of(const Case& any) { return static_cast<const ProgramCase&>(any); }

  std::string text() const override;
  std::size_t nodes() const override { return program.operations.size(); }
  Complexity complexity() const override;
  std::string why_unrealistic() const override;

  // The features that a cause may depend on. The settings in `pinned` hold for all cases, so they tell none apart.
  std::vector<std::string> conditions(const Config& pinned) const;

  Program program;
  Config config;
};

// Mends the program. Null if no operation is left.
CasePtr make_case(Program edited, Config config);

bool has_dead_code(const Program& program);
// Each mends the program, and leaves no dead code. The first returns what nothing used, where it may.
Program with_results_returned(Program edited);
Program without_dead_code(Program edited);

}  // namespace peakfuzz::program
