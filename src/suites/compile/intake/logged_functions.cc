#include "src/suites/compile/intake/logged_functions.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/text.h"
#include "src/suites/compile/function/function_file.h"
#include "src/suites/compile/intake/printed_graph.h"
#include "src/suites/compile/intake/small_sizes.h"

namespace peakfuzz::compile {
namespace {

constexpr std::size_t kMostDimensions = 5;

// Operations that take no size, and that the worker lets a case call.
constexpr std::string_view kCalls =
    " abs add addmm amax amin any argmax bitwise_and bitwise_not bitwise_or bmm clamp clamp_max clamp_min cos cumsum "
    "div"
    " embedding eq erf exp expm1 floor gather ge gelu gt le log log1p logical_and logical_not logical_or lt maximum "
    "mean"
    " minimum mm mul ne neg pow reciprocal relu rsqrt sigmoid sign sin sqrt sub sum tanh where _softmax _log_softmax "
    "copy ";

// The operations that a function has under a name of its own. A leading number counts the tensors among the arguments,
// and the words name the fields for the rest.
const std::map<std::string_view, std::string_view>& own_operations() {
  static const std::map<std::string_view, std::string_view> kTable = {
      {"aten.permute.default", "permute 1 dims"},
      {"aten.unsqueeze.default", "unsqueeze 1 dim"},
      {"aten.squeeze.dim", "squeeze 1 dim"},
      {"aten.select.int", "select 1 dim index"},
      {"aten.slice.Tensor", "slice 1 dim start end step"},
      {"aten.select_scatter.default", "select_scatter 2 dim index"},
      {"aten.slice_scatter.default", "slice_scatter 2 dim start end step"},
      {"aten.cat.default", "cat 1 dim"},
      {"aten.repeat.default", "repeat 1 times"},
      {"aten.clone.default", "clone 1"},
      {"aten.alias.default", "detach 1"},
      {"aten.copy_.default", "copy_ 2"},
      {"aten.index.Tensor", "index 2"},
      {"aten.view.default", "reshape 1"},
      {"aten._unsafe_view.default", "reshape 1"},
      {"aten.reshape.default", "reshape 1"},
      {"aten.squeeze.dims", "reshape 1"},
      {"aten.expand.default", "expand 1"},
      {"prims.convert_element_type.default", "to 1"},
      {"_c10d_functional.all_reduce.default", "all_reduce 1"},
      {"_c10d_functional.all_reduce_.default", "all_reduce 1"},
      {"_c10d_functional.all_gather_into_tensor.default", "all_gather_into_tensor 1"},
      {"_c10d_functional.reduce_scatter_tensor.default", "reduce_scatter_tensor 1"},
      {"_c10d_functional.all_to_all_single.default", "all_to_all_single 1"},
      {"_c10d_functional.wait_tensor.default", "wait_tensor 1"}};
  return kTable;
}

std::string dtype_of(const PrintedType& type) {
  static const std::map<std::string_view, std::string_view> kNames = {
      {"b8", "bool"},     {"u8", "uint8"},    {"i32", "int32"},   {"i64", "int64"},
      {"f16", "float16"}, {"f32", "float32"}, {"f64", "float64"}, {"bf16", "bfloat16"}};
  return std::string(kNames.contains(type.dtype) ? kNames.at(type.dtype) : type.dtype);
}

// The function that is being written. It is a value, so that an operation which does not fit can be taken back.
struct Draft {
  Json::Array inputs;
  Json::Array nodes;
  std::map<std::string, std::string> names;  // Ours, by the graph's.
  std::set<std::string> unread;
  std::set<std::string> in_flight;

  Json file(std::set<std::string> outputs) const {
    Json all = nodes;
    for (const std::string& collective : in_flight)
      all.push(Json::object({{"name", collective + "w"}, {"op", "wait_tensor"}, {"reads", Json::array({collective})}}));
    outputs.insert_range(unread);
    for (const std::string& collective : in_flight) outputs.insert(collective + "w");
    std::erase_if(outputs, [&](const std::string& name) { return in_flight.contains(name); });
    return Json::object({{"format", kFunctionFormat}, {"version", 1}, {"inputs", inputs}, {"nodes", std::move(all)}})
        .set("outputs", Json::list(outputs))
        .set("may_round", true);
  }
};

class Translator {
 public:
  Translator(const PrintedGraph& graph, std::size_t most_nodes) : graph_(graph), sizes_(graph), most_(most_nodes) {}

