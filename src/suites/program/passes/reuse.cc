#include "src/suites/program/passes/reuse.h"

#include <algorithm>
#include <span>
#include <utility>

namespace peakfuzz::program {

using enum Line::Action;

Bytes ReusePolicy::peak_between(const std::vector<Bytes>& steps, schedule::Window gap) const {
  return std::ranges::max(std::span(steps).subspan(gap.first, gap.size()));
}

void ReusePolicy::hold(std::vector<Bytes>& steps, schedule::Window gap, Bytes held) const {
  for (Bytes& step : std::span(steps).subspan(gap.first, gap.size())) step += held;
}

void drop_trailing_lines(std::vector<PlannedLine>& lines, const std::vector<Name>& returns) {
  const auto is_idle = [&](const Line& line) {
    return line.action == kFree || (line.action == kAllocate && !std::ranges::contains(returns, line.out.front()));
  };
  while (!lines.empty() && is_idle(lines.back().line)) lines.pop_back();
}

std::vector<Line> memory_plan_reuse(const Program& program, std::vector<PlannedLine> lines,
                                    std::vector<Bytes>& estimate, const ReusePolicy& policy) {
  struct Dead {
    std::size_t line;
    std::size_t step;
  };
  const Bytes peak = estimate.empty() ? 0 : std::ranges::max(estimate);
  std::vector<Dead> pool;
  std::vector<Line> planned;
  for (auto& [line, step, owns_storage] : lines) {
    if (owns_storage) pool.push_back({planned.size(), step});
    planned.push_back(std::move(line));
    if (planned.back().action != kAllocate) continue;
    const Type& wanted = program.tensors[planned.back().tensor];
    const auto dead = std::find_if(pool.rbegin(), pool.rend(), [&](const Dead& candidate) {
      return policy.fits(program.tensors[planned[candidate.line].tensor], wanted);
    });
    if (dead == pool.rend()) continue;
    ReuseClaim claim = {dead->step, step};
    if (const schedule::Window gap = {dead->step + 1, step - 1}; gap.first <= gap.last) {
      claim.predicted = policy.peak_between(estimate, gap);
      if (!policy.affordable(*claim.predicted, wanted.bytes(), peak)) continue;
      policy.hold(estimate, gap, wanted.bytes());
    }
    claim.tracked = estimate;
    Line& free = planned[dead->line];
    free.action = kPool;
    planned.back().action = kReuse;
    planned.back().in = free.in;
    planned.back().claim = std::move(claim);
    planned.push_back({kFree, planned.back().in});
    pool.erase(std::next(dead).base());
  }
  return planned;
}

}  // namespace peakfuzz::program
