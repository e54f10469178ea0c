#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/engine/failure.h"
#include "src/engine/suite.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {

inline constexpr std::string_view kAfterEdgeOnInput = "after edge on an input";
inline constexpr std::string_view kPartialRead = "partial read";

// A graph, and the settings that it runs under.
class ScheduleCase final : public Case {
 public:
  ScheduleCase(Graph of_case, const Settings& under) : graph(std::move(of_case)), settings(under) {}

  static const ScheduleCase& of(const Case& any) { return static_cast<const ScheduleCase&>(any); }

  std::string text() const override;
  std::size_t nodes() const override { return graph.node_count(); }
  Complexity complexity() const override;
  std::string why_unrealistic() const override;

  // The features that a cause may depend on. The settings in `pinned` hold for all cases, so they tell none apart.
  std::vector<std::string> conditions(const Settings& pinned) const;

  // A campaign only samples its costly checks. It chooses by this hash, so a replay makes the same choice.
  std::uint64_t fingerprint() const;

  Graph graph;
  Settings settings;
};

CasePtr make_case(Graph graph, const Settings& settings = {});

}  // namespace peakfuzz::schedule
