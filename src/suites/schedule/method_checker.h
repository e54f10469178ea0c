#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/graph/answer.h"
#include "src/suites/schedule/graph/settings.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {

struct Counts {
  CheckCounts checks;
  std::map<std::string, std::uint64_t, std::less<>> methods;
  std::map<std::string, OptimalityGap> furthest_from_optimum;
};

// Puts one graph through single methods of a target, and applies every check to the answers.
class MethodChecker {
 public:
  MethodChecker(Target& target, const Settings& pinned) : target_(target), pinned_(pinned) {}

  // Appends to `failures`.
  void check(const ScheduleCase& checked, std::span<const std::string> methods, const Query& query, Counts& counts,
             std::vector<Failure>& failures);

  // Of the last call's last method. Null unless its order was a permutation that keeps every read.
  const Order* last_order() const { return last_order_; }

 private:
  // One request, and what judging its answer needs.
  struct Pending {
    const ScheduleCase* subject;
    Truth* truth;              // Of the subject's graph, or of its functional form.
    const MethodInfo* method;  // Null for the estimators.
    bool sound = false;        // Its order is a permutation that keeps every read.
  };

  void add_request(const Pending& pending, Request request);
  void check_parity(Run& run, const Settings& effective) const;
  void check_variant(std::string_view variant, const Settings& settings, const Query& query, Counts& counts,
                     std::vector<Failure>& failures);
  bool estimators_fail_on(Request request, const ScheduleCase& subject, Counts& counts, std::vector<Failure>& failures);
  void finish_on_variant(Run& run, const ScheduleCase& subject, std::vector<Failure>& failures) const;
  void finish(Failure failure, const ScheduleCase& subject, std::vector<Failure>& failures) const;

  Target& target_;
  Settings pinned_;
  CasePtr converted_;  // The case with its guards as reads, if some method needs that.
  std::vector<Pending> pending_;
  std::vector<Request> requests_;
  std::vector<Answer> answers_;
  std::vector<Answer> variant_answers_;
  const Order* last_order_ = nullptr;
};

}  // namespace peakfuzz::schedule
