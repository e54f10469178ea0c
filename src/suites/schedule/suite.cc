#include "src/suites/schedule/suite.h"

#include <algorithm>
#include <utility>

#include "src/graph/draft.h"
#include "src/graph/graph_file.h"
#include "src/reorder/methods.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/generate/families.h"
#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/generate/mutator.h"
#include "src/suites/schedule/generate/small_graphs.h"
#include "src/suites/schedule/judge.h"
#include "src/suites/schedule/reductions.h"
#include "src/targets/schedule/faults.h"
#include "src/targets/schedule/target.h"

namespace peakfuzz {
namespace {

class ScheduleSuite final : public Suite {
 public:
  explicit ScheduleSuite(const SuiteOptions& options)
      : options_(options),
        families_(options.family.empty() ? families() : std::span(&family_named(options.family), 1)),
        tests_estimators_(options.methods.empty() || std::ranges::contains(options.methods, kEstimateMethod)) {
    for (const std::string& assignment : options.settings) pinned_.assign(assignment);
    for (const PlantedFault* fault : planted_faults()) {
      if (!std::ranges::contains(options.target.plants, fault->name)) continue;
      if (fault->check == name_of(Check::kRankDivergence)) options_.ranks = std::max<std::size_t>(options_.ranks, 2);
      options_.cost = options_.cost || fault->needs_long_graphs;
    }
  }

  std::string_view name() const override { return schedule_suite().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    GraphFile file = parse_graph(text, source);
    return make_case(std::move(file.graph), file.settings);
  }

  CasePtr generate(Random& random) const override {
    const Family& family = random.pick(families_);
    // Most faults need only a few nodes, and a small case is much quicker.
    const std::size_t most =
        random.percent(60) ? random.between(options_.least_nodes, options_.most_nodes) : options_.most_nodes;
    const std::size_t nodes = random.skewed(std::min(options_.least_nodes + random.below(3), most), most);
    Graph graph = generate_graph(family, nodes, random);
    const Settings settings = options_.vary_settings ? random_settings(graph, random) : Settings();
    constexpr unsigned kWithEffects = 8;  // In percent. They pin so many nodes that most cases do better without.
    return admit(random.percent(kWithEffects) ? with_effects(graph, random) : std::move(graph), settings);
  }

  CasePtr mutate(const Case& any, Random& random) const override {
    const ScheduleCase& parent = ScheduleCase::of(any);
    GraphFile child = mutate_graph(parent.graph, parent.settings, options_.most_nodes, random);
    return admit(std::move(child.graph), child.settings);
  }

  CasePtr crossover(const Case& parent, const Case& donor, Random& random) const override {
    const Settings& settings = ScheduleCase::of(random.percent(70) ? parent : donor).settings;
    return admit(
        splice_graphs(ScheduleCase::of(parent).graph, ScheduleCase::of(donor).graph, options_.most_nodes, random),
        settings);
  }

  CasePtr standalone(const Case& any) const override {
    const ScheduleCase& original = ScheduleCase::of(any);
    return make_case(original.graph, original.settings.overridden_by(pinned_));
  }

  std::span<const Reduction> reductions() const override { return schedule_reductions(); }
  std::span<const Rewrite> generalizations() const override { return schedule_generalizations(); }

  Cause essence(Cause minimized) const override { return schedule_essence(std::move(minimized)); }

  std::uint64_t enumerable(std::size_t nodes) const override { return count_small_graphs(nodes); }
  CasePtr enumerate(std::size_t nodes, std::uint64_t number) const override {
    return make_case(small_graph(nodes, number));
  }

  std::unique_ptr<Judge> new_judge() const override {
    const TargetSpec& spec = options_.target;
    return schedule_judge(spec.is_native() ? native_target(spec.plants) : worker_target(spec), options_, pinned_);
  }

 private:
  // Takes out of a generated case what would only raise a false alarm in this run.
  CasePtr admit(Graph graph, const Settings& settings) const {
    const bool is_command = !options_.target.is_native() && !options_.target.is_torch();
    // A parent's ranks and copies would make every descendant slow. The judge gives them where they are wanted.
    const bool is_plain = graph.rank_count() == 1 && graph.repeat() == Repeat::kNone;
    if (tests_estimators_ && !is_command && is_plain) return make_case(std::move(graph), settings);
    Draft draft = is_plain ? Draft(graph) : Draft(on_rank(graph, 0));
    draft.repeat = Repeat::kNone;
    // An `after` edge on an input orders nothing, and can only upset the accounting. Where the estimators are not under
    // test, their fault would be charged to the method that happened to call them.
    for (Draft::Node& node : draft.nodes) {
      std::erase_if(node.after, [&](BufferId buffer) { return !tests_estimators_ && graph[buffer].is_input(); });
    }
    // A worker may keep its figures in doubles, as JavaScript does.
    return make_case(draft.build(is_command ? Bytes{1} << 52 : kMaxTotalBytes), settings);
  }

  SuiteOptions options_;
  std::span<const Family> families_;
  bool tests_estimators_;
  Settings pinned_;
};

std::vector<CatalogueEntry> catalogue(std::string_view topic) {
  std::vector<CatalogueEntry> entries;
  const auto add = [&](const auto& item, Json more = {}) {
    entries.push_back({std::string(item.name), std::string(item.summary), std::move(more)});
  };
  if (topic == "methods") {
    for (const Method& method : methods()) add(method);
    for (const TorchOnlyMethod& method : kTorchOnlyMethods) add(method, Json::object({{"only", "torch"}}));
  } else if (topic == "checks") {
    for (const CheckInfo& check : kChecks) add(check);
  } else if (topic == "families") {
    for (const Family& family : families()) add(family);
  } else if (topic == "faults") {
    for (const PlantedFault* fault : planted_faults())
      add(*fault, Json::object({{"method", fault->method}, {"check", fault->check}}));
  } else if (topic == "settings") {
    for (const Setting setting : all_settings()) {
      add(info(setting), Json::object({{"default", setting_json(setting, info(setting).default_value)}}));
    }
  }
  return entries;
}

std::unique_ptr<Suite> make(const SuiteOptions& options) { return std::make_unique<ScheduleSuite>(options); }

}  // namespace

const SuiteKind& schedule_suite() {
  static constexpr SuiteKind kKind = {"schedule", kGraphFormat, make, catalogue};
  return kKind;
}

}  // namespace peakfuzz
