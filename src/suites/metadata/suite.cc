#include "src/suites/metadata/suite.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/metadata/case.h"
#include "src/suites/metadata/checks.h"
#include "src/suites/metadata/generate.h"
#include "src/suites/metadata/graph/edits_file.h"
#include "src/suites/metadata/judge.h"
#include "src/suites/metadata/reductions.h"
#include "src/suites/metadata/targets/faults.h"
#include "src/suites/metadata/targets/target.h"

namespace peakfuzz::metadata {
namespace {

// An operation brings up to four inputs with it.
constexpr std::size_t kMostOperations = kMaxNodes / 5;

class MetadataSuite final : public Suite {
 public:
  explicit MetadataSuite(const SuiteOptions& options)
      : options_(options), families_(families_named(options.family, families())) {
    if (!options.settings.empty()) throw InputError("--set: the metadata suite has no settings");
    if (options.most_nodes > kMostOperations)
      throw InputError(text("--nodes: the metadata suite generates at most {} operations", kMostOperations));
    options_.least_nodes = std::max<std::size_t>(options.least_nodes, 1);
    options_.most_nodes = std::max(options.most_nodes, options_.least_nodes);
  }

  std::string_view name() const override { return suite_kind().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    std::vector<State> states;
    EditSequence sequence = parse_edits(text, source, states);
    return std::make_shared<EditsCase>(std::move(sequence), std::move(states));
  }

  CasePtr generate(Random& random) const override {
    const EditsFamily& family = families_.size() == 1 ? families_.front() : random_family(random);
    // An edit reaches only a few nodes, so a large graph mostly costs time.
    const std::size_t least = options_.least_nodes;
    const std::size_t most = random.percent(80) ? std::min(least + 12, options_.most_nodes) : options_.most_nodes;
    return generate_case(family, least, random.skewed(std::min(least + random.below(3), most), most), random);
  }

  CasePtr mutate(const Case& parent, Random& random) const override {
    return mutate_case(EditsCase::of(parent), options_.most_nodes, random);
  }

  CasePtr crossover(const Case& parent, const Case& donor, Random& random) const override {
    return splice_cases(EditsCase::of(parent), EditsCase::of(donor), options_.most_nodes, random);
  }

  CasePtr standalone(const Case& original) const override {
    return std::make_shared<EditsCase>(EditsCase::of(original));
  }

  std::span<const Reduction> reductions() const override { return metadata::reductions(); }
  Cause canonical_cause(Cause minimized) const override { return metadata::canonical_cause(std::move(minimized)); }

  std::unique_ptr<Judge> new_judge() const override {
    const TargetSpec& spec = options_.target;
    return make_judge(spec.is_native() ? native_target(spec.plants) : worker_target(spec), options_.methods);
  }

 private:
  SuiteOptions options_;
  std::span<const EditsFamily> families_;
};

std::vector<CatalogueEntry> listed_methods() {
  return {{std::string(kUpdate), "Refreshes the metadata that a round of edits has changed."},
          {std::string(kPropagate), "Computes the metadata of every node afresh."},
          {std::string(kRealized), "Whether a node's result is sure to become a buffer."},
          {std::string(kMatches), "Whether a node calls a given function on the result of a given module."},
          {std::string(kFlops), "A node's floating-point operations."}};
}

}  // namespace

const SuiteKind& suite_kind() {
  static const SuiteKind kKind = {
      .name = "metadata",
      .format = kEditsFormat,
      .make = [](const SuiteOptions& options) -> std::unique_ptr<Suite> {
        return std::make_unique<MetadataSuite>(options);
      },
      .checks = kChecks,
      .methods = listed_methods(),
      .families = catalogue_of(families()),
      .faults = catalogue_of(planted_faults()),
      .count_sections = {{"updated_nodes", "Nodes in correct updates"}, {"unjudged_rounds", "Rounds not judged"}},
      .cost_of_a_case = 5,
  };
  return kKind;
}

}  // namespace peakfuzz::metadata
