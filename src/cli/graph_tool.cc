#include "src/cli/graph_tool.h"

#include <optional>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/conclusion.h"
#include "src/cli/setup.h"
#include "src/suites/schedule/forms.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz {
using namespace schedule;

void require_method(const Target& target, std::string_view method) {
  if (target.capabilities().find(method) != nullptr) return;
  if (find_method(method) != nullptr) throw HarnessError(text("{} has no {}", target.name(), method));
  throw InputError(text("no method is named {}; see `peakfuzz list methods`", quoted(method)));
}

Answer ask_once(Target& target, const Graph& graph, const Settings& settings, std::string_view method) {
  const MethodInfo* offered = target.capabilities().find(method);
  const bool functional = offered != nullptr && offered->functional;
  const std::optional<Graph> form = functional ? std::optional(functional_form(graph)) : std::nullopt;
  return target.ask({.graph = form ? &*form : &graph, .settings = &settings, .method = method});
}

GraphTool::GraphTool(const Options& options)
    : spec_(target_spec(options.target, options.verbose)), file_(read_graph(options.paths.front())) {
  for (const std::string& assignment : options.settings) file_.settings.assign(assignment);
  target_ = spec_.is_native() ? native_target(spec_.plants) : worker_target(spec_);
}

Answer GraphTool::ask(const Graph& about, std::string_view method) {
  const Capabilities& offered = target_->capabilities();
  if (method != kEstimateMethod) {
    require_method(*target_, method);
  } else if (!offered.estimates) {
    throw HarnessError(text("{} has no {}", target_->name(), method));
  }
  Answer answer = ask_once(*target_, about, file_.settings, method);
  if (answer.error) {
    throw HarnessError(text("{} gave no answer ({}); `peakfuzz check` makes a finding of that\n{}", display(method),
                            answer.error->place, answer.error->message));
  }
  return answer;
}

bool GraphTool::takes_fx_graphs(std::string_view method) const {
  const MethodInfo* offered = target_->capabilities().find(method);
  return offered != nullptr && offered->functional;
}

void GraphTool::finish() { require_patch_reached(spec_, target_->tally(false)); }

}  // namespace peakfuzz
