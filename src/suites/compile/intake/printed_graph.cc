#include "src/suites/compile/intake/printed_graph.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "src/base/text.h"

namespace peakfuzz::compile {
namespace {

constexpr int kDeepestList = 8;

std::string_view stripped(std::string_view whole) {
  whole.remove_prefix(std::min(whole.size(), whole.find_first_not_of(" \t\r")));
  return whole.substr(0, whole.find_last_not_of(" \t\r") + 1);
}

// Splits at the commas that are in no bracket and no string.
std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items;
  int depth = 0;
  char quote = 0;
  for (std::size_t start = 0, at = 0; at <= list.size(); ++at) {
    const char c = at < list.size() ? list[at] : ',';
    if (c == '"' || c == '\'') quote = quote == 0 ? c : quote == c ? '\0' : quote;
    if (quote != 0) continue;
    depth +=
        static_cast<int>(std::string_view("([{").contains(c)) - static_cast<int>(std::string_view(")]}").contains(c));
    if (c != ',' || depth != 0) continue;
    if (const std::string_view item = stripped(list.substr(start, at - start)); !item.empty()) items.emplace_back(item);
    start = at + 1;
  }
  return items;
}

// What lies between the first `open` and the last `close`.
std::string_view inside(std::string_view whole, char open, char close) {
  const std::size_t start = whole.find(open);
  const std::size_t end = whole.rfind(close);
  return start < end && end != std::string_view::npos ? whole.substr(start + 1, end - start - 1) : "";
}

template <class Number>
std::optional<Number> number_in(std::string_view digits) {
  Number number{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

Json value_of(std::string_view word, int depth = 0) {
  if (word == "None" || word.empty()) return {};
  if (word == "True" || word == "False") return word == "True";
  if (word.starts_with('\'')) return inside(word, '\'', '\'');
  if ((word.starts_with('[') || word.starts_with('(')) && depth < kDeepestList) {
    Json list = Json::array();
    for (const std::string& item : items_of(word.substr(1, word.size() - 2))) list.push(value_of(item, depth + 1));
    return list;
  }
  if (const auto whole = number_in<std::int64_t>(word)) return *whole;
  if (const auto real = number_in<double>(word))
    return std::isfinite(*real) ? Json::object({{"float", *real}}) : Json::object({{"constant", word}});
  if (!word.starts_with("torch.")) return Json::object({{"name", word}});
  word.remove_prefix(word.find('.') + 1);
  return Json::object({{word.ends_with("_format") || word == "channels_last" ? "constant" : "dtype", word}});
}

// From `name` or `name: "type"`.
PrintedNode declared(std::string_view declaration) {
  PrintedNode node = {.name = std::string(stripped(declaration.substr(0, declaration.find(':'))))};
  const std::string_view type = inside(declaration, '"', '"');
  if (type.starts_with("Sym(")) {
    node.size = inside(type, '(', ')');
  } else if (const std::size_t end = type.find(']'); end != std::string_view::npos) {
    node.type = {std::string(type.substr(0, type.find('['))), items_of(inside(type.substr(0, end + 1), '[', ']')),
                 items_of(inside(type.substr(end + 1), '[', ']'))};
  }
  return node;
}

PrintedNode statement(std::string_view line, std::size_t equals) {
  constexpr std::string_view kOperations = "torch.ops.";
  PrintedNode node = declared(line.substr(0, equals));
  std::string_view call = line.substr(equals + 3);
  call = call.substr(0, call.find(";  "));
  if (!call.starts_with(kOperations) || !call.ends_with(')')) {
    node.target = "other";
    return node;
  }
  node.target = call.substr(kOperations.size(), call.find('(') - kOperations.size());
  for (const std::string& item : items_of(inside(call, '(', ')'))) {
    const std::size_t end = item.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789");
    if (end != std::string::npos && item.compare(end, 3, " = ") == 0) {
      node.keywords.set(item.substr(0, end), value_of(std::string_view(item).substr(end + 3)));
    } else {
      node.arguments.push(value_of(item));
    }
  }
  return node;
}

}  // namespace

PrintedGraph parse_printed_graph(std::string_view printed) {
  PrintedGraph graph;
  const std::size_t start = printed.find("def forward(");
  if (start == std::string_view::npos) return graph;
  const std::size_t end = std::min(printed.find("):", start), printed.size());
  // Newer releases give each input a line of its own.
  std::string heading(printed.substr(start, end - start + 1));
  std::ranges::replace(heading, '\n', ' ');
  for (const std::string& input : items_of(inside(heading, '(', ')'))) {
    if (input != "self") graph.nodes.push_back(declared(input));
  }
  for (const std::string& raw : split(printed.substr(end), '\n')) {
    const std::string_view line = stripped(raw);
    if (line.starts_with("return ")) {
      graph.results = items_of(line.substr(8, line.size() - 9));
      break;
    }
    if (line.starts_with('#')) continue;
    if (const std::size_t equals = line.find(" = "); equals != std::string_view::npos) {
      graph.nodes.push_back(statement(line, equals));
    } else if (line.ends_with("\";")) {
      // An exported graph declares its inputs in its body.
      for (const std::string& input : split(line, ';')) graph.nodes.push_back(declared(input));
    }
  }
  return graph;
}

}  // namespace peakfuzz::compile
