#include "src/suites/schedule/pages/picture.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "src/base/text.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/pages/graph_data.h"

namespace peakfuzz::schedule {
namespace {

// A page steps through frames. Each is an order, with the target's figures and the true ones.
class Frames {
 public:
  Frames(const Graph& graph, const Field& evidence) : graph_(graph), evidence_(evidence), memory_(graph) {
    for (const NodeId node : graph.nodes()) ids_[graph.name(node)] = node;
    if (const auto judged = evidence.find("true_timeline"); judged && evidence.find("order")) {
      const Order order = order_of(evidence["order"]);
      translated_ = can_run(graph, order) && timeline_data(memory_.timeline(order)) != claimed(*judged);
    }
  }

  Json all() {
    const std::optional<Field> history = evidence_.find("history");
    const Order start = starting_order(graph_);
    const bool has_order = evidence_.find("order").has_value();
    const bool is_estimate = evidence_.find("estimator").has_value();
    Json frames = Json::array();
    if (!has_order || !is_estimate || order_of(evidence_["order"]) != start) {
      Json first = frame("Starting order", start);
      if (history && history->find("start")) first.set("claimed", claimed((*history)["start"]));
      frames.push(std::move(first));
    }
    if (!has_order) return frames;
    if (evidence_.find("ranks") && evidence_.find("other_order"))
      return frames.push(rank_frame(0, "order")).push(rank_frame(1, "other_order").set("failing", true));

    const std::optional<Field> number = evidence_.find("move");
    Json failing = move_frame(evidence_, is_estimate ? "Estimate" : "Result").set("failing", true);
    std::vector<Field> moves = history ? history->items("moves") : std::vector<Field>();
    const auto is_failing = [&](const Field& move) {
      return number && move["move"].json() == number->json() && move["order"].json() == evidence_["order"].json();
    };
    // The history was recorded in a second run. If the target moved differently there, it does not show this failure.
    if (number && std::ranges::none_of(moves, is_failing)) moves.clear();
    if (const auto before = evidence_.find("order_before"); moves.empty() && before && order_of(*before) != start)
      frames.push(frame(text("Before move {}", evidence_["move"].integer()), order_of(*before)));
    for (const Field& move : moves) frames.push(move_frame(move, "").set("failing", is_failing(move)));
    if (!number || moves.empty()) frames.push(std::move(failing));

    if (const auto other = evidence_.find("expected_order")) frames.push(frame("Native order", order_of(*other)));
    if (const auto other = evidence_.find("other_order")) frames.push(frame("Second order", order_of(*other)));
    return frames;
  }

  // What the evidence points at.
  Json marks() const {
    Json marks = Json::object();
    if (evidence_.find("earlier") && evidence_.find("later"))
      marks.set("edge", order_data(Order{node_of(evidence_["earlier"]), node_of(evidence_["later"])}));
    if (const auto step = evidence_.find("step")) marks.set("step", step->natural());
    if (const auto allowed = evidence_.find("allowed")) marks.set("allowed", exact_json(allowed->integer()));
    if (const auto history = evidence_.find("history")) marks.set("moves", (*history)["total"].natural());
    return marks.set("claimed_as", evidence_.find("estimator") ? "estimated" : "tracked");
  }

 private:
  NodeId node_of(const Field& name) const {
    const auto* string = name.json().as<std::string>();
    const auto found = string == nullptr ? ids_.end() : ids_.find(*string);
    return found == ids_.end() ? kNoNode : found->second;
  }

  Order order_of(const Field& names) const {
    Order order;
    for (const Field& name : names.items()) order.push_back(node_of(name));
    return order;
  }

  // Each step as a list of one figure or two.
  static Json claimed(const Field& steps) {
    Json list = Json::array();
    for (const Field& step : steps.items()) {
      Json figures = Json::array();
      for (const Field& figure : step.json().is_array() ? step.items() : std::vector{step})
        figures.push(exact_json(figure.integer()));
      if (figures == Json::array()) step.fail("has no figure");
      list.push(std::move(figures));
    }
    return list;
  }

  Json frame(std::string_view title, const Order& order) {
    Json json = Json::object({{"title", title}, {"order", order_data(order)}});
    if (!translated_ && can_run(graph_, order)) json.set("truth", timeline_data(memory_.timeline(order)));
    return json;
  }

  // A rank's frame has no memory figures, because each rank has sizes of its own that the graph's don't show.
  Json rank_frame(std::size_t side, std::string_view key) const {
    const std::vector<Field> ranks = evidence_.items("ranks");
    if (ranks.size() != 2) evidence_["ranks"].fail("must name two ranks");
    Json json = Json::object({{"title", text("Rank {}", ranks[side].natural())}});
    json.set("order", order_data(order_of(evidence_[key])));
    Json sizes = Json::object();
    for (const Field& difference : evidence_.items("differences")) {
      const std::vector<Field> values = difference.items("values");
      if (difference["figure"].string() == "size" && values.size() == 2)
        sizes.set(difference["name"].string(), exact_json(values[side].natural()));
    }
    json.set("sizes", std::move(sizes));
    if (const std::vector<Field> at = evidence_.items("at"); at.size() == 2 && node_of(at[side]) != kNoNode)
      json.set("diverges_at", index_of(node_of(at[side])));
    return json;
  }

  Json move_frame(const Field& move, std::string_view title) {
    const std::optional<Field> number = move.find("move");
    Json json = frame(number ? text("Move {}", number->natural()) : std::string(title), order_of(move["order"]));
    if (number) json.set("move", number->natural()).set("declined", !move.flag("taken", true));
    if (const auto candidate = move.find("candidate"); candidate && node_of(*candidate) != kNoNode)
      json.set("candidate", index_of(node_of(*candidate)));
    if (const auto window = move.find("window")) {
      const std::vector<Field> ends = window->items();
      if (ends.size() != 2) window->fail("must have a first and a last step");
      json.set("window", Json::array({ends[0].natural(), ends[1].natural()}));
    }
    if (const auto predicted = move.find("predicted")) json.set("predicted", exact_json(predicted->integer()));
    for (const auto* key : {"steps", "timeline"}) {
      if (const auto steps = move.find(key)) json.set("claimed", claimed(*steps));
    }
    if (const auto judged = move.find("true_timeline"); judged && translated_) json.set("truth", claimed(*judged));
    return json;
  }

  const Graph& graph_;
  Field evidence_;
  oracle::Memory memory_;
  std::map<std::string, NodeId> ids_;
  bool translated_ = false;  // The target was judged on its own form of the graph, so only the stored figures hold.
};

}  // namespace

Json picture_data(const Graph& graph, const Field& evidence) {
  Frames frames(graph, evidence);
  return Json::object({{"graph", graph_data(graph)}, {"frames", frames.all()}, {"marks", frames.marks()}});
}

}  // namespace peakfuzz::schedule
