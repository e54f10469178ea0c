
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/targets/messages.h"
#include "src/suites/schedule/targets/target.h"
#include "src/worker/worker_target.h"

namespace peakfuzz::schedule {
namespace {

// See WorkerTarget for the meaning of each member.
struct Protocol {
  using Target = schedule::Target;
  using Request = schedule::Request;
  using Answer = schedule::Answer;
  static constexpr std::string_view kSuite = "schedule";
  static constexpr double kHangSeconds = 0.5;

  static Capabilities read_hello(const Worker& worker, const Field& hello) {
    Capabilities offered = schedule::read_hello(hello);
    offered.estimates = worker.has("estimate");
    offered.counts_work = worker.has("count");
    if (offered.methods.empty() && !offered.estimates)
      throw HarnessError(text("{} has no methods to test", worker.name()));
    return offered;
  }

  // A pass that is quadratic or worse is slow on a large graph without hanging.
  static double slowdown(const Request& request) {
    const auto nodes = static_cast<double>(request.graph->node_count());
    return 1 + nodes * nodes / 250'000;
  }

  static std::string write(const Request& request, const Request* previous, const Worker& worker,
                           const Capabilities& offered) {
    const bool same_case =
        previous != nullptr && request.graph == previous->graph && request.settings == previous->settings;
    std::string out = "\"method\": " + quoted(request.method);
    if (!same_case || !worker.has("same_graph")) {
      Settings obeyed = *request.settings;
      for (const Setting setting : all_settings()) {
        if (offered.fixed.has(setting)) obeyed.unset(setting);
      }
      out += text(R"(, "graph": {}, "settings": {})", graph_line(*request.graph), obeyed.json().line());
    }
    if (request.order != nullptr) out += ", \"order\": " + Json::list(names_of(*request.graph, *request.order)).line();
    Json windows;
    for (const Window window : request.windows) windows.push(Json::array({window.first, window.last}));
    if (!windows.is_null()) out += ", \"windows\": " + windows.line();
    if (request.explain && worker.has("explain")) out += ", \"explain\": true";
    if (request.count && offered.counts_work) out += ", \"count\": true";
    return out;
  }

  static Answer read(const Field& reply, const Request& request) {
    Answer answer;
    read_answer(reply, request, nodes_by_name(*request.graph), answer);
    return answer;
  }
};

}  // namespace

std::unique_ptr<Target> worker_target(const TargetSpec& spec) { return std::make_unique<WorkerTarget<Protocol>>(spec); }

}  // namespace peakfuzz::schedule
