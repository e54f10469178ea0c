// The native compiler: every stage in PyTorch's order. Each is a method, so that a planted fault can stand in for one.
#pragma once

#include <string_view>
#include <vector>

#include "src/suites/program/ir/compiled.h"
#include "src/suites/program/ir/config.h"
#include "src/suites/program/ir/program.h"
#include "src/suites/program/passes/dependencies.h"
#include "src/suites/program/passes/partition.h"
#include "src/suites/program/passes/reuse.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::program {

class Pipeline : public ReusePolicy {
 public:
  // Every pass that `config` names must exist.
  Compiled compile(const Program& program, const Config& config) const;

  virtual Dependencies dependencies(const Program& program) const { return analyze(program); }
  virtual std::vector<OpId> live(const Program& program, const Dependencies& needs) const {
    return live_operations(program, needs);
  }
  // `stage` is a reorder method, or one of the two partition reorders.
  virtual schedule::Order reorder(std::string_view stage, const schedule::Plan& plan, const Marks& marks,
                                  const Config& config) const;
  virtual std::vector<Bytes> estimate(const schedule::Plan& plan) const;
  virtual Steps steps(const Program& program, const Dependencies& needs, const std::vector<OpId>& order) const {
    return {order, last_uses(program, needs, order)};
  }
  virtual bool stays_out(const Program& program, OpId operation, const Config& config) const {
    return !should_partition(program, operation, config).empty();
  }
  virtual Signature signature(const Program& program, const Steps& schedule, schedule::Window partition) const {
    return partition_signature(program, schedule, partition);
  }
  virtual void trim(const Program& /*program*/, std::vector<PlannedLine>& lines,
                    const std::vector<Name>& returns) const {
    drop_trailing_lines(lines, returns);
  }
};

}  // namespace peakfuzz::program
