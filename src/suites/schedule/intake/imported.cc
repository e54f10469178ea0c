#include "src/suites/schedule/intake/imported.h"

#include <algorithm>

#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"

namespace peakfuzz::schedule::intake {
namespace {

void append(std::string& list, const Json& item) {
  if (!list.empty()) list += ',';
  list += item.line();
}

}  // namespace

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

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 4;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(names.size(), kShown); ++i) shown.push_back(display(names[i]));
  return join(shown, ", ") + (names.size() > kShown ? text(" and {} more", names.size() - kShown) : "");
}

}  // namespace peakfuzz::schedule::intake
