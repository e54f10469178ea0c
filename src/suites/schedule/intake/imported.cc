#include "src/suites/schedule/intake/imported.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/intake/scan.h"

namespace peakfuzz::schedule::intake {
namespace {

void append(std::string& list, const Json& item) {
  if (!list.empty()) list += ',';
  list += item.line();
}

bool is_operation(std::string_view word) { return consume(word, "op") && whole_number(word); }

}  // namespace

std::string BrokenEdge::headline() const {
  const std::string_view why =
      check == "dependency" ? "it reads that node's output"
      : check == "ordering" ? "an `after` edge guards a value between them, so the program can compute a wrong result"
                            : "they are chained collectives, and ranks that disagree on their order hang";
  return text("{} runs before {}, though {}.", display(later), display(earlier), why);
}

void GraphWriter::add_input(const std::string& name, Bytes size, bool freeable) {
  append(inputs_, Json::object({{"name", name}, {"size", size}, {"freeable", freeable}}));
}

void GraphWriter::add_node(const Json& node) { append(nodes_, node); }

void GraphWriter::add_output(const std::string& name) { append(outputs_, name); }

Graph GraphWriter::finish(const std::string& name, const std::string& source) const {
  const std::string file =
      text(R"({{"format": {}, "version": {}, "name": {}, "inputs": [{}], "nodes": [{}], "outputs": [{}]}})",
           quoted(kGraphFormat), kGraphVersion, quoted(name), inputs_, nodes_, outputs_);
  return parse_graph(file, source).graph;
}

std::string_view subgraph_of(std::string_view node) {
  for (std::size_t start = 0; start < node.size();) {
    const std::size_t end = std::min(node.find('_', start), node.size());
    if (is_operation(node.substr(start, end - start))) return node.substr(0, start == 0 ? 0 : start - 1);
    start = end + 1;
  }
  return {};
}

std::string graph_name(const std::string& name, const std::string& subgraph) {
  return subgraph.empty() ? name : text("{}-subgraph-{}", name, subgraph);
}

bool is_node_name(std::string_view name) { return is_operation(name.substr(name.rfind('_') + 1)); }

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 4;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(names.size(), kShown); ++i) shown.push_back(display(names[i]));
  return join(shown, ", ") + (names.size() > kShown ? text(" and {} more", names.size() - kShown) : "");
}

}  // namespace peakfuzz::schedule::intake
