#include <algorithm>
#include <set>
#include <utility>

#include "src/base/text.h"
#include "src/engine/judging.h"
#include "src/engine/profile.h"
#include "src/metadata/updater.h"
#include "src/targets/metadata/faults.h"
#include "src/targets/metadata/target.h"

namespace peakfuzz::metadata {
namespace {

class NativeTarget final : public Target {
 public:
  explicit NativeTarget(const std::vector<std::string>& plants) : planted_(faults_named(plants, planted_faults())) {
    info_ = {.name = "native", .methods = {kMethods.begin(), kMethods.end()}};
    for (const std::string_view method : kMethods) {
      if (method != kUpdate && !std::ranges::contains(planted_, method, &PlantedFault::method))
        info_.references.emplace_back(method);
    }
  }

  const TargetInfo& info() const override { return info_; }

  std::vector<Answer> run(std::span<const Request> requests, bool /*impatient*/) override {
    const InPhase running(Phase::kTarget);
    std::vector<Answer> answers(requests.size());
    for (std::size_t i = 0; i < requests.size(); ++i) {
      ran_.insert(*std::ranges::find(kMethods, requests[i].method));
      if (requests[i].method == kUpdate) {
        update(requests[i], answers[i]);
      } else if (requests[i].method == kPropagate) {
        answers[i].rounds.emplace_back();
      } else {
        ask(requests[i], answers[i]);
      }
    }
    return answers;
  }

  std::string repro(const Request& /*request*/, std::string_view /*check*/, const Json& /*evidence*/) override {
    return "";
  }

  Tally tally(bool /*with_coverage*/) override {
    Tally tally = {.target = info_.name};
    for (const std::string_view method : ran_) {
      tally.sources[std::string(method)] = {method == kUpdate      ? "src/metadata/updater.cc"
                                            : method == kPropagate ? "src/metadata/typed_graph.cc"
                                                                   : "src/metadata/queries.cc"};
    }
    for (const PlantedFault* fault : planted_) {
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
    for (const PlantedFault* fault : planted_) {
      if (fault->wrap_detector != nullptr) detectors.push_back(fault->wrap_detector(*detectors.back()));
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

  void ask(const Request& request, Answer& answer) const {
    const State& state = request.states.front();
    std::optional<TypedGraph> misread;
    for (const PlantedFault* fault : planted_) {
      if (fault->method != request.method) continue;
      if (!misread) misread = state.graph;
      for (const NodeId node : state.graph.order()) {
        Step step = {node, (*misread)[node], (*misread)[node]};
        fault->misread(step.after);
        misread->apply(step);
      }
    }
    for (const Question& question : request.questions) {
      answer.figures.push_back(
          answer_natively(request.method, misread ? *misread : state.graph, state.values, question, info_.lowering));
    }
  }

  std::vector<const PlantedFault*> planted_;
  TargetInfo info_;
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
