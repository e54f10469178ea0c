// The checks of the metadata suite. Each judges one answer.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/engine/check.h"
#include "src/engine/failure.h"
#include "src/suites/metadata/case.h"
#include "src/suites/metadata/evidence.h"
#include "src/suites/metadata/targets/target.h"

namespace peakfuzz::metadata {

inline constexpr auto kChecks = std::to_array<CheckInfo>({
    {"stale-metadata", Harm::kBookkeeping,
     "after an update, a node's metadata differs from what full propagation gives"},
    {"query", Harm::kOther, "a query's answer differs from the native one"},
    {"parity", Harm::kOther, "full propagation differs from the native one (a hazard)"},
    kCrashCheck,
    kTimeoutCheck,
});
using Check = CheckIn<kChecks>;
using CheckCounts = CheckCountsIn<kChecks>;

// The nodes that an update after that round has to compute: those that are new or edited, and those that read a value
// which changed. It compares two full propagations, and so owes nothing to the updater.
std::vector<NodeId> needed_nodes(const EditsCase& judged, std::size_t round);

// `round` counts from 1. An update that raised is a crash, unless stale metadata came before it.
std::optional<Failure> check_update(const EditsCase& judged, std::size_t round, const Round& answer);

// The target's full propagation of the last state against the native one. A hazard.
std::optional<Failure> check_parity(const EditsCase& judged, const Answer& answer);

// What a query is asked about the last state.
std::vector<Question> questions_for(std::string_view method, const TypedGraph& graph);
std::optional<Failure> check_query(const EditsCase& judged, const Request& request, const Answer& answer,
                                   const Lowering& lowering);

// The features of the whole case that a cause may depend on.
std::vector<std::string> conditions_of(const EditsCase& judged, std::string_view method);
Cause canonical_cause(Cause minimized);

}  // namespace peakfuzz::metadata
