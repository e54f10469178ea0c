#include "src/suites/replayed_checks.h"

#include <algorithm>
#include <array>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

// A check that rests on what a target chooses to report or to promise. Each of the others is applied whenever the
// method runs, or judges something that a fix may do away with, such as the reuse of a buffer.
struct OptionalCheck {
  std::string_view suite;
  std::string_view check;
  bool judges_moves = false;
};

constexpr auto kOptionalChecks = std::to_array<OptionalCheck>({
    {"schedule", "drift", true},
    {"schedule", "prediction", true},
    {"schedule", "budget"},
    {"schedule", "estimate"},
    {"program", "estimate"},
    {"metadata", "stale-metadata"},
    {"compile", "peak"},
    {"compile", "estimate"},
});

bool keeps_order(const Case& replayed, const std::vector<Outcome>& outcomes) {
  const Json graph = parse_json(replayed.text(), "the case");
  Json order = Json::array();
  for (const Field& node : Field(graph, "the case").items("nodes")) order.push(node["name"].json());
  return std::ranges::contains(outcomes, order.line(), &Outcome::result);
}

}  // namespace

bool can_clear(std::string_view suite, const Cause& cause, const Case& replayed, const Tally& tally,
               const std::vector<Outcome>& outcomes) {
  const auto applied = tally.counts.find("checks");
  if (applied == tally.counts.end() || applied->second.empty()) return false;
  // Without a C++ compiler, say, a case never gets to the later stages.
  const auto ran = tally.counts.find("methods");
  if (suite_named(suite).blames_stages && (ran == tally.counts.end() || !ran->second.contains(cause.method)))
    return false;
  if (applied->second.contains(cause.check)) return true;
  for (const OptionalCheck& optional : kOptionalChecks) {
    if (optional.suite != suite || optional.check != cause.check) continue;
    // A fix may make no move on this case. In a pipeline, the order does not tell which stage made one.
    return optional.judges_moves && (cause.method.contains('+') || keeps_order(replayed, outcomes));
  }
  return true;
}

}  // namespace peakfuzz
