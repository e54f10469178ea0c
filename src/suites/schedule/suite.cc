#include "src/suites/schedule/suite.h"

#include <algorithm>
#include <utility>

#include "src/base/flag_values.h"
#include "src/suites/schedule/case.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/generate/families.h"
#include "src/suites/schedule/generate/mix.h"
#include "src/suites/schedule/generate/mutator.h"
#include "src/suites/schedule/generate/small_graphs.h"
#include "src/suites/schedule/graph/draft.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/hangs.h"
#include "src/suites/schedule/judge.h"
#include "src/suites/schedule/reductions.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/targets/faults.h"
#include "src/suites/schedule/targets/target.h"
#include "src/suites/schedule/variants.h"

namespace peakfuzz::schedule {
namespace {

class ScheduleSuite final : public Suite {
 public:
  explicit ScheduleSuite(const SuiteOptions& options)
      : options_(options),
        families_(families_named(options.family, families())),
        tests_estimators_(options.methods.empty() || std::ranges::contains(options.methods, kEstimateMethod)),
        judging_{.methods = options.methods,
                 .cost = options.flags.contains("--cost"),
                 .target_is_slow = !options.target.is_native()} {
    for (const std::string& assignment : options.settings) judging_.pinned.assign(assignment);
    if (const auto ranks = options.flags.find("--ranks"); ranks != options.flags.end())
      judging_.ranks = parse_count(ranks->first, ranks->second, 1, kMaxRanks);
    // A planted fault switches on the check that must find it.
    for (const auto* fault : faults_named(options.target.plants, planted_faults())) {
      if (fault->check == Check("rank-divergence")) judging_.ranks = std::max<std::size_t>(judging_.ranks, 2);
      judging_.cost = judging_.cost || fault->injection.needs_long_graphs;
    }
  }

  std::string_view name() const override { return suite_kind().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    GraphFile file = parse_graph(text, source);
    return make_case(std::move(file.graph), file.settings);
  }

  CasePtr generate(Random& random) const override {
    const GraphFamily& family = random.pick(families_);
    // Most faults need only a few nodes, and a small case is much quicker.
    const std::size_t most =
        random.percent(60) ? random.between(options_.least_nodes, options_.most_nodes) : options_.most_nodes;
    const std::size_t nodes = random.skewed(std::min(options_.least_nodes + random.below(3), most), most);
    Graph graph = generate_graph(family, nodes, random);
    const Settings settings = options_.vary_settings ? random_settings(graph, random) : Settings();
    // In percent. Effects pin so many nodes in place that most cases find more without them.
    constexpr unsigned kWithEffects = 8;
    if (random.percent(kWithEffects)) graph = with_effects(graph, random);
    // These are rare too, since an estimator that gets them wrong hides the faults of the passes.
    constexpr unsigned kWithPartialReads = 10;
    constexpr unsigned kWithWeakReads = 8;
    if (random.percent(kWithPartialReads)) graph = with_partial_reads(graph, random);
    if (!graph.has_effects() && random.percent(kWithWeakReads)) graph = guards_as_reads(graph).value_or(graph);
    return admit(std::move(graph), settings);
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
    return make_case(original.graph, original.settings.overridden_by(judging_.pinned));
  }

  std::span<const Reduction> reductions() const override { return schedule::reductions(); }
  std::span<const Rewrite> generalizations() const override { return schedule::generalizations(); }

  Cause canonical_cause(Cause minimized) const override { return schedule::canonical_cause(std::move(minimized)); }

  std::uint64_t enumerable(std::size_t nodes) const override { return count_small_graphs(nodes); }
  CasePtr enumerate(std::size_t nodes, std::uint64_t number) const override {
    return make_case(small_graph(nodes, number));
  }

  std::unique_ptr<Judge> new_judge() const override {
    const TargetSpec& spec = options_.target;
    return make_judge(spec.is_native() ? native_target(spec.plants) : worker_target(spec), judging_);
  }

 private:
  // Takes out of a generated case what would only raise a false alarm in this run.
  CasePtr admit(Graph graph, const Settings& settings) const {
    const bool is_command = !options_.target.is_native() && !options_.target.is_torch();
    // Ranks and `repeat` are dropped, because every mutant would inherit them and be slow. The judge adds them where a
    // flag asks for them.
    const bool is_plain = graph.rank_count() == 1 && graph.repeat() == Repeat::kNone;
    if (tests_estimators_ && !is_command && is_plain) return make_case(std::move(graph), settings);
    Draft draft = is_plain ? Draft(graph) : Draft(on_rank(graph, 0));
    draft.repeat = Repeat::kNone;
    // An `after` edge on an input, or a partial read of one, can only upset the accounting. Where the estimators are
    // not under test, their fault would be charged to the method that happened to call them.
    const auto is_unfair = [&](BufferId buffer) { return !tests_estimators_ && graph[buffer].is_input(); };
    for (Draft::Node& node : draft.nodes) {
      std::erase_if(node.after, is_unfair);
      std::erase_if(node.read_details, [&](const ReadDetail& read) { return is_unfair(read.buffer); });
    }
    // A worker may keep its figures in doubles, as JavaScript does.
    return make_case(draft.build(is_command ? Bytes{1} << 52 : kMaxTotalBytes), settings);
  }

  SuiteOptions options_;
  std::span<const GraphFamily> families_;
  bool tests_estimators_;
  JudgeOptions judging_;
};

std::vector<CatalogueEntry> listed_methods() {
  std::vector<CatalogueEntry> entries = catalogue_of(methods());
  for (CatalogueEntry& entry : catalogue_of(kTorchOnlyMethods))
    entries.push_back({entry.name, entry.summary, Json::object({{"only", "torch"}})});
  return entries;
}

std::vector<CatalogueEntry> listed_settings() {
  std::vector<CatalogueEntry> entries;
  for (const Setting setting : all_settings()) {
    const SettingInfo& row = info(setting);
    entries.push_back({std::string(row.name), std::string(row.summary),
                       Json::object({{"default", setting_json(setting, row.default_value)}})});
  }
  return entries;
}

}  // namespace

const SuiteKind& suite_kind() {
  static const SuiteKind kKind = {
      .name = "schedule",
      .format = kGraphFormat,
      .make = [](const SuiteOptions& options) -> std::unique_ptr<Suite> {
        return std::make_unique<ScheduleSuite>(options);
      },
      .checks = kChecks,
      .methods = listed_methods(),
      .families = catalogue_of(families()),
      .faults = catalogue_of(planted_faults()),
      .settings = listed_settings(),
      .flags = {{"--ranks", "N",
                 "Compare the order of collectives on N ranks whose figures differ. In check, a bare --ranks compares "
                 "the ranks of a capture"},
                {"--cost", "", "Measure each method's growth and stack depth on every case, not on a sample", true}},
      .hangs = {kConditionalsSwapped, kSendsSwapped, kCommunicationMoved, kConditionalMoved, kSendMoved},
      .share_of_time = 5,
      .guidance_pays_on_torch = true,
  };
  return kKind;
}

}  // namespace peakfuzz::schedule
