#include "src/engine/corpus.h"

#include <algorithm>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"
#include "src/engine/features.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

// Returns the number of cases that `out` lacked.
std::size_t merge(const std::vector<CorpusEntry>& entries, const std::string& out) {
  require_writable_folder(out);
  return std::ranges::count_if(entries,
                               [&](const CorpusEntry& entry) { return add_to_corpus(out, entry.stored->text()); });
}

// Smallest first, a case stays if it reaches something that no smaller one does. Returns the number removed.
std::size_t prune(std::vector<CorpusEntry> entries, Judge& judge) {
  std::erase_if(entries, [](const CorpusEntry& entry) { return !is_added_case(entry.path); });
  std::ranges::stable_sort(entries, {}, [](const CorpusEntry& entry) { return entry.stored->nodes(); });
  Novelty novelty;
  std::vector<std::string> redundant;
  for (const CorpusEntry& entry : entries) {
    std::vector<std::uint32_t> features;
    for (const Failure& failure : judge.judge(*entry.stored, {.features = &features})) {
      features.push_back(feature_of(failure.cause));
    }
    if (!novelty.add(features)) redundant.push_back(entry.path);
  }
  if (!entries.empty() && redundant.size() == entries.size()) {
    throw HarnessError(text("{} reports nothing that tells the cases apart, so none was removed", judge.target_name()));
  }
  std::ranges::for_each(redundant, remove_file);
  return redundant.size();
}

}  // namespace

ExitCode corpus_command(const Options& options) {
  const std::string& action = options.paths.front();
  const bool merging = action == "merge" && options.paths.size() > 1 && !options.out.empty();
  const bool pruning = action == "prune" && options.paths.size() == 2 && options.out.empty();
  if (!merging && !pruning) {
    throw InputError("corpus takes `merge DIR... --out DIR` or `prune DIR`");
  }
  const SuiteKind& kind = chosen_suite(options);
  const auto suite = make_suite(kind, suite_options(options, target_spec(options.target, options.verbose)));
  std::vector<CorpusEntry> entries;
  for (const std::string& folder : std::span(options.paths).subspan(1)) {
    if (!is_folder(folder)) throw InputError(text("{}: not a folder", display(folder)));
    for (CorpusEntry& entry : open_corpus(kind, *suite, folder)) entries.push_back(std::move(entry));
  }
  const std::size_t changed = merging ? merge(entries, options.out) : prune(entries, *suite->new_judge());
  const char* verb = merging ? "added" : "removed";
  print(options.json ? Json::object({{"cases", entries.size()}, {verb, changed}}).pretty()
                     : text("Read {}, and {} {}.\n", counted(entries.size(), "case"), verb, changed));
  return kClean;
}

}  // namespace peakfuzz
