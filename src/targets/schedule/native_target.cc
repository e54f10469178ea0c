#include <algorithm>
#include <exception>
#include <optional>
#include <set>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/profile.h"
#include "src/graph/draft.h"
#include "src/memory/estimate.h"
#include "src/memory/plan.h"
#include "src/memory/tracker.h"
#include "src/reorder/methods.h"
#include "src/targets/schedule/faults.h"
#include "src/targets/schedule/recorder.h"
#include "src/targets/schedule/target.h"

namespace peakfuzz {
namespace {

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
  explicit NativeTarget(const std::vector<std::string>& plants) {
    const std::vector<const PlantedFault*> known = planted_faults();
    for (const std::string& name : plants) {
      const auto found = std::ranges::find(known, name, &PlantedFault::name);
      if (found == known.end())
        throw InputError(text("--plant: no fault is named {}; see `peakfuzz list faults`", quoted(name)));
      planted_.push_back(*found);
    }
    info_ = {.name = "native", .estimates = true, .counts_work = true, .is_reference = plants.empty()};
    for (const Method& method : methods()) {
      info_.methods.push_back({.name = std::string(method.name),
                               .budget = method.promises({}).budget,
                               .invariant = {"repeat", "rename", "scale"},
                               .bounded_work = true});
      if (method.name == kRaiseMethod) info_.methods.back().budget_setting = Setting::kRaiseBudget;
      if (method.name == kSinkMethod) info_.methods.back().budget_setting = Setting::kSinkBudget;
    }
  }

  const TargetInfo& info() const override { return info_; }

  void run(std::span<const Request> requests, std::span<Answer> answers, bool /*impatient*/) override {
    const InPhase running(Phase::kTarget);
    has_run_ = true;
    std::optional<Plan> plan;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (!plan || &plan->graph != requests[i].graph) plan.emplace(*requests[i].graph);
      answers[i].clear();
      try {
        run_with_faults(*plan, requests[i], answers[i]);
      } catch (const std::logic_error& error) {
        answers[i].mishap = {Mishap::Type::kCrash, "throws std::logic_error", error.what()};
      }
    }
  }

  std::string repro(const Request& /*request*/, std::string_view /*check*/, const Json& /*evidence*/) override {
    return "";
  }

  Tally tally(bool /*with_coverage*/) override {
    Tally tally = {.target = info_.name, .sources = {{std::string(kEstimateMethod), {"src/memory/estimate.cc"}}}};
    for (const MethodInfo& method : info_.methods)
      tally.sources[method.name] = {"src/reorder/" + file_of(method.name) + ".cc"};
    for (const PlantedFault* fault : planted_) {
      if (has_run_ && !reached_.contains(fault))
        tally.not_tested.push_back(
            {std::string(fault->name), text("it is planted in {}, which did not run", fault->method)});
    }
    return tally;
  }

 private:
  void run_with_faults(const Plan& plan, const Request& request, Answer& answer) {
    const auto applies = [&](const PlantedFault* fault) { return fault->method == request.method; };
    Counter counter(tracker_, answer);
    Tracker* tracker = request.count ? static_cast<Tracker*>(&counter) : &tracker_;
    if (std::ranges::none_of(planted_, applies)) return run_one(plan, request, *request.settings, *tracker, answer);
    Draft seen(plan.graph);
    Settings settings = *request.settings;
    std::vector<std::unique_ptr<Tracker>> wrappers;
    for (const PlantedFault* fault : planted_) {
      if (!applies(fault)) continue;
      reached_.insert(fault);
      if (fault->edit_graph != nullptr) fault->edit_graph(plan.graph, seen);
      if (fault->edit_settings != nullptr) fault->edit_settings(settings);
      if (fault->wrap_tracker != nullptr) tracker = wrappers.emplace_back(fault->wrap_tracker(*tracker)).get();
    }
    const Graph graph = seen.build();
    run_one(Plan(graph), request, settings, *tracker, answer);
    for (const PlantedFault* fault : planted_) {
      if (applies(fault) && fault->edit_answer != nullptr) fault->edit_answer(plan, request, answer);
    }
  }

  static void run_one(const Plan& plan, const Request& request, const Settings& settings, Tracker& tracker,
                      Answer& answer) {
    if (request.method == kEstimateMethod) return estimate(plan, request, answer);
    Recorder recorder(tracker, answer);
    Schedule schedule = find_method(request.method)->run({plan, settings, request.count ? tracker : recorder});
    recorder.flush();
    answer.order = std::move(schedule.order);
    answer.peak = estimate_peak(plan, answer.order);
    if (!request.cover) return;
    for (const Stop& stop : schedule.stops) {
      const std::uint32_t reach = std::min(stop.moves, 3U) * 4 + std::min(stop.grouped, 3U);
      answer.covered.push_back(static_cast<std::uint32_t>(stop.reason) * 16 + reach);
    }
  }

  TargetInfo info_;
  std::vector<const PlantedFault*> planted_;
  std::set<const PlantedFault*> reached_;
  bool has_run_ = false;
  IncrementalTracker tracker_;
};

}  // namespace

std::unique_ptr<Target> native_target(const std::vector<std::string>& plants) {
  return std::make_unique<NativeTarget>(plants);
}

}  // namespace peakfuzz
