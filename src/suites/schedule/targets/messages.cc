#include "src/suites/schedule/targets/messages.h"

#include "src/base/text.h"
#include "src/suites/schedule/graph/settings.h"

namespace peakfuzz::schedule {
namespace {

NodeId read_node(const Field& name, const NodesByName& nodes) {
  const auto found = nodes.find(name.string());
  return found == nodes.end() ? kNoNode : found->second;
}

Order read_order(const Field& list, const NodesByName& nodes) {
  Order order;
  for (const Field& name : list.items()) order.push_back(read_node(name, nodes));
  return order;
}

Timeline read_timeline(const Field& list) {
  Timeline timeline;
  for (const Field& step : list.items()) {
    const std::vector<Field> pair = step.items();
    if (pair.size() != 2) step.fail("must be a pair of figures");
    timeline.push_back({pair[0].integer(), pair[1].integer()});
  }
  return timeline;
}

std::vector<Bytes> read_figures(const Field& list) {
  std::vector<Bytes> figures;
  for (const Field& figure : list.items()) figures.push_back(figure.integer());
  return figures;
}

void read_move(const Field& field, const NodesByName& nodes, MoveLog& moves) {
  const Order order = read_order(field["order"], nodes);
  const auto tracked = field.find("timeline");
  const Timeline timeline = tracked ? read_timeline(*tracked) : Timeline();
  MoveLog::Move move = {
      .order = order, .timeline = timeline, .taken = field.flag("taken", true), .tracked = tracked.has_value()};
  if (const auto from = field.find("from")) {
    move.from = from->natural();
    if (move.from > nodes.size() || std::max(order.size(), timeline.size()) > nodes.size() - move.from) {
      from->fail("puts steps past the end of the schedule");
    }
  } else if (order.size() != nodes.size() || (tracked && timeline.size() != nodes.size())) {
    field.fail(text("has no \"from\", so it must give all {} steps", nodes.size()));
  }
  if (const auto predicted = field.find("predicted")) move.predicted = predicted->integer();
  if (const auto candidate = field.find("candidate")) move.candidate = read_node(*candidate, nodes);
  moves.add(move);
}

void read_estimates(const Field& reply, Answer& answer) {
  for (const Field& field : reply["estimates"].items()) {
    Estimate& estimate = answer.estimates.emplace_back(Estimate{.name = field["name"].string()});
    if (const auto peak = field.find("peak")) estimate.peak = peak->integer();
    if (const auto timeline = field.find("timeline")) estimate.timeline = read_timeline(*timeline);
    if (const auto steps = field.find("steps")) estimate.steps = read_figures(*steps);
    if (const auto windows = field.find("windows")) estimate.windows = read_figures(*windows);
  }
  for (const Field& field : reply.items("validators")) {
    answer.validations.push_back({field["name"].string(), field["given"].string(), field["rejected"].flag()});
  }
}

void read_fused(const Field& reply, Answer& answer) {
  for (const Field& steps : reply.items("fused")) {
    const std::vector<Field> ends = steps.items();
    if (ends.size() != 2) steps.fail("must be a first and a last step");
    const Window window = {static_cast<std::size_t>(ends[0].natural()), static_cast<std::size_t>(ends[1].natural())};
    const bool follows = answer.fused.empty() || answer.fused.back().last < window.first;
    if (!follows || window.first > window.last || window.last >= answer.order.size())
      steps.fail("must lie within the order, and after the steps before it");
    answer.fused.push_back(window);
  }
}

MethodInfo read_method(const Field& field) {
  MethodInfo method = {
      .name = field["name"].string(),
      .invariant = field.find("invariant") ? field.strings("invariant") : std::vector<std::string>{"repeat"},
      .guards_as_reads = field.flag("guards_as_reads", false),
      .functional = field.flag("functional", false),
      .own_effect_edges = field.flag("own_effect_edges", false),
      .soft_budget = field.flag("soft_budget", false),
      .bounded_work = field.flag("bounded_work", false),
      .sampled = field.flag("sampled", false)};
  if (method.name.empty() || method.name == kEstimateMethod || method.name.contains('+')) {
    field["name"].fail("must not be empty, be \"estimate\" or contain \"+\"");
  }
  const auto budget = field.find("budget");
  if (budget && budget->json().as<std::string>() != nullptr) {
    method.budget_setting = find_setting(budget->string());
    if (!method.budget_setting) budget->fail("is neither a number nor the name of a setting");
  } else if (budget) {
    method.budget = budget->number();
    if (budget->number() < 0) budget->fail("is negative");
  }
  return method;
}

}  // namespace

NodesByName nodes_by_name(const Graph& graph) {
  NodesByName nodes;
  for (const NodeId node : graph.nodes()) nodes[graph.name(node)] = node;
  return nodes;
}

Capabilities read_hello(const Field& hello) {
  Capabilities target;
  for (const Field& method : hello["methods"].items()) target.methods.push_back(read_method(method));
  if (const auto fixed = hello.find("fixed_settings")) target.fixed = Settings::from_json(*fixed);
  if (const auto obeyed = hello.find("settings")) {
    target.defaults = Settings::from_json(*obeyed);
    for (const Setting setting : all_settings()) {
      if (!target.defaults.has(setting) && !target.fixed.has(setting))
        target.fixed.set(setting, info(setting).default_value);
    }
  }
  return target;
}

void read_answer(const Field& reply, const Request& request, const NodesByName& nodes, Answer& answer) {
  answer.notes = reply.strings("notes");
  if (const auto noticed = reply.find("debug_check_notices")) answer.debug_check_notices = noticed->flag();
  for (const Field& branch : reply.items("covered"))
    answer.covered.push_back(static_cast<std::uint32_t>(branch.integer()));
  if (request.method == kEstimateMethod) return read_estimates(reply, answer);
  answer.order = read_order(reply["order"], nodes);
  if (const auto steps = reply.find("steps"); steps && request.count) answer.work = steps->natural();
  if (const auto baseline = reply.find("baseline")) answer.baseline = baseline->integer();
  if (const auto tracked = reply.find("tracked")) {
    answer.timeline = read_timeline(*tracked);
    if (answer.timeline.size() != answer.order.size()) tracked->fail("must have a pair for each step of the order");
  }
  if (const auto profile = reply.find("profile"))
    answer.estimates.push_back({.name = "profile", .timeline = read_timeline(*profile)});
  read_fused(reply, answer);
  if (const auto peak = reply.find("peak")) answer.peak = peak->integer();
  if (const auto start = reply.find("start")) answer.start = read_timeline(*start);
  for (const Field& move : reply.items("moves")) read_move(move, nodes, answer.moves);
}

}  // namespace peakfuzz::schedule
