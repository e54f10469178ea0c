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

class CompileSuite final : public Suite {
 public:
  explicit CompileSuite(const SuiteOptions& options)
      : options_(options),
        families_(families_named(options.family, families())),
        settings_(assigned_settings(options.settings)) {
    if (options.most_nodes > kMostOperations)
      throw InputError(text("--nodes: the compile suite generates at most {} operations", kMostOperations));
    options_.least_nodes = std::max<std::size_t>(options.least_nodes, 1);
    options_.most_nodes = std::max(options.most_nodes, options_.least_nodes);
  }

  std::string_view name() const override { return suite_kind().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    Meaning meaning;
    Function function = parse_function(text, source, meaning);
    return std::make_shared<FunctionCase>(std::move(function), std::move(meaning));
  }

  CasePtr generate(Random& random) const override {
    CasePtr made = generate_case(families_, options_.least_nodes, options_.most_nodes, random);
    if (options_.vary_settings) return made;
    // Symbolic sizes belong to the case's family.
    const bool is_dynamic = FunctionCase::of(*made).function.is_dynamic();
    return with_settings(*made, is_dynamic ? Json::object({{"dynamic", true}}) : Json::object());
  }

  CasePtr mutate(const Case& parent, Random& random) const override {
    return mutate_case(FunctionCase::of(parent), options_.most_nodes, random);
  }

  CasePtr crossover(const Case& parent, const Case& donor, Random& random) const override {
    return splice_cases(FunctionCase::of(parent), FunctionCase::of(donor), options_.most_nodes, random);
  }

  CasePtr standalone(const Case& original) const override {
    Json values = FunctionCase::of(original).function.settings;
    for (const auto& [name, value] : settings_.members()) values.set(name, value);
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
    if (!options_.target.is_torch())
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
  std::span<const FunctionFamily> families_;
  Json settings_;
  mutable AnswerCache cache_;
};

std::vector<CatalogueEntry> listed_stages() {
  return {{"aot_autograd", "Makes the graph functional, and splits it for training."},
          {"remove_noop_ops", "An FX pass, like all others under PyTorch's name. It drops copies."},
          {"reinplace_inplaceable_ops", "The FX pass that brings writes back."},
          {"lowering", "Turns operations into loops, and keeps pointwise results lazy."},
          {"compute_dependencies", "Draws the edges that every later order must keep."},
          {"fusion", "Merges loops into kernels."},
          {"reorder_for_peak_memory", "Estimates the peak, and reorders kernels to lower it."},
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
      .count_sections = {{"routes", "Compiles"},
                         {"skipped", "Cases skipped"},
                         {"other_stages", "Failures that --method leaves out"}},
      .needs_torch = true,
      .is_slow = true,
      .blames_stages = true,
  };
  return kKind;
}

}  // namespace peakfuzz::compile
