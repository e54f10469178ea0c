#include <algorithm>
#include <set>
#include <utility>

#include "src/base/text.h"
#include "src/engine/profile.h"
#include "src/suites/metadata/passes/updater.h"
#include "src/suites/metadata/targets/faults.h"
#include "src/suites/metadata/targets/target.h"

namespace peakfuzz::metadata {
namespace {

class NativeTarget final : public Target {
 public:
  explicit NativeTarget(const std::vector<std::string>& plants) : planted_(faults_named(plants, planted_faults())) {
    capabilities_ = {.methods = {kMethods.begin(), kMethods.end()}};
    for (const std::string_view method : kMethods) {
      if (method != kUpdate && !std::ranges::contains(planted_, method, &PlantedFault<Injection>::method))
        capabilities_.references.emplace_back(method);
    }
  }

  void run(std::span<const Request> requests, std::span<Answer> answers, bool /*impatient*/) override {
    const InPhase running(Phase::kTarget);

    for (std::size_t i = 0; i < requests.size(); ++i) {
      answers[i] = {};
      ran_.insert(*std::ranges::find(kMethods, requests[i].method));
      if (requests[i].method == kUpdate) {
        update(requests[i], answers[i]);
      } else if (requests[i].method == kPropagate) {
        answers[i].rounds.emplace_back();
      } else {
        answer_questions(requests[i], answers[i]);
      }
    }
  }

  Tally tally(bool /*with_coverage*/) override {
    Tally tally = {.target = name_};
    for (const std::string_view method : ran_) {
      tally.sources[std::string(method)] = {method == kUpdate      ? "src/suites/metadata/passes/updater.cc"
                                            : method == kPropagate ? "src/suites/metadata/graph/typed_graph.cc"
                                                                   : "src/suites/metadata/passes/queries.cc"};
    }
    for (const PlantedFault<Injection>* fault : planted_) {
      if (!ran_.empty() && !ran_.contains(fault->method))
        tally.not_tested.push_back(
            {std::string(fault->name), text("it is planted in {}, which did not run", fault->method)});
    }
    return tally;
  }

 private:
  void update(const Request& request, Answer& answer) const {
    std::vector<std::unique_ptr<ChangeDetector>> detectors;
    detectors.push_back(std::make_unique<ChangeDetector>());
    for (const PlantedFault<Injection>* fault : planted_) {
      if (fault->injection.wrap_detector != nullptr)
        detectors.push_back(fault->injection.wrap_detector(*detectors.back()));
    }
    TypedGraph graph = request.states.front().graph;
    Updater updater(graph, request.states.front().values, *detectors.back());
    answer.rounds.emplace_back();
    for (const State& state : request.states.subspan(1)) {
      for (const Step& step : state.steps) graph.apply(step);
      std::vector<NodeId> recomputed = updater.update();
      answer.rounds.push_back({.kept = updater.values(), .recomputed = std::move(recomputed)});
    }
  }

  void answer_questions(const Request& request, Answer& answer) const {
    const State& state = request.states.front();
    std::optional<TypedGraph> misread;
    for (const PlantedFault<Injection>* fault : planted_) {
      if (fault->method != request.method) continue;
      if (!misread) misread = state.graph;
      for (const NodeId node : state.graph.order()) {
        Step step = {node, (*misread)[node], (*misread)[node]};
        fault->injection.misread(step.after);
        misread->apply(step);
      }
    }
    for (const Question& question : request.questions) {
      answer.figures.push_back(answer_natively(request.method, misread ? *misread : state.graph, state.values, question,
                                               capabilities_.lowering));
    }
  }

  std::vector<const PlantedFault<Injection>*> planted_;
  std::set<std::string_view> ran_;
};

}  // namespace

std::unique_ptr<Target> native_target(const std::vector<std::string>& plants) {
  return std::make_unique<NativeTarget>(plants);
}

std::int64_t answer_natively(std::string_view method, const TypedGraph& graph, const Values& values,
                             const Question& question, const Lowering& lowering) {
  if (method == kFlops) return count_flops(graph, question.node, values);
  const bool holds = method == kRealized ? is_realized(graph, question.node, lowering)
                                         : matches(graph, question.node, question.pattern);
  return holds ? 1 : 0;
}

}  // namespace peakfuzz::metadata
