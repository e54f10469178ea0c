#include "src/suites/schedule/ranks.h"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "src/base/text.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/forms.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/oracle/collective_order.h"
#include "src/suites/schedule/rank_figures.h"

namespace peakfuzz::schedule {
namespace {

using Type = oracle::Divergence::Type;

// A stored graph gets several sets of made-up ranks, and a generated one a single set.
std::size_t draws_for(const ScheduleCase& judged, const Query& query) {
  constexpr std::size_t kSmallGraph = 200;
  if (!query.thorough || judged.graph.rank_count() > 1) return 1;
  return judged.nodes() <= kSmallGraph ? 24 : 4;
}

// The state of one method or pipeline that runs on one rank's graph.
struct RankRun {
  std::vector<std::string> stages;
  CasePtr current;
  Order order;  // By the ids of the first graph.
  bool sound = true;
};

// All runs take their next stage in one batch, so that a worker builds their common graph only once.
bool advance(CheckContext& context, std::vector<RankRun>& runs, std::size_t stage, const Settings& settings) {
  std::deque<Graph> converted;
  std::vector<Request> requests;
  std::vector<RankRun*> asked;
  for (RankRun& run : runs) {
    if (!run.sound || stage >= run.stages.size()) continue;
    const Graph* graph = &ScheduleCase::of(*run.current).graph;
    if (auto other = in_form_for(*context.target.capabilities().find(run.stages[stage]), *graph))
      graph = &converted.emplace_back(std::move(*other));
    requests.push_back({.graph = graph, .settings = &settings, .method = run.stages[stage]});
    asked.push_back(&run);
  }
  std::vector<Answer> answers(requests.size());
  context.target.run(requests, answers, context.query.impatient);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    RankRun& run = *asked[i];
    run.sound = !answers[i].error && !why_order_cannot_run(requests[i], answers[i]);
    if (!run.sound && context.query.focus == nullptr) context.check(run.current, run.stages[stage]);
    if (!run.sound || std::ranges::is_sorted(answers[i].order)) continue;
    const Order before = run.order;
    std::ranges::transform(answers[i].order, run.order.begin(), [&](NodeId id) { return before[index_of(id)]; });
    if (stage + 1 == run.stages.size()) continue;
    const ScheduleCase& current = ScheduleCase::of(*run.current);
    run.current = make_case(reordered(current.graph, answers[i].order), current.settings);
  }
  return !asked.empty();
}

// What one rank does, and the node behind each event.
struct RankTrace {
  oracle::RankEvents events;
  Order nodes;
};

RankTrace trace_of(const Graph& graph, const Order& order) {
  RankTrace trace;
  for (const NodeId node : order) {
    const auto add = [&](NodeId collective, bool awaits) {
      trace.events.push_back({std::to_string(graph[collective].group), std::to_string(index_of(collective)), awaits});
      trace.nodes.push_back(node);
    };
    if (is_collective(graph[node].kind)) add(node, false);
    if (graph[node].kind == Kind::kSyncCollective) add(node, true);
    if (graph[node].kind != Kind::kWait) continue;
    for (const BufferId read : graph.reads(node)) {
      const NodeId source = graph[graph[read].member_of != kNoBuffer ? graph[read].member_of : read].producer;
      if (source != kNoNode && graph[source].kind == Kind::kCollective) add(source, true);
    }
  }
  return trace;
}

std::optional<Failure> divergence(const Graph& graph, const std::string& method, const std::vector<Order>& orders,
                                  bool allowed) {
  std::vector<oracle::RankEvents> events;
  events.reserve(orders.size());
  for (const Order& order : orders) events.push_back(trace_of(graph, order).events);
  const std::optional<oracle::Divergence> found = oracle::find_divergence(events);
  if (!found) return std::nullopt;
  const std::size_t a = found->places[0].rank;
  const std::size_t b = found->places[1].rank;
  const std::string at_a = graph.name(trace_of(graph, orders[a]).nodes[found->places[0].event]);
  const std::string at_b = graph.name(trace_of(graph, orders[b]).nodes[found->places[1].event]);

  constexpr std::array<std::string_view, 3> kTypes = {"order", "deadlock", "crossed"};
  constexpr std::array<std::string_view, 3> kSymptoms = {"ranks issue a group's collectives in different orders",
                                                         "ranks deadlock across groups",
                                                         "ranks interleave their groups differently"};
  Failure failure = {
      .cause = {method, std::string(Check("rank-divergence").name()),
                text("{}{}", kSymptoms[index_of(found->type)], allowed ? "" : ", though no setting allows it")},
      .hazard = found->type == Type::kCrossed};
  failure.headline = found->type == Type::kDeadlock
                         ? text(
                               "Rank {} blocks in {} and rank {} in {}, each on a collective that another has yet to "
                               "issue, so the job hangs.",
                               a, display(at_a), b, display(at_b))
                         : text("Rank {} issues {} where rank {} issues {}, {}.", a, display(at_a), b, display(at_b),
                                failure.hazard ? "which is safe only if their two groups can run at once"
                                               : "in one process group, so the job hangs or mixes up their data");
  failure.evidence = make_evidence(RankEvidence{std::string(kTypes[index_of(found->type)]),
                                                {a, b},
                                                {at_a, at_b},
                                                names_of(graph, orders[a]),
                                                names_of(graph, orders[b]),
                                                rank_differences(graph, a, b),
                                                allowed});
  if (!graph.other_ranks().runtimes_ns.empty()) failure.cause.add_conditions({"running times differ"});
  if (!graph.other_ranks().sizes.empty()) failure.cause.add_conditions({"sizes differ"});
  return failure;
}

std::vector<Failure> divergences(CheckContext& context, const ScheduleCase& judged,
                                 std::span<const std::string> methods) {
  const Settings settings = context.requested(judged);
  const bool aligned = context.target.capabilities().effective(settings).on(Setting::kAlignRuntimes);
  const Graph graph = aligned ? with_aligned_runtimes(judged.graph) : judged.graph;
  std::vector<std::vector<Order>> orders(methods.size());
  for (std::size_t rank = 0; rank < graph.rank_count() && graph.rank_count() > 1; ++rank) {
    const CasePtr own = make_case(on_rank(graph, rank), judged.settings);
    std::vector<RankRun> runs;
    for (const std::string& method : methods) runs.push_back({split(method, '+'), own, starting_order(graph)});
    for (std::size_t stage = 0; advance(context, runs, stage, settings);) ++stage;
    for (std::size_t i = 0; i < methods.size(); ++i) {
      if (runs[i].sound) orders[i].push_back(std::move(runs[i].order));
    }
  }
  std::vector<Failure> found;
  for (std::size_t i = 0; i < methods.size(); ++i) {
    if (orders[i].size() != graph.rank_count()) continue;
    context.counts.checks.count("rank-divergence");
    if (std::ranges::count(orders[i], orders[i].front()) == std::ssize(orders[i])) continue;
    const bool allowed = std::ranges::any_of(split(methods[i], '+'), [&](const std::string& stage) {
      return context.promises(stage, judged).may_reorder_collectives;
    });
    if (auto failure = divergence(graph, methods[i], orders[i], allowed)) found.push_back(std::move(*failure));
  }
  return found;
}

// Runs a method under other settings, without counting its checks or reporting its other failures.
std::optional<Failure> attempt(const CheckContext& context, const Settings& pinned, const ScheduleCase& judged,
                               const Cause& cause, const std::string& method) {
  Counts uncounted;
  std::vector<Failure> unreported;
  CheckContext aside = {context.target, context.checker, pinned, false, {.focus = &cause}, uncounted, unreported};
  std::vector<Failure> found = divergences(aside, judged, std::span(&method, 1));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::size_t count_collectives(const Graph& graph) {
  std::size_t count = 0;
  for (const NodeId node : graph.nodes()) count += is_collective(graph[node].kind) ? 1 : 0;
  return count;
}

}  // namespace

void check_ranks(CheckContext& context, const ScheduleCase& judged, std::span<const std::string> methods,
                 std::size_t ranks) {
  const bool has_its_own = judged.graph.rank_count() > 1;
  if ((!has_its_own && ranks < 2) || count_collectives(judged.graph) < 2) return;
  const std::optional<Graph> chained = with_chained_collectives(judged.graph);
  if (context.query.focus != nullptr && (chained || !has_its_own)) return;
  const Graph& graph = chained ? *chained : judged.graph;

  std::vector<std::string> open(methods.begin(), methods.end());
  std::vector<Cause> reported;
  for (std::size_t draw = 0; draw < draws_for(judged, context.query) && !open.empty(); ++draw) {
    Random random(judged.fingerprint(), draw);
    const CasePtr ranked = make_case(has_its_own ? graph : with_other_ranks(graph, ranks, random), judged.settings);
    const ScheduleCase& subject = ScheduleCase::of(*ranked);
    for (const Failure& failure : divergences(context, subject, open)) {
      if (!failure.hazard) std::erase(open, failure.cause.method);
      if (std::ranges::contains(reported, failure.cause)) continue;
      reported.push_back(failure.cause);
      context.failures.push_back(context.with_fewest_stages(failure, [&](const std::string& fewer) {
        return attempt(context, context.pinned, subject, failure.cause, fewer);
      }));
      if (chained || !has_its_own) context.failures.back().reproducer = ranked;
    }
  }
}

std::vector<Json> preventing_settings(CheckContext& context, const ScheduleCase& failing, const Failure& failure) {
  const auto prevents = [&](const Settings& change) {
    return !attempt(context, context.pinned.overridden_by(change), failing, failure.cause, failure.cause.method);
  };
  std::vector<Json> changes;
  const Settings safe_raising = Settings().set(Setting::kRaiseUnsafe, 0);
  const Settings safe_sinking = Settings().set(Setting::kSinkUnsafe, 0);
  for (const Settings& change : {safe_raising, safe_sinking}) {
    if (prevents(change)) changes.push_back(change.json());
  }
  const Settings both = safe_raising.overridden_by(safe_sinking);
  if (changes.empty() && prevents(both)) changes.push_back(both.json());
  const Settings aligning = Settings().set(Setting::kAlignRuntimes, 1);
  if (prevents(aligning)) changes.push_back(aligning.json());
  return changes;
}

}  // namespace peakfuzz::schedule
