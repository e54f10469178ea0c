#include "src/suites/metadata/suite.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/judging.h"
#include "src/metadata/edits_file.h"
#include "src/suites/metadata/case.h"
#include "src/suites/metadata/checks.h"
#include "src/suites/metadata/generate.h"
#include "src/suites/metadata/judge.h"
#include "src/suites/metadata/reductions.h"
#include "src/targets/metadata/faults.h"
#include "src/targets/metadata/target.h"

namespace peakfuzz {
namespace metadata {
namespace {

// An operation brings up to four inputs with it.
constexpr std::size_t kMostOperations = kMaxNodes / 5;

class MetadataSuite final : public Suite {
 public:
  explicit MetadataSuite(const SuiteOptions& options)
      : options_(options), family_(options.family.empty() ? nullptr : &family_named(options.family)) {
    if (!options.settings.empty()) throw InputError("--set: the metadata suite has no settings");
    refuse_ranks_and_cost(options);
    if (options.most_nodes > kMostOperations)
      throw InputError(text("--nodes: the metadata suite generates at most {} operations", kMostOperations));
    options_.least_nodes = std::max<std::size_t>(options.least_nodes, 1);
    options_.most_nodes = std::max(options.most_nodes, options_.least_nodes);
  }

  std::string_view name() const override { return metadata_suite().name; }

  CasePtr parse(std::string_view text, std::string_view source) const override {
    std::vector<State> states;
    Script script = parse_script(text, source, states);
    return std::make_shared<EditsCase>(std::move(script), std::move(states));
  }

  CasePtr generate(Random& random) const override {
    const Family& family = family_ != nullptr ? *family_ : random_family(random);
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
  std::span<const Rewrite> generalizations() const override { return {}; }
  Cause essence(Cause minimized) const override { return essence_of(std::move(minimized)); }

  std::unique_ptr<Judge> new_judge() const override {
    const TargetSpec& spec = options_.target;
    return make_judge(spec.is_native() ? native_target(spec.plants) : worker_target(spec), options_.methods);
  }

 private:
  SuiteOptions options_;
  const Family* family_;  // Null for all.
};

std::vector<CatalogueEntry> catalogue(std::string_view topic) {
  std::vector<CatalogueEntry> entries;
  const auto add = [&](std::string_view name, std::string_view summary, Json more = {}) {
    entries.push_back({std::string(name), std::string(summary), std::move(more)});
  };
  if (topic == "methods") {
    add(kUpdate, "Refreshes the metadata that a round of edits has changed.");
    add(kPropagate, "Computes the metadata of every node afresh.");
    add(kRealized, "Whether a node's result is sure to become a buffer.");
    add(kMatches, "Whether a node calls a given function on the result of a given module.");
    add(kFlops, "A node's floating-point operations.");
  } else if (topic == "checks") {
    add(kStaleCheck, "After an update, a node's metadata differs from what full propagation gives.");
    add(kQueryCheck, "A query's answer differs from the native one.");
    add(kParityCheck, "Full propagation differs from the native one (a hazard).");
    add("crash", "The method raises or dies on a valid case.");
    add("timeout", "The method hangs on a valid case.");
  } else if (topic == "families") {
    for (const Family& family : families()) add(family.name, family.summary);
  } else if (topic == "faults") {
    for (const PlantedFault& fault : planted_faults())
      add(fault.name, fault.summary, Json::object({{"method", fault.method}, {"check", fault.check}}));
  }
  return entries;
}

std::unique_ptr<Suite> make(const SuiteOptions& options) { return std::make_unique<MetadataSuite>(options); }

}  // namespace
}  // namespace metadata

const SuiteKind& metadata_suite() {
  static constexpr SuiteKind kKind = {"metadata", metadata::kEditsFormat, metadata::make, metadata::catalogue};
  return kKind;
}

}  // namespace peakfuzz
