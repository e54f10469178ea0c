#include "src/suites/schedule/details.h"

#include <algorithm>
#include <array>
#include <span>

#include "src/base/field.h"
#include "src/base/text.h"

namespace peakfuzz::schedule {
namespace {

using Table = std::vector<std::vector<std::string>>;

// A case that could not be minimized is better read from its file.
constexpr std::size_t kMostRows = 60;

std::string names(const Graph& graph, std::span<const BufferId> buffers) {
  std::vector<std::string> list;
  for (const BufferId buffer : buffers) list.push_back(display(graph.name(buffer)));
  return list.empty() ? "-" : join(list, ", ");
}

std::string names(const NodeNames& nodes) {
  std::vector<std::string> list;
  for (const std::string& name : nodes) list.push_back(display(name));
  return join(list, " ");
}

std::string buffer_text(const Graph& graph, BufferId id) {
  const Buffer& buffer = graph[id];
  std::vector<std::string> traits = {buffer.mutates != kNoBuffer ? "mutates " + display(graph.name(buffer.mutates))
                                     : buffer.tuple              ? "tuple"
                                                                 : text("{} B", buffer.size)};
  if (const auto& sizes = graph.other_ranks().sizes; !sizes.empty() && !sizes[id].empty())
    traits.push_back(text("{} on other ranks", Json::list(sizes[id]).line()));
  if (buffer.member_of != kNoBuffer) traits.push_back("member of " + display(graph.name(buffer.member_of)));
  if (buffer.size_alloc) traits.push_back(text("allocates {}", *buffer.size_alloc));
  if (buffer.size_free) traits.push_back(text("frees {}", *buffer.size_free));
  if (buffer.freeable) traits.emplace_back("freeable");
  if (buffer.returned) traits.emplace_back("returned");
  return text("{} ({})", display(graph.name(id)), join(traits, ", "));
}

std::string buffers_text(const Graph& graph, IdRange<BufferId> buffers) {
  std::vector<std::string> list;
  for (const BufferId id : buffers) list.push_back(buffer_text(graph, id));
  return list.empty() ? "-" : join(list, ", ");
}

std::string reads_text(const Graph& graph, NodeId node) {
  if (graph.read_details(node).empty()) return names(graph, graph.reads(node));
  std::vector<std::string> list;
  for (const BufferId read : graph.reads(node)) {
    list.push_back(display(graph.name(read)));
    if (const ReadDetail* detail = graph.detail(node, read))
      list.back() += detail->weak ? " (weak)" : text(" ({} B of it)", detail->size);
  }
  return join(list, " ");
}

std::string kind_text(const Node& node) {
  const std::string_view kind = kKindNames[index_of(node.kind)];
  if (node.collective == CollectiveOp::kUnstated) return std::string(kind);
  return text("{} ({})", kind, kCollectiveOpNames[index_of(node.collective)]);
}

std::string group_text(const Graph& graph, NodeId node) {
  const std::size_t group = graph[node].group;
  if (group == 0) return "-";
  return group <= graph.labels().groups.size() ? graph.labels().groups[group - 1].line() : text("group{}", group);
}

// Leaves out each column that has nothing but dashes.
std::string compact_table(Table rows) {
  for (std::size_t column = rows.front().size(); column-- > 0;) {
    if (!std::ranges::all_of(std::span(rows).subspan(1), [&](const auto& row) { return row[column] == "-"; })) continue;
    for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  return table(rows);
}

std::string graph_section(const Graph& graph, const Settings& settings) {
  if (graph.node_count() > kMostRows) return "The graph is in case.json.\n";
  Table rows = {{"node", "kind", "effect", "group", "ns", "reads", "after", "outputs", "origin"}};
  for (const NodeId node : graph.nodes()) {
    const std::string origin = graph.origin(node);
    const Effect effect = graph[node].effect;
    rows.push_back({display(graph.name(node)), kind_text(graph[node]),
                    effect == Effect::kNone ? "-" : std::string(kEffectNames[index_of(effect)]),
                    group_text(graph, node), graph[node].runtime_ns == 0 ? "-" : text("{}", graph[node].runtime_ns),
                    reads_text(graph, node), names(graph, graph.after(node)), buffers_text(graph, graph.outputs(node)),
                    origin.empty() ? "-" : origin});
  }
  std::string out = "The graph, in its starting order:\n";
  if (!graph.inputs().empty()) out += text("  inputs: {}\n", buffers_text(graph, graph.inputs()));
  out += compact_table(std::move(rows));
  return out + text("\nSettings: {}\n", settings.count() == 0 ? "the defaults" : settings.json().line());
}

// The slip often lies in an earlier move than the one that shows it.
std::string earlier_moves_section(const MoveHistory& history, std::size_t failing) {
  constexpr std::size_t kMostMoves = 8;
  Table rows;
  for (const MoveHistory::Move& move : history.moves) {
    if (move.move >= failing || move.move + kMostMoves < failing || move.order.size() > kMostRows) continue;
    rows.push_back({text("{}", move.move), move.taken ? "taken" : "declined", names(move.order)});
  }
  return rows.empty() ? "" : "\nThe moves before, each with the order that it gives:\n" + table(rows);
}

std::string move_section(const Failure& failure, const OrderEvidence& after, const MoveEvidence& move) {
  Table rows;
  if (move.candidate) rows.push_back({"Candidate:", display(*move.candidate)});
  rows.push_back({"Group:", names(move.group)});
  if (after.order.size() <= kMostRows) {
    rows.push_back({"Order before:", names(move.order_before)});
    rows.push_back({"Order after:", names(after.order)});
  }
  rows.push_back({"Peak before:", text("{} B", move.peak_before)});
  rows.push_back({"Peak after:", text("{} B", move.peak_after)});
  if (const auto peak = evidence_as<PredictionEvidence>(failure))
    rows.push_back(
        {"Predicted:", text("{} B for the moved steps, which peak at {} B", peak->predicted, peak->expected)});
  return text("\nMove {}{}:\n{}", after.move.value_or(0), move.taken ? "" : ", which was declined", table(rows));
}

std::string timeline_section(const Failure& failure, const OrderEvidence& order, const TimelineEvidence& timelines) {
  const auto& [truth, pairs, singles, window] = timelines;
  const FigureEvidence wrong = evidence_as<FigureEvidence>(failure).value_or(FigureEvidence{});
  const auto budget = evidence_as<BudgetEvidence>(failure);
  const std::vector<StepRange> kernels = budget && budget->fused ? *budget->fused : std::vector<StepRange>();
  const std::size_t focus = wrong.step.value_or(window ? window->front() : 0);
  const std::size_t first = truth.size() <= kMostRows ? 0 : std::max<std::size_t>(focus, 5) - 5;
  const auto pair_text = [](const auto& pair) { return text("{} / {}", pair[0], pair[1]); };

  Table rows = {{"step", "node", "one kernel", wrong.estimator ? "estimated" : "tracked", "re-estimated", ""}};
  for (std::size_t step = first; step < std::min(truth.size(), first + kMostRows); ++step) {
    const auto covers = [&](StepRange range) { return step >= range[0] && step <= range[1]; };
    const auto kernel = std::ranges::find_if(kernels, covers);
    const std::string fused = kernel == kernels.end() ? "-" : text("steps {} to {}", kernel->front(), kernel->back());
    const std::string claim = pairs ? pair_text((*pairs)[step]) : singles ? std::to_string((*singles)[step]) : "-";
    std::string mark;
    if (window && covers(*window)) mark = order.move ? "moved" : "window";
    if (pairs && (*pairs)[step] != truth[step]) mark = "differs";
    if (budget && truth[step][0] > budget->allowed) mark = "<-- over the budget";
    if (wrong.step == step) mark = "<-- first difference";
    rows.push_back({std::to_string(step), display(order.order[step]), fused, claim, pair_text(truth[step]), mark});
  }
  return "\nBytes live after allocating / after freeing:\n" + compact_table(std::move(rows));
}

std::string last_users_section(const MoveEvidence& move) {
  Table rows = {{"buffer", "at the start", "before the move", "after it"}};
  for (const auto& [buffer, at_start, before, after] : move.last_users)
    rows.push_back({display(buffer), display(at_start), display(before), display(after)});
  return rows.size() == 1 ? "\nNo last user has changed.\n" : "\nLast users that changed:\n" + table(rows);
}

std::string orders_section(const Failure& failure, const OrderEvidence& order) {
  Table rows = {{"Order:", names(order.order)}};
  if (const auto part = evidence_as<ParityEvidence>(failure))
    rows.push_back({"Native order:", names(part->expected_order)});
  if (const auto part = evidence_as<UnreportedMovesEvidence>(failure))
    rows.push_back({"After the moves:", names(part->order_after_moves)});
  if (const auto part = evidence_as<VariantEvidence>(failure))
    rows.push_back({"Second order:", names(part->other_order)});
  if (const auto budget = evidence_as<BudgetEvidence>(failure); budget && budget->stages) {
    rows.push_back({"Peak at the start:", text("{} B", budget->peak_before)});
    for (const auto& [method, peak] : *budget->stages)
      rows.push_back({text("Peak after {}:", display(method)), text("{} B", peak)});
  }
  return '\n' + table(rows, "");
}

std::string ranks_section(const Graph& graph, const RankEvidence& evidence, const std::vector<Json>& remedies) {
  const std::array orders = {evidence.order, evidence.other_order};
  const auto& at = evidence.at;
  Table rows = {{"step", text("rank {}", evidence.ranks[0]), text("rank {}", evidence.ranks[1])}};
  const std::string_view mark = evidence.type == "deadlock" ? " <-- blocks" : " <-- differs";
  const auto step_of = [&](std::size_t side) {
    return std::ranges::find(orders[side], at[side]) - orders[side].begin();
  };
  const std::size_t first =
      graph.node_count() <= kMostRows ? 0 : std::max<std::ptrdiff_t>(std::min(step_of(0), step_of(1)) - 5, 0);
  for (std::size_t step = first; step < std::min(graph.node_count(), first + kMostRows); ++step) {
    rows.push_back({std::to_string(step)});
    for (const std::size_t side : {0, 1})
      rows.back().push_back(text("{}{}", display(orders[side][step]), orders[side][step] == at[side] ? mark : ""));
  }
  std::string out = "\nThe order on each rank:\n" + table(rows);

  rows = {{"figure", rows[0][1], rows[0][2]}};
  const std::span differences(evidence.differences);
  for (const auto& [name, figure, values] : differences.first(std::min(differences.size(), kMostRows)))
    rows.push_back({text("{} of {}", figure, display(name)), values[0].line(), values[1].line()});
  out += text("\nThe ranks differ in {}:\n{}", counted(differences.size(), "figure"), table(rows));

  out += remedies.empty() ? "\nNo setting prevents it.\n" : "\nEach of these prevents it:\n";
  for (const Json& settings : remedies) {
    const Field remedy(settings, "a remedy");
    for (const std::string& name : remedy.keys()) out += text("  --set {}={}", name, remedy[name].json().line());
    out += '\n';
  }
  return out;
}

std::string copies_section(const Graph& graph, const CopiesEvidence& evidence) {
  Table rows = {{"copies", "nodes", "steps"}};
  for (const auto& [copies, nodes, steps] : evidence.growth.value_or(std::vector<CopiesEvidence::Point>()))
    rows.push_back({std::to_string(copies), std::to_string(nodes), std::to_string(steps)});
  return text("\nThe method ran on copies of this graph, {}. repeated.json has {} of them.\n{}",
              graph.repeat() == Repeat::kInSeries ? "in series" : "side by side", evidence.copies,
              rows.size() > 1 ? table(rows) : "");
}

}  // namespace

std::string failure_details(const Graph& graph, const Settings& settings, const Failure& failure,
                            const ReportEvidence& more, const std::vector<std::string>& notes) {
  const auto order = evidence_as<OrderEvidence>(failure);
  const auto move = evidence_as<MoveEvidence>(failure);
  std::string out = graph_section(graph, settings);
  if (order && move && more.history) out += earlier_moves_section(*more.history, order->move.value_or(0));
  if (order && move) out += move_section(failure, *order, *move);
  if (const auto copies = evidence_as<CopiesEvidence>(failure)) out += copies_section(graph, *copies);
  if (const auto ranks = evidence_as<RankEvidence>(failure)) {
    out += ranks_section(graph, *ranks, more.prevented_by.value_or(std::vector<Json>()));
  } else if (order) {
    const auto timelines = evidence_as<TimelineEvidence>(failure);
    out += timelines ? timeline_section(failure, *order, *timelines) : orders_section(failure, *order);
  }
  if (move) out += last_users_section(*move);
  if (const auto raised = evidence_as<ErrorEvidence>(failure)) {
    out += "\nThe error:\n";
    for (const std::string& line : split(raised->error, '\n')) {
      const bool printable = std::ranges::none_of(line, [](unsigned char c) { return c < ' '; });
      out += text("  {}\n", printable ? line : quoted(line));
    }
  }
  for (const std::string& note : notes) out += text("\n{}\n", note);
  return out;
}

}  // namespace peakfuzz::schedule
