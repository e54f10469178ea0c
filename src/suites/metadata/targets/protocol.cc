// A request spells each node as an FX call, so a worker needs no table of operations.
#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/text.h"
#include "src/suites/metadata/graph/edits_file.h"
#include "src/suites/metadata/targets/target.h"
#include "src/tensor/literal_json.h"
#include "src/worker/worker_target.h"

namespace peakfuzz::metadata {
namespace {

using Names = IdVector<NodeId, std::string>;

Json argument_json(const Literal& literal) {
  if (std::holds_alternative<Device>(literal)) return Json::object({{"device", literal_text(literal)}});
  if (std::holds_alternative<Dtype>(literal) || std::holds_alternative<Format>(literal))
    return Json::object({{"torch", literal_text(literal)}});
  return literal_json(literal);
}

Json call_json(NodeId node, const Call& call, const Names& names) {
  constexpr std::array<std::string_view, 5> kKinds = {"placeholder", "output", "call_function", "call_method",
                                                      "call_module"};
  Json::Array args;
  for (const NodeId read : call.reads) args.push_back(Json::object({{"node", names[read]}}));
  if (call.is_output() || call.op->has(kReadsList)) {
    args = Json::Array(1, Json(std::move(args)));
  } else {
    args.resize(call.op->most_reads);
  }
  Json kwargs = Json::object();
  for (std::size_t i = 0; i < call.literals.size(); ++i) {
    const Parameter& parameter = call.op->parameters[i];
    if (call.is_input()) {
      kwargs.set(parameter.name, literal_json(call.literals[i]));
    } else if (parameter.keyword) {
      kwargs.set(parameter.name, argument_json(call.literals[i]));
    } else {
      args.push_back(argument_json(call.literals[i]));
    }
  }
  return Json::object({{"name", names[node]},
                       {"kind", kKinds[index_of(call.op->style)]},
                       {"target", call.op->target},
                       {"args", std::move(args)},
                       {"kwargs", std::move(kwargs)}});
}

Json step_json(const Step& step, const Names& names) {
  if (step.after.op == nullptr) return Json::object({{"remove", names[step.node]}});
  Json call = call_json(step.node, step.after, names);
  if (step.before.op != nullptr) return Json::object({{"set", std::move(call)}});
  return Json::object({{"add", std::move(call)}, {"before", names[step.next]}});
}

std::string members(const Request& request) {
  const Names names = request.sequence->usual_names();
  Json graph = Json::array();
  const TypedGraph& first = request.states.front().graph;
  for (const NodeId node : first.order()) graph.push(call_json(node, first[node], names));
  Json rounds = Json::array();
  for (const State& state : request.states.subspan(1)) {
    Json steps = Json::array();
    for (const Step& step : state.steps) steps.push(step_json(step, names));
    rounds.push(std::move(steps));
  }
  Json questions = Json::array();
  for (const Question& question : request.questions) questions.push(question_json(question, names));
  bool has_symbols = false;
  request.sequence->each_node([&](const Node& node) {
    has_symbols = has_symbols || is_symbolic_input(node.call) || node.call.op->group == Group::kDataDependent;
  });
  return text(R"("method": {}, "graph": {}, "has_symbols": {}, "rounds": {}, "reuses_addresses": {}, "questions": {})",
              quoted(request.method), graph.line(), has_symbols, rounds.line(), request.sequence->reuses_addresses,
              questions.line());
}

// Stale metadata can have any rank. One that is cut to the capacity still differs from every valid one.
Dims read_dims(const Field& list) {
  Dims dims;
  for (const Field& item : list.items()) {
    if (dims.size() < Dims::kCapacity) dims.push_back(item.integer());
  }
  return dims;
}

Tensor read_tensor(const Field& field) {
  return {read_dims(field["shape"]),
          read_dims(field["strides"]),
          field["offset"].integer(),
          field["dtype"].choice<Dtype>(kDtypeNames),
          field["device"].choice<Device>(kDeviceNames),
          static_cast<std::uint32_t>(field["storage"].natural())};
}

class ReplyReader {
 public:
  explicit ReplyReader(const Request& request) : request_(request), names_(request.sequence->usual_names()) {}

