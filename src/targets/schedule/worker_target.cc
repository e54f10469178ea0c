#include <algorithm>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/text.h"
#include "src/graph/graph_file.h"
#include "src/targets/schedule/messages.h"
#include "src/targets/schedule/target.h"
#include "src/targets/worker/worker.h"

namespace peakfuzz {
namespace {

class WorkerTarget final : public Target {
 public:
  explicit WorkerTarget(const TargetSpec& spec) : worker_(spec, "schedule"), timeout_seconds_(spec.timeout_seconds) {
    try {
      info_ = read_hello(Field(worker_.hello(), "the worker's first message"));
    } catch (const InputError& error) {
      throw HarnessError(error.what());
    }
    info_.name = worker_.name();
    info_.estimates = worker_.has("estimate");
    info_.counts_work = worker_.has("count");
    if (info_.methods.empty() && !info_.estimates) throw HarnessError(text("{} has no methods to test", info_.name));
  }

  const TargetInfo& info() const override { return info_; }

  void run(std::span<const Request> requests, std::span<Answer> answers, bool impatient) override {
    if (requests.empty()) return;
    const auto same_case = [&](std::size_t i) {
      return i > 0 && requests[i].graph == requests[i - 1].graph && requests[i].settings == requests[i - 1].settings;
    };
    const auto request_text = [&](std::size_t i, bool continues) {
      return members(requests[i], !(continues && same_case(i) && worker_.has("same_graph")));
    };
    const std::vector<Reply> replies =
        worker_.ask(requests.size(), request_text, patience(*requests[0].graph, impatient));
    NodesByName nodes;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (!same_case(i)) nodes = nodes_by_name(*requests[i].graph);
      answers[i].clear();
      answers[i].mishap = replies[i].mishap;
      if (answers[i].mishap) continue;
      try {
        read_answer(Field(replies[i].body, "The reply"), requests[i], nodes, answers[i]);
      } catch (const InputError& error) {
        answers[i].mishap = {Mishap::Type::kCrash, "the reply breaks the protocol", error.what()};
      }
    }
  }

  std::string repro(const Request& request, std::string_view check, const Json& evidence) override {
    return worker_.repro(check, evidence, members(request, true));
  }

  Tally tally(bool with_coverage) override { return worker_.tally(with_coverage); }

 private:
  // A pass that is quadratic or worse is slow on a large graph without hanging.
  double patience(const Graph& graph, bool impatient) const {
    const auto nodes = static_cast<double>(graph.node_count());
    const double base = impatient ? std::min(timeout_seconds_, std::max(0.5, timeout_seconds_ / 20)) : timeout_seconds_;
    return base * (1 + nodes * nodes / 250'000);
  }

  std::string members(const Request& request, bool with_case) const {
    std::string out = "\"method\": " + quoted(request.method);
    if (with_case) {
      Settings obeyed = *request.settings;
      for (const Setting setting : all_settings()) {
        if (info_.fixed.has(setting)) obeyed.unset(setting);
      }
      out += text(R"(, "graph": {}, "settings": {})", graph_line(*request.graph), obeyed.json().line());
    }
    if (request.order != nullptr) out += ", \"order\": " + order_json(*request.graph, *request.order).line();
    Json windows;
    for (const Window window : request.windows) windows.push(Json::array({window.first, window.last}));
    if (!windows.is_null()) out += ", \"windows\": " + windows.line();
    if (request.explain && worker_.has("explain")) out += ", \"explain\": true";
    if (request.count && info_.counts_work) out += ", \"count\": true";
    if (request.cover && worker_.has("coverage")) out += ", \"cover\": true";
    return out;
  }

  Worker worker_;
  double timeout_seconds_;
  TargetInfo info_;
};

}  // namespace

std::unique_ptr<Target> worker_target(const TargetSpec& spec) { return std::make_unique<WorkerTarget>(spec); }

}  // namespace peakfuzz
