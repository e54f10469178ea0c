#include "src/suites/compile/target.h"

#include <algorithm>
#include <array>

#include "src/engine/features.h"
#include "src/suites/compile/function/source.h"
#include "src/worker/worker_target.h"

namespace peakfuzz::compile {
namespace {

constexpr std::array<std::string_view, 4> kRouteNames = {"fast", "stock", "script", "eager"};

// The others can be given to the compiler as the graph that Dynamo would make of them.
bool needs_dynamo(const Function& function) {
  return function.is_dynamic() || function.has(Kind::kSizeFromData) || function.has_blocks() ||
         std::ranges::any_of(function.inputs, [](const Input& in) { return in.shares.has_value(); });
}

struct Protocol {
  using Target = compile::Target;
  using Request = compile::Request;
  using Answer = compile::Answer;
  static constexpr std::string_view kSuite = "compile";
  static constexpr double kHangSeconds = 10;

  static Capabilities read_hello(const Worker& /*worker*/, const Field& hello) {
    return {hello.strings("methods"), hello.strings("reordering"), hello.strings("options"),
            hello["has_compiler"].flag()};
  }

  // The worker times each compile itself. This is only for one that is stuck outside of Python.
  static double slowdown(const Request& request) {
    return (request.route == Route::kFast ? 30 : 120) *
           std::max(1.0, static_cast<double>(request.judged->nodes()) / 40);
  }

  static std::string write(const Request& request, const Request* /*previous*/, const Worker& /*worker*/,
                           const Capabilities& /*capabilities*/) {
    const Function& function = request.judged->function;
    Json options = Json(function.settings).erase("dynamic");
    if (function.has(Kind::kDraw)) options.set("fallback_random", true);
    Json calls = Json::array();
    for (const Node& node : function.nodes) {
      if (node.op->kind == Kind::kOpaque) calls.push(*node.call.find("target"));
    }
    Json inexact = Json::array();
    for (const Observed& observed : request.judged->meaning.observed) {
      if (!observed.is_known()) inexact.push(observed.name);
    }
    for (const Input& input : function.inputs) {
      if (input.requires_grad && function.may_round) inexact.push(function.name(input.id) + ".grad");
    }
    Json members = Json::object({{"route", kRouteNames[static_cast<std::size_t>(request.route)]},
                                 {"source", module_source(function, request.judged->meaning)},
                                 {"options", std::move(options)},
                                 {"calls", std::move(calls)},
                                 {"inexact", std::move(inexact)},
                                 {"groups", function.groups()},
                                 {"is_uneven", function.has(Kind::kUnevenBatch)},
                                 {"blames", request.blames},
                                 {"trains", function.trains()},
                                 {"dynamic", function.is_dynamic()},
                                 {"needs_dynamo", needs_dynamo(function)},
                                 {"is_large", is_large(request.judged->meaning)},
                                 {"seconds", request.seconds},
                                 {"scratch", request.scratch}});
    if (const Failure* failure = request.failure) {
      members.set("failure", Json::object({{"method", failure->cause.method},
                                           {"check", failure->cause.check},
                                           {"evidence", failure->evidence}}));
    }
    const std::string line = members.line();
    return line.substr(1, line.size() - 2);
  }

  static Answer read(const Field& reply, const Request& /*request*/) {
    Answer answer = {.declined = reply.string("declined", ""),
                     .detail = reply.string("detail", ""),
                     .checks = reply.strings("checks"),
                     .stages = reply.strings("stages"),
                     .changed = reply.strings("changed"),
                     .route = reply.string("route", ""),
                     .shows = reply.flag("shows", false)};
    for (const Field& rank : reply.items("eager")) {
      answer.eager.emplace_back();
      for (const Field& tensor : rank.items()) {
        Summary& summary = answer.eager.back().emplace_back(tensor["dtype"].string());
        for (const Field& size : tensor.items("shape")) summary.shape.push_back(size.natural());
        summary.checksum = tensor["checksum"].integer();
      }
    }
    for (const Field& pair : reply.items("sharing"))
      answer.eager_sharing.emplace_back(pair["a"].natural(), pair["b"].natural());
    for (const Field& fault : reply.items("faults"))
      answer.faults.emplace_back(fault["check"].string(), fault["evidence"].json());
    for (const Field& branch : reply.items("covered")) answer.covered.push_back(make_feature(0, branch.natural()));
    return answer;
  }
};

// As `_summary` in the worker's _suite.py.
Summary summary_of(const Observed& observed, std::size_t rank) {
  const Array& array = observed.arrays[rank];
  Summary summary = {std::string(name_of(array.type.dtype)), {array.shape().begin(), array.shape().end()}};
  if (!observed.is_known()) return summary;
  for (std::int64_t i = 0; const double value : array.values)
    summary.checksum += static_cast<std::int64_t>(value) * (i++ % 1021 + 1);
  return summary;
}

}  // namespace

std::unique_ptr<Target> worker_target(const TargetSpec& spec) { return std::make_unique<WorkerTarget<Protocol>>(spec); }

std::string disagreement(const Meaning& meaning, const Answer& answer) {
  const std::vector<Observed>& observed = meaning.observed;
  for (std::size_t i = 0; i < observed.size(); ++i) {
    for (std::size_t rank = 0; rank < observed[i].arrays.size(); ++rank) {
      const bool is_given = rank < answer.eager.size() && i < answer.eager[rank].size();
      if (!is_given || answer.eager[rank][i] != summary_of(observed[i], rank)) return observed[i].name;
    }
  }
  // The gradients come after what the interpreter sees.
  auto actual = answer.eager_sharing;
  std::erase_if(actual,
                [&](const std::pair<std::size_t, std::size_t>& pair) { return pair.second >= observed.size(); });
  return meaning.sharing == actual ? "" : "what shares memory";
}

}  // namespace peakfuzz::compile