  LoggedFunctions run() && {
    for (const PrintedNode& node : graph_.nodes) {
      stop_if_due();
      earlier_[node.name] = &node;
      if (node.target.empty() || node.target == "other" || !node.size.empty()) continue;
      const Draft before = draft_;
      try {
        add(node);
      } catch (const InputError&) {
        draft_ = before;
        result_.left_out.insert(node.target);
      }
      if (draft_.nodes.size() + draft_.in_flight.size() >= most_) end_part();
    }
    end_part();
    result_.has_smaller_sizes = sizes_.shrinks();
    return std::move(result_);
  }

 private:
  [[noreturn]] static void refuse() { throw InputError("a function cannot hold it"); }

  Json typed(const std::optional<PrintedType>& type, Json fields) const {
    if (!type || type->shape.size() > kMostDimensions) refuse();
    return fields.set("shape", Json::list(sizes_.shape_of(*type)))
        .set("dtype", dtype_of(*type))
        .set("strides", Json::list(sizes_.strides_of(*type)));
  }

  std::string operand(const std::string& name) {
    if (!earlier_.contains(name)) refuse();
    if (!draft_.names.contains(name)) {
      const std::size_t number = draft_.inputs.size();
      Json input = typed(earlier_.at(name)->type, Json::object({{"name", text("x{}", number)}}));
      // An integer may be an index.
      const bool is_float = earlier_.at(name)->type->dtype.contains('f');
      input.set("start", is_float ? 1 : 0).set("step", is_float ? 2 + number % 4 : 1).set("period", is_float ? 7 : 2);
      draft_.inputs.push_back(std::move(input));
      draft_.names[name] = text("x{}", number);
    }
    draft_.unread.erase(draft_.names[name]);
    return draft_.names[name];
  }

  // Puts {"read": N} in place of each tensor, and a number in place of each symbolic size.
  Json spelled(const Json& value, Json::Array& reads) {
    if (value.is_array()) {
      Json list = Json::array();
      for (const Json& item : value.items()) list.push(spelled(item, reads));
      return list;
    }
    if (value.find("name") == nullptr) return value;
    const std::string& name = *value.find("name")->as<std::string>();
    if (earlier_.contains(name) && !earlier_.at(name)->size.empty()) return sizes_.of(earlier_.at(name)->size);
    reads.emplace_back(operand(name));
    return Json::object({{"read", reads.size() - 1}});
  }

  Json call(const PrintedNode& node, Json::Array& reads) {
    const std::vector<std::string> target = split(node.target, '.');
    if (target.size() != 3 || target[0] != "aten" || !kCalls.contains(text(" {} ", target[1]))) refuse();
    // The overload of `sum` without dimensions is no core operation.
    const bool is_total = node.target == "aten.sum.default";
    Json fields = Json::object({{"op", "call"}, {"target", is_total ? "aten.sum.dim_IntList" : node.target}});
    Json arguments = spelled(node.arguments, reads);
    fields.set("arguments", is_total ? arguments.push(Json::array()) : arguments);
    Json keywords;
    for (const auto& [key, value] : node.keywords.members()) keywords.set(key, spelled(value, reads));
    return typed(node.type, fields.set("keywords", std::move(keywords)));
  }