  Answer read(const Field& reply) const {
    Answer answer;
    for (const Field& branch : reply.items("covered"))
      answer.covered.push_back(static_cast<std::uint32_t>(branch.integer()));
    answer.declined = reply.string("declined", "");
    if (request_.method == kUpdate || request_.method == kPropagate) {
      const std::vector<Field> rounds = reply["rounds"].items();
      if (rounds.size() > request_.states.size()) reply["rounds"].fail("has more items than there are states");
      for (const Field& round : rounds) answer.rounds.push_back(read_round(round, answer.rounds.size()));
    } else if (answer.declined.empty()) {
      for (const Field& figure : reply["answers"].items()) answer.figures.push_back(figure.integer());
      if (answer.figures.size() != request_.questions.size()) reply["answers"].fail("must have one for each question");
    }
    return answer;
  }

 private:
  Round read_round(const Field& field, std::size_t state) const {
    const TypedGraph& graph = request_.states[state].graph;
    Round round;
    if (request_.method == kPropagate || field.find("full")) round.full = read_values(field["full"], graph, true);
    if (state == 0) return round;
    round.kept = read_values(field["kept"], graph, false);
    if (const auto recomputed = field.find("recomputed")) {
      round.recomputed.emplace();
      for (const Field& name : recomputed->items()) {
        const auto node = static_cast<NodeId>(std::ranges::find(names_, name.string()) - names_.begin());
        if (!graph.has(node)) name.fail("is not in the graph");
        round.recomputed->push_back(node);
      }
    }
    if (const auto raised = field.find("raised"))
      round.raised = {TargetError::Type::kCrash, (*raised)["place"].string(), (*raised)["error"].string()};
    if (const auto elsewhere = field.find("elsewhere")) {
      round.other_sizes = (*elsewhere)["sizes"].string();
      round.other_full = read_values((*elsewhere)["full"], graph, true);
      round.other_kept = read_values((*elsewhere)["kept"], graph, false);
    }
    return round;
  }

  Values read_values(const Field& object, const TypedGraph& graph, bool whole) const {
    Values values(graph.id_count());
    for (const NodeId node : graph.order()) {
      if (node == kOutputNode || !(whole || object.find(names_[node]))) continue;
      const Field field = object[names_[node]];
      values[node].is_tuple = field.json().is_array();
      for (const Field& tensor : values[node].is_tuple ? field.items() : std::vector{field})
        values[node].tensors.push_back(read_tensor(tensor));
    }
    return values;
  }

  const Request& request_;
  Names names_;
};

// See WorkerTarget for the meaning of each member.
struct Protocol {
  using Target = metadata::Target;
  using Request = metadata::Request;
  using Answer = metadata::Answer;
  static constexpr std::string_view kSuite = "metadata";
  static constexpr double kHangSeconds = 1;

  static Capabilities read_hello(const Worker& worker, const Field& hello) {
    Capabilities offered = {.fixed_outputs = hello.flag("fixed_outputs", false),
                            .functions_only = hello.flag("functions_only", false)};
    const std::vector<Field> listed = hello["methods"].items();
    for (const std::string_view method : kMethods) {
      if (std::ranges::any_of(listed, [&](const Field& field) { return field["name"].string() == method; }))
        offered.methods.emplace_back(method);
    }
    for (auto [key, targets] : {std::pair("fallbacks", &offered.lowering.fallbacks),
                                std::pair("realizes_inputs", &offered.lowering.realizes_inputs)}) {
      if (hello.find(key)) targets->clear();
      for (std::string& target : hello.strings(key)) targets->insert(std::move(target));
    }
    if (offered.methods.empty()) throw HarnessError(text("{} has no methods of the metadata suite", worker.name()));
    return offered;
  }

  // Each round propagates the whole graph, and one operation on symbolic sizes can take a tenth of a second.
  static double slowdown(const Request& request) {
    return 1 + static_cast<double>(request.sequence->nodes.size() * (1 + request.sequence->edits.size())) / 25;
  }

  static std::string write(const Request& request, const Request* /*previous*/, const Worker& /*worker*/,
                           const Capabilities& /*offered*/) {
    return members(request);
  }

  static Answer read(const Field& reply, const Request& request) { return ReplyReader(request).read(reply); }
};

}  // namespace

std::unique_ptr<Target> worker_target(const TargetSpec& spec) { return std::make_unique<WorkerTarget<Protocol>>(spec); }

Json question_json(const Question& question, const IdVector<NodeId, std::string>& names) {
  Json json = Json::object({{"node", names[question.node]}});
  if (const auto [module, function] = question.pattern; module != nullptr)
    json.set("module", module->target)
        .set(function->style == Style::kFunction ? "function" : "method", function->target);
  return json;
}

}  // namespace peakfuzz::metadata
