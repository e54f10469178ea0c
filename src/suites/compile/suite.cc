#include "src/suites/compile/suite.h"

#include <algorithm>

#include "src/suites/compile/checks.h"
#include "src/suites/compile/conditions.h"
#include "src/suites/compile/function/function_file.h"
#include "src/suites/compile/function/settings.h"
#include "src/suites/compile/generate.h"
#include "src/suites/compile/judge.h"
#include "src/suites/compile/reductions.h"

namespace peakfuzz::compile {
namespace {

// An operation may bring inputs and views with it.
constexpr std::size_t kMostOperations = kMostNodes / 5;

// A name also stands for its longer forms, such as `mul_scalar`. `peakfuzz.check` gives every name in the code of a
// pass, so there one may match nothing.
std::vector<const Op*> operations_named(const std::string& names, bool may_match_nothing) {
  std::vector<const Op*> found;
  for (std::string name : split(names, ',')) {
    if (name.ends_with('_')) name.pop_back();
    const std::size_t before = found.size();
    for (const Op& op : ops()) {
      const bool is_drawn =
          op.kind != Kind::kOpaque && op.kind != Kind::kWait && !op.is_marker() && op.name != "indices";
      if (is_drawn && (op.name == name || op.name.starts_with(name + "_"))) found.push_back(&op);
    }
    if (found.size() == before && !may_match_nothing)
      throw InputError(text("--favor: {} is no operation that is generated; docs/compile.md lists them", quoted(name)));
  }
  return found;
}

class CompileSuite final : public Suite {
 public:
  explicit CompileSuite(const SuiteOptions& options)
      : options_(options),
        wishes_{.families = families_named(options.family, families()),
                .least = std::max<std::size_t>(options.least_nodes, 1),
                .most = std::max({options.most_nodes, options.least_nodes, std::size_t{1}}),
                .settings = assigned_settings(options.settings),
                .tests_one_pass = !options.target.is_torch() && !options.target.is_native()} {
    if (options.most_nodes > kMostOperations)
      throw InputError(text("--nodes: the compile suite generates at most {} operations", kMostOperations));
    if (const auto names = options.flags.find("--favor"); names != options.flags.end())
      wishes_.favored = operations_named(names->second, wishes_.tests_one_pass);
    if (const auto folder = options.flags.find("--examples"); folder != options.flags.end()) {
      for (const std::string& path : files_under(folder->second)) {
        try {
          wishes_.examples.push_back(CompileSuite::parse(read_text(path), display(path)));
        } catch (const InputError&) {
          // `peakfuzz.check` makes these blindly, and some have no meaning.
          if (!path.starts_with(folder->second + "/variations/")) throw;
        }
      }
      if (wishes_.examples.empty()) throw InputError(text("--examples: {} has no files", display(folder->second)));
    }
  }

  std::string_view name() const override { return suite_kind().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    Meaning meaning;
    Function function = parse_function(text, source, meaning);
    return std::make_shared<FunctionCase>(std::move(function), std::move(meaning));
  }

  CasePtr generate(Random& random) const override {
    CasePtr made = generate_case(wishes_, random);
    if (options_.vary_settings) return made;
    // Symbolic sizes belong to the case's family.
    const bool is_dynamic = FunctionCase::of(*made).function.is_dynamic();
    return with_settings(*made, is_dynamic ? Json::object({{"dynamic", true}}) : Json::object());
  }

  CasePtr mutate(const Case& parent, Random& random) const override {
    return mutate_case(FunctionCase::of(parent), wishes_, random);
  }

  CasePtr crossover(const Case& parent, const Case& donor, Random& random) const override {
    return splice_cases(FunctionCase::of(parent), FunctionCase::of(donor), wishes_, random);
  }

  CasePtr standalone(const Case& original) const override {
    Json values = FunctionCase::of(original).function.settings;
    for (const auto& [name, value] : wishes_.settings.members()) values.set(name, value);
    return with_settings(original, read_settings(Field(values, "")));
  }

  std::span<const Reduction> reductions() const override { return compile::reductions(); }

