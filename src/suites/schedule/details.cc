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

std::string names(const Field& evidence, std::string_view key) {
  std::vector<std::string> list;
  for (const std::string& name : evidence.strings(key)) list.push_back(display(name));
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
    rows.push_back({display(graph.name(node)), std::string(kKindNames[index_of(graph[node].kind)]),
                    effect == Effect::kNone ? "-" : std::string(kEffectNames[index_of(effect)]),
                    group_text(graph, node), graph[node].runtime_ns == 0 ? "-" : text("{}", graph[node].runtime_ns),
                    names(graph, graph.reads(node)), names(graph, graph.after(node)),
                    buffers_text(graph, graph.outputs(node)), origin.empty() ? "-" : origin});
  }
  std::string out = "The graph, in its starting order:\n";
  if (!graph.inputs().empty()) out += text("  inputs: {}\n", buffers_text(graph, graph.inputs()));
  out += compact_table(std::move(rows));
  return out + text("\nSettings: {}\n", settings.count() == 0 ? "the defaults" : settings.json().line());
}

// The slip often lies in an earlier move than the one that shows it.
std::string earlier_moves_section(const Field& evidence) {
  constexpr std::int64_t kMostMoves = 8;
  const std::int64_t failing = evidence["move"].integer();
  Table rows;
  for (const Field& move : evidence["history"].items("moves")) {
    const std::int64_t number = move["move"].integer();
    if (number >= failing || number + kMostMoves < failing || move["order"].items().size() > kMostRows) continue;
    rows.push_back({text("{}", number), move["taken"].flag() ? "taken" : "declined", names(move, "order")});
  }
  return rows.empty() ? "" : "\nThe moves before, each with the order that it gives:\n" + table(rows);
}

std::string move_section(const Field& evidence) {
  Table rows;
  if (const auto candidate = evidence.find("candidate")) rows.push_back({"Candidate:", display(candidate->string())});
  rows.push_back({"Group:", names(evidence, "group")});
  if (evidence["order"].items().size() <= kMostRows) {
    rows.push_back({"Order before:", names(evidence, "order_before")});
    rows.push_back({"Order after:", names(evidence, "order")});
  }
  rows.push_back({"Peak before:", text("{} B", evidence["peak_before"].integer())});
  rows.push_back({"Peak after:", text("{} B", evidence["peak_after"].integer())});
  if (const auto predicted = evidence.find("predicted")) {
    rows.push_back({"Predicted:", text("{} B for the moved steps, which peak at {} B", predicted->integer(),
                                       evidence["expected"].integer())});
  }
  return text("\nMove {}{}:\n{}", evidence["move"].integer(), evidence["taken"].flag() ? "" : ", which was declined",
              table(rows));
}

std::string timeline_section(const Field& evidence, std::string_view claimed_as) {
  const std::vector<std::string> order = evidence.strings("order");
  const std::vector<Field> truth = evidence.items("true_timeline");
  const std::vector<Field> pairs = evidence.items("timeline");
  const std::vector<Field> singles = evidence.items("steps");
  const std::vector<Field> window = evidence.items("window");
  const auto marked = evidence.find("step");
  const std::int64_t focus = marked ? marked->integer() : window.empty() ? 0 : window.front().integer();
  const std::size_t first = truth.size() <= kMostRows ? 0 : std::max<std::int64_t>(focus - 5, 0);
  const auto pair_text = [](const Field& pair) {
    return text("{} / {}", pair.items()[0].integer(), pair.items()[1].integer());
  };

  Table rows = {{"step", "node", "one kernel", std::string(claimed_as), "re-estimated", ""}};
  for (std::size_t step = first; step < std::min(truth.size(), first + kMostRows); ++step) {
    const auto at = static_cast<std::int64_t>(step);
    const std::string claim = !pairs.empty()     ? pair_text(pairs[step])
                              : !singles.empty() ? singles[step].json().line()
                                                 : "-";
    std::string_view mark;
    std::string fused = "-";
    if (!window.empty() && at >= window[0].integer() && at <= window[1].integer())
      mark = evidence.find("move") ? "moved" : "window";
    for (const Field& kernel : evidence.items("fused")) {
      if (at >= kernel.items()[0].integer() && at <= kernel.items()[1].integer())
        fused = text("steps {} to {}", kernel.items()[0].integer(), kernel.items()[1].integer());
    }
    if (!pairs.empty() && pairs[step].json() != truth[step].json()) mark = "differs";
    if (const auto allowed = evidence.find("allowed");
        allowed && truth[step].items()[0].integer() > allowed->integer()) {
      mark = "<-- over the budget";
    }
    if (marked && at == focus) mark = "<-- first difference";
    rows.push_back(
        {std::to_string(step), display(order[step]), fused, claim, pair_text(truth[step]), std::string(mark)});
  }
  return "\nBytes live after allocating / after freeing:\n" + compact_table(std::move(rows));
}