  Json own_operation(const PrintedNode& node, const std::vector<std::string>& words, Json::Array& reads) {
    const std::string& op = words[0];
    const std::span arguments = node.arguments.items();
    const std::size_t tensors = std::stoul(words[1]);
    if (arguments.size() < tensors) refuse();
    Json fields = Json::object({{"op", op}});
    for (const Json& tensor : arguments.first(tensors)) {
      if (tensor.is_array() && std::ranges::contains(tensor.items(), Json())) refuse();
      spelled(tensor, reads);
    }
    for (std::size_t i = tensors; i < arguments.size() && i - tensors + 2 < words.size(); ++i)
      fields.set(words[i - tensors + 2], spelled(arguments[i], reads));
    const Json type = typed(node.type, Json::object());
    if (op == "reshape" || op == "expand") fields.set("shape", *type.find("shape"));
    if (op == "to") fields.set("dtype", *type.find("dtype"));
    if (op.starts_with("slice") || op.starts_with("select")) fit_range(node, fields);
    if (node.target.starts_with("_c10d") && op != "wait_tensor") {
      const std::size_t group = groups_.try_emplace(arguments.back().line(), groups_.size()).first->second;
      fields.set("group", group % 2);
    }
    return fields;
  }

  // A range keeps its place in the dimension, in proportion.
  void fit_range(const PrintedNode& node, Json& fields) const {
    const Json* base = node.arguments.items().front().find("name");
    if (base == nullptr || !earlier_.at(*base->as<std::string>())->type) refuse();
    const std::vector<std::string>& shape = earlier_.at(*base->as<std::string>())->type->shape;
    const auto rank = static_cast<std::int64_t>(shape.size());
    const Json given = fields;
    const Field view(given, "");
    const std::int64_t dim = view.find("dim") ? view["dim"].integer() : 0;
    if (dim < -rank || dim >= rank) refuse();
    const std::string& size = shape[(dim + rank) % rank];
    const double whole = std::strtod(size.c_str(), nullptr);
    const auto small = static_cast<double>(sizes_.of(size));
    for (const char* key : {"start", "end", "index"}) {
      if (!view.find(key)) continue;
      const double place = view[key].number() * (whole > 0 ? small / whole : 1);
      const bool is_end = std::string_view(key) == "end";
      fields.set(key,
                 static_cast<std::int64_t>(std::clamp(is_end ? std::ceil(place) : std::floor(place), -small, small)));
    }
  }

  void add(const PrintedNode& node) {
    const auto own = own_operations().find(node.target);
    Json::Array reads;
    Json fields =
        own != own_operations().end() ? own_operation(node, split(own->second, ' '), reads) : call(node, reads);
    const std::string name = text("t{}", draft_.nodes.size());
    const std::string op = *fields.find("op")->as<std::string>();
    draft_.nodes.push_back(fields.set("name", name).set("reads", reads));
    if (op == "wait_tensor" && !reads.empty()) draft_.in_flight.erase(*reads.front().as<std::string>());
    if (op != "copy_") (fields.find("group") != nullptr ? draft_.in_flight : draft_.unread).insert(name);
    Meaning meaning;
    const Function function = parse_function(draft_.file({}).line(), "", meaning);
    // With two ranks and small sizes, a result may have another shape than its readers expect. Those get an input.
    const auto made = meaning.types.find(function.inputs.size() + draft_.nodes.size() - 1);
    const bool fits = made != meaning.types.end() && node.type && made->second.shape == sizes_.shape_of(*node.type);
    if (op != "copy_" && (fits || draft_.in_flight.contains(name))) draft_.names[node.name] = name;
  }

  void end_part() {
    std::set<std::string> outputs;
    for (const std::string& result : graph_.results) {
      if (draft_.names.contains(result) && draft_.names[result].starts_with('t')) outputs.insert(draft_.names[result]);
    }
    if (const Draft draft = std::exchange(draft_, {}); !draft.nodes.empty()) {
      Meaning meaning;
      const Function function = parse_function(draft.file(std::move(outputs)).line(), "a logged graph", meaning);
      result_.parts.push_back({function_text(function), function.nodes.size()});
    }
  }

  const PrintedGraph& graph_;
  const SmallSizes sizes_;
  std::size_t most_;
  std::map<std::string, const PrintedNode*> earlier_;
  std::map<std::string, std::size_t> groups_;
  Draft draft_;
  LoggedFunctions result_;
};

}  // namespace

LoggedFunctions functions_of_graph(std::string_view printed, std::size_t most_nodes) {
  const PrintedGraph graph = parse_printed_graph(printed);
  return Translator(graph, most_nodes).run();
}

}  // namespace peakfuzz::compile