  // The place where it is raised tells a crash from others, whatever program leads there. And a compiler that loses
  // track of a returned argument goes wrong in whatever is done with that next.
  Cause canonical_cause(Cause minimized) const override {
    const bool is_placed = minimized.check == kCrashCheck.name && !minimized.symptom.ends_with("generated code");
    if (is_placed || std::ranges::contains(minimized.conditions, kReturnedArgument)) {
      std::erase_if(minimized.conditions, [&](const std::string& condition) {
        return condition != kStockOnly && (is_placed || condition != kReturnedArgument);
      });
    }
    return minimized;
  }

  std::unique_ptr<Judge> new_judge() const override {
    if (options_.target.is_native())
      throw InputError("the compile suite tests whole compiles, so it needs --target torch");
    return make_judge(*this, options_, cache_);
  }

 private:
  static CasePtr with_settings(const Case& any, Json values) {
    Function function = FunctionCase::of(any).function;
    function.settings = std::move(values);
    return std::make_shared<FunctionCase>(std::move(function), FunctionCase::of(any).meaning);
  }

  SuiteOptions options_;
  Wishes wishes_;
  mutable AnswerCache cache_;
};

std::vector<CatalogueEntry> listed_stages() {
  return {{"aot_autograd", "Makes the graph functional, and splits it for training."},
          {"remove_noop_ops", "An FX pass, like all others under PyTorch's name. It drops copies."},
          {"reorder_for_locality", "Moves each operation next to its user."},
          {"reordering_to_mimic_autograd_engine", "Orders the backward graph."},
          {"fuse_ddp_communication", "Merges the all-reduces of a data-parallel step."},
          {"dedup_reduce_scatters", "Merges reduce-scatters whose results are added."},
          {"bucket_reduce_scatters", "Merges reduce-scatters."},
          {"bucket_all_reduce", "Merges all-reduces."},
          {"bucket_all_gathers", "Merges all-gathers."},
          {"manual_overlap_bucketing", "Merges the collectives of each module, and overlaps them with the next."},
          {"overlap_scheduling", "Reorders and merges collectives, by estimates of their times."},
          {"reinplace_inplaceable_ops", "The FX pass that brings writes back."},
          {"lowering", "Turns operations into loops, and keeps pointwise results lazy."},
          {"compute_dependencies", "Draws the edges that every later order must keep."},
          {"fusion", "Merges loops into kernels."},
          {"reorder_for_peak_memory", "Estimates the peak, and reorders kernels to lower it."},
          {"reorder_communication_preserving_peak_memory",
           "Raises collectives. The scheduler's other overlap passes have their names too."},
          {"simple_overlap", "Raises collectives and sinks waits, without raising the peak."},
          {"inplace_buffers", "Lets a kernel write over what it reads."},
          {"memory_plan_reuse", "Gives a dead buffer's storage to a later one."},
          {"codegen", "Writes the kernels, and the code that calls them."}};
}

}  // namespace

const SuiteKind& suite_kind() {
  static const SuiteKind kKind = {
      .name = "compile",
      .format = kFunctionFormat,
      .make = [](const SuiteOptions& options) -> std::unique_ptr<Suite> {
        return std::make_unique<CompileSuite>(options);
      },
      .checks = kChecks,
      .methods = listed_stages(),
      .families = catalogue_of(families()),
      .settings = catalogue_of(settings()),
      .flags = {{"--favor", "NAMES", "Generate these operations more often, such as mul,all_reduce", true},
                {"--examples", "FOLDER", "Make most cases by varying the functions in this folder", true}},
      .count_sections = {{"changes", "Cases in which each pass changed a graph"},
                         {"routes", "Compiles"},
                         {"skipped", "Cases skipped"},
                         {"other_stages", "Failures that --method leaves out"}},
      .share_of_time = 20,
      .cost_of_a_case = 200,
      .needs_torch = true,
      .is_slow = true,
      .blames_stages = true,
  };
  return kKind;
}

}  // namespace peakfuzz::compile