std::string last_users_section(const Field& evidence) {
  Table rows = {{"buffer", "at the start", "before the move", "after it"}};
  for (const Field& change : evidence.items("last_users")) {
    rows.emplace_back();
    for (const auto* key : {"buffer", "at_start", "before", "after"})
      rows.back().push_back(display(change[key].string()));
  }
  return rows.size() == 1 ? "\nNo last user has changed.\n" : "\nLast users that changed:\n" + table(rows);
}

std::string orders_section(const Field& evidence) {
  Table rows = {{"Order:", names(evidence, "order")}};
  if (evidence.find("expected_order")) rows.push_back({"Native order:", names(evidence, "expected_order")});
  if (evidence.find("order_after_moves")) rows.push_back({"After the moves:", names(evidence, "order_after_moves")});
  if (evidence.find("other_order")) rows.push_back({"Second order:", names(evidence, "other_order")});
  if (evidence.find("stages")) rows.push_back({"Peak at the start:", text("{} B", evidence["peak_before"].integer())});
  for (const Field& stage : evidence.items("stages")) {
    rows.push_back({text("Peak after {}:", display(stage["method"].string())), text("{} B", stage["peak"].integer())});
  }
  return '\n' + table(rows, "");
}

std::string ranks_section(const Graph& graph, const Field& evidence) {
  const std::vector<Field> ranks = evidence.items("ranks");
  const std::vector<std::string> at = evidence.strings("at");
  const std::array orders = {evidence.strings("order"), evidence.strings("other_order")};
  Table rows = {{"step", text("rank {}", ranks[0].integer()), text("rank {}", ranks[1].integer())}};
  const std::string_view mark = evidence["type"].string() == "deadlock" ? " <-- blocks" : " <-- differs";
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
  const std::vector<Field> differences = evidence.items("differences");
  for (const Field& difference : std::span(differences).first(std::min(differences.size(), kMostRows))) {
    const std::vector<Field> values = difference.items("values");
    rows.push_back({text("{} of {}", difference["figure"].string(), display(difference["name"].string())),
                    values[0].json().line(), values[1].json().line()});
  }
  out += text("\nThe ranks differ in {}:\n{}", counted(differences.size(), "figure"), table(rows));

  const std::vector<Field> remedies = evidence.items("prevented_by");
  out += remedies.empty() ? "\nNo setting prevents it.\n" : "\nEach of these prevents it:\n";
  for (const Field& remedy : remedies) {
    for (const std::string& name : remedy.keys()) out += text("  --set {}={}", name, remedy[name].json().line());
    out += '\n';
  }
  return out;
}

std::string copies_section(const Graph& graph, const Field& evidence) {
  Table rows = {{"copies", "nodes", "steps"}};
  for (const Field& rung : evidence.items("growth"))
    rows.push_back({rung["copies"].json().line(), rung["nodes"].json().line(), rung["steps"].json().line()});
  return text("\nThe method ran on copies of this graph, {}. repeated.json has {} of them.\n{}",
              graph.repeat() == Repeat::kInSeries ? "in series" : "side by side", evidence["copies"].integer(),
              rows.size() > 1 ? table(rows) : "");
}

}  // namespace

std::string failure_details(const Graph& graph, const Settings& settings, const Failure& failure,
                            const std::vector<std::string>& notes) {
  const Field evidence(failure.evidence, "the evidence");
  std::string out = graph_section(graph, settings);
  if (evidence.find("group") && evidence.find("history")) out += earlier_moves_section(evidence);
  if (evidence.find("group")) out += move_section(evidence);
  if (evidence.find("copies")) out += copies_section(graph, evidence);
  if (evidence.find("ranks")) {
    out += ranks_section(graph, evidence);
  } else if (evidence.find("true_timeline")) {
    out += timeline_section(evidence, evidence.find("estimator") ? "estimated" : "tracked");
  } else if (evidence.find("order")) {
    out += orders_section(evidence);
  }
  if (evidence.find("last_users")) out += last_users_section(evidence);
  if (const auto error = evidence.find("error")) {
    out += "\nThe error:\n";
    for (const std::string& line : split(error->string(), '\n')) {
      const bool printable = std::ranges::none_of(line, [](unsigned char c) { return c < ' '; });
      out += text("  {}\n", printable ? line : quoted(line));
    }
  }
  for (const std::string& note : notes) out += text("\n{}\n", note);
  return out;
}

}  // namespace peakfuzz::schedule
