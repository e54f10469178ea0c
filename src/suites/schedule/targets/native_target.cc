#include <algorithm>
#include <exception>
#include <optional>
#include <set>

#include "src/base/activity.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/profile.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/memory/tracker.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/targets/faults.h"
#include "src/suites/schedule/targets/recorder.h"
#include "src/suites/schedule/targets/target.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kNodesOfLongWork = 1000;

void estimate(const Plan& plan, const Request& request, Answer& answer) {
  const Order order = request.order != nullptr ? *request.order : starting_order(plan.graph);
  Timeline timeline = estimate_timeline(plan, order);
  std::vector<Bytes> windows;
  windows.reserve(request.windows.size());
  for (const Window window : request.windows) windows.push_back(window_peak(timeline, window));
  answer.estimates.push_back({.name = "pairs", .peak = peak_of(timeline), .timeline = std::move(timeline)});
  answer.estimates.push_back({.name = "steps", .steps = estimate_steps(plan, order)});
  answer.estimates.push_back({.name = "windows", .windows = std::move(windows)});
}

std::string file_of(std::string_view method) {
  if (method == kRaiseMethod) return "raise_iterative";
  if (method == kSinkMethod) return "sink_iterative";
  if (method == "reorder_for_peak_memory") return "peak_memory";
  const bool is_list = method == "raise_comms" || method == "sink_waits" || method == "reorder_compute_for_overlap";
  return is_list ? "list_overlap" : std::string(method);
}

// The native unit of work is a move that the tracker is asked about.
class Counter final : public ForwardingTracker {
 public:
  Counter(Tracker& inner, Answer& answer) : ForwardingTracker(inner), answer_(answer) {}

  void start(const Plan& plan) override {
    answer_.work = plan.size();
    ForwardingTracker::start(plan);
  }
  const Preview& preview(Move move) override {
    answer_.work = answer_.work.value_or(0) + 1;
    return ForwardingTracker::preview(move);
  }

 private:
  Answer& answer_;
};

class NativeTarget final : public Target {
 public:
  explicit NativeTarget(const std::vector<std::string>& plants) : planted_(faults_named(plants, planted_faults())) {
    capabilities_ = {.estimates = true, .counts_work = true, .is_reference = plants.empty()};
    for (const Method& method : methods()) {
      capabilities_.methods.push_back({.name = std::string(method.name),
                                       .budget = method.promises({}).budget,
                                       .invariant = {"repeat", "rename", "scale"},
                                       .bounded_work = true});
      if (method.name == kRaiseMethod) capabilities_.methods.back().budget_setting = Setting::kRaiseBudget;
      if (method.name == kSinkMethod) capabilities_.methods.back().budget_setting = Setting::kSinkBudget;
    }
  }

  void run(std::span<const Request> requests, std::span<Answer> answers, bool /*impatient*/) override {
    const InPhase running(Phase::kTarget);
    has_run_ = true;
    std::optional<Plan> plan;
    Activity activity;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      stop_if_due();
      if (requests[i].graph->node_count() >= kNodesOfLongWork)
        activity.describe(text("running {}", requests[i].method));
      if (!plan || &plan->graph != requests[i].graph) plan.emplace(*requests[i].graph);
      answers[i].clear();
      try {
        run_with_faults(*plan, requests[i], answers[i]);
      } catch (const std::logic_error& error) {
        answers[i].error = {TargetError::Type::kCrash, "throws std::logic_error", error.what()};
      }
    }
  }

  Tally tally(bool /*with_coverage*/) override {
    Tally tally = {.target = name_,
                   .sources = {{std::string(kEstimateMethod), {"src/suites/schedule/memory/estimate.cc"}}}};
    for (const MethodInfo& method : capabilities_.methods)
      tally.sources[method.name] = {"src/suites/schedule/reorder/" + file_of(method.name) + ".cc"};
    for (const PlantedFault<Injection>* fault : planted_) {
      if (has_run_ && !reached_.contains(fault))
        tally.not_tested.push_back(
            {std::string(fault->name), text("it is planted in {}, which did not run", fault->method)});
    }
    return tally;
  }

 private:
  void run_with_faults(const Plan& plan, const Request& request, Answer& answer) {
    const auto applies = [&](const PlantedFault<Injection>* fault) { return fault->method == request.method; };
    Counter counter(tracker_, answer);
    Tracker* tracker = request.count ? static_cast<Tracker*>(&counter) : &tracker_;
    if (std::ranges::none_of(planted_, applies)) return run_one(plan, request, *request.settings, *tracker, answer);
    Draft seen(plan.graph);
    Settings settings = *request.settings;
    std::vector<std::unique_ptr<Tracker>> wrappers;
    for (const PlantedFault<Injection>* fault : planted_) {
      if (!applies(fault)) continue;
      reached_.insert(fault);
      if (fault->injection.edit_graph != nullptr) fault->injection.edit_graph(plan.graph, seen);
      if (fault->injection.edit_settings != nullptr) fault->injection.edit_settings(settings);
      if (fault->injection.wrap_tracker != nullptr)
        tracker = wrappers.emplace_back(fault->injection.wrap_tracker(*tracker)).get();
    }
    const Graph graph = seen.build();
    run_one(Plan(graph), request, settings, *tracker, answer);
    for (const PlantedFault<Injection>* fault : planted_) {
      if (applies(fault) && fault->injection.edit_answer != nullptr)
        fault->injection.edit_answer(plan, request, answer);
    }
  }

  static void run_one(const Plan& plan, const Request& request, const Settings& settings, Tracker& tracker,
                      Answer& answer) {
    if (request.method == kEstimateMethod) return estimate(plan, request, answer);
    Recorder recorder(tracker, answer);
    Schedule schedule =
        find_method(request.method)->run({plan, settings, request.count || request.order_only ? tracker : recorder});
    recorder.flush();
    answer.order = std::move(schedule.order);
    answer.peak = estimate_peak(plan, answer.order);
    if (!request.cover) return;
    for (const Stop& stop : schedule.stops) {
      const std::uint32_t reach = std::min(stop.moves, 3U) * 4 + std::min(stop.grouped, 3U);
      answer.covered.push_back(static_cast<std::uint32_t>(stop.reason) * 16 + reach);
    }
  }

  std::vector<const PlantedFault<Injection>*> planted_;
  std::set<const PlantedFault<Injection>*> reached_;
  bool has_run_ = false;
  IncrementalTracker tracker_;
};

}  // namespace

std::span<const PlantedFault<Injection>> planted_faults() {
  static const auto kAll = [] {
    std::vector<PlantedFault<Injection>> all;
    for (const auto table : {input_faults(), tracker_faults(), answer_faults(), cost_faults()}) all.append_range(table);
    return all;
  }();
  return kAll;
}

std::unique_ptr<Target> native_target(const std::vector<std::string>& plants) {
  return std::make_unique<NativeTarget>(plants);
}

}  // namespace peakfuzz::schedule
