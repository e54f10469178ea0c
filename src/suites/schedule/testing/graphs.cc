#include "src/suites/schedule/testing/graphs.h"

#include <algorithm>
#include <vector>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"

namespace peakfuzz::schedule {
namespace {

Json buffer_json(const std::string& word) {
  if (word.contains('=')) return Json::object({{"name", split(word, '=')[0]}, {"mutates", split(word, '=')[1]}});
  const std::vector<std::string> member = split(word, '<');
  const std::vector<std::string> sized = split(member[0], ':');
  Json buffer = Json::object({{"name", sized[0]}});
  sized[1] == "tuple" ? buffer.set("tuple", true) : buffer.set("size", std::stoll(sized[1]));
  if (member.size() > 1) buffer.set("member_of", member[1]);
  return buffer;
}

Json node_json(const std::vector<std::string>& words) {
  Json node = Json::object({{"name", words[0]}});
  Json reads;
  Json after;
  Json outputs;
  bool past_arrow = false;
  for (const std::string& word : std::span(words).subspan(1)) {
    const std::vector<std::string> timed = split(word, '@');
    if (std::ranges::contains(kKindNames, timed[0])) {
      node.set("kind", timed[0]).set("runtime_ns", timed.size() > 1 ? std::stod(timed[1]) : 0.0);
    } else if (std::ranges::contains(kEffectNames, word)) {
      node.set("effect", word);
    } else if (word == "->") {
      past_arrow = true;
    } else if (past_arrow) {
      outputs.push(buffer_json(word));
    } else {
      word.starts_with('~') ? after.push(word.substr(1)) : reads.push(word);
    }
  }
  return node.set("reads", reads).set("after", after).set("outputs", outputs);
}

}  // namespace

Graph sketch(std::string_view lines) {
  Json inputs;
  Json nodes = Json::array();
  Json outputs;
  for (const std::string& line : split(lines, '\n')) {
    std::vector<std::string> words = split(line, ' ');
    std::erase(words, "");
    if (words.empty()) continue;
    if (words[0] == "input" || words[0] == "weight") {
      inputs.push(buffer_json(words[1]).set("freeable", words[0] == "input"));
    } else if (words[0] == "return") {
      outputs = Json::list(std::span(words).subspan(1));
    } else {
      nodes.push(node_json(words));
    }
  }
  const Json file = Json::object(
      {{"format", kGraphFormat}, {"version", 1}, {"inputs", inputs}, {"nodes", nodes}, {"outputs", outputs}});
  return parse_graph(file.line(), "sketch").graph;
}

std::string names(const Graph& graph, const Order& order) {
  std::vector<std::string> list;
  for (const NodeId node : order) list.push_back(graph.name(node));
  return join(list, " ");
}

Order order_of(const Graph& graph, std::string_view names) {
  Order order;
  for (const std::string& name : split(names, ' ')) {
    order.push_back(kNoNode);
    for (const NodeId node : graph.nodes()) {
      if (graph.name(node) == name) order.back() = node;
    }
  }
  return order;
}

}  // namespace peakfuzz::schedule
