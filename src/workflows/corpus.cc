#include "src/workflows/corpus.h"

#include <algorithm>
#include <utility>

#include "src/base/text.h"
#include "src/suites/suites.h"
#include "src/workflows/inputs.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kPiecesOverEachNode = 4;
constexpr std::size_t kMostPiecesOfAGraph = 400;

std::vector<CorpusEntry> read_all(const TestOptions& test, const Suite& suite, const std::vector<std::string>& folders,
                                  Listener& listener) {
  std::vector<CorpusEntry> entries;
  for (const std::string& folder : folders) {
    if (!is_folder(folder)) throw InputError(text("{}: not a folder", display(folder)));
    for (CorpusEntry& entry : open_corpus(test.kind(), suite, folder, listener)) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace

CorpusChange merge_corpora(const TestOptions& test, const std::vector<std::string>& folders, const std::string& out,
                           Listener& listener) {
  constexpr std::string_view kWhy = "merging corpora runs no case";
  refuse_flag(!test.target.python.empty(), "--python", kWhy);
  test.refuse_target_flags(kWhy);
  const std::vector<CorpusEntry> entries =
      read_all(test, *test.make(test.kind(), test.target.spec()), folders, listener);
  require_writable_folder(out);
  CorpusChange change = {entries.size()};
  for (const CorpusEntry& entry : entries) change.changed += add_to_corpus(out, entry.stored->text()) ? 1 : 0;
  return change;
}

CorpusChange prune_corpus(const TestOptions& test, const std::string& folder, Listener& listener) {
  const auto suite = test.make(test.kind(), test.target.spec());
  std::vector<CorpusEntry> entries = read_all(test, *suite, {folder}, listener);
  const std::size_t read = entries.size();
  const auto judge = suite->new_judge();
  std::erase_if(entries, [](const CorpusEntry& entry) { return !is_added_case(entry.path); });
  std::ranges::stable_sort(entries, {}, [](const CorpusEntry& entry) { return entry.stored->nodes(); });
  Novelty novelty;
  std::vector<std::string> redundant;
  for (const CorpusEntry& entry : entries) {
    std::vector<std::uint32_t> features;
    for (const Failure& failure : judge->judge(*entry.stored, {.features = &features})) {
      features.push_back(feature_of(failure.cause));
    }
    if (!novelty.add(features)) redundant.push_back(entry.path);
  }
  if (!entries.empty() && redundant.size() == entries.size()) {
    throw HarnessError(
        text("{} reports nothing that tells the cases apart, so none was removed", judge->target_name()));
  }
  std::ranges::for_each(redundant, remove_file);
  return {read, redundant.size()};
}

bool ModelCorpus::add(const std::string& folder, Listener& listener) {
  const auto owner =
      std::ranges::find_if(suites(), [&](const SuiteKind* kind) { return tools_of(kind->name).holds_a_model(folder); });
  if (owner == suites().end()) return false;
  if ((*owner)->name != suite_.name())
    throw InputError(
        text("--corpus: {} holds a model's graphs, which only the {} suite takes", display(folder), (*owner)->name));
  const std::size_t before = pieces_.size();
  for (const std::string& file : cases_under(folder, listener)) {
    const CasePtr graph = suite_.parse(read_text(file), display(file));
    if (graph->nodes() == 0 || is_finding(parent_folder(file))) continue;
    Random random(~seed_, graphs_++);
    if (graph->nodes() <= most_nodes_) {
      pieces_.push_back(graph);
      continue;
    }
    ++large_graphs_;
    // Mutating a large graph also cuts it down to a run of its nodes. The few edits mostly fall outside that run, so
    // the piece is as the model has it.
    const std::size_t count = std::min(kPiecesOverEachNode * graph->nodes() / most_nodes_, kMostPiecesOfAGraph);
    for (std::size_t i = 0; i < count; ++i) pieces_.push_back(suite_.mutate(*graph, random));
  }
  if (pieces_.size() == before) throw InputError(text("--corpus: {} has no graph with a node", display(folder)));
  return true;
}

CaseSource ModelCorpus::cases(std::vector<CasePtr> starts) const {
  std::erase_if(starts, [&](const CasePtr& start) { return start->nodes() > most_nodes_; });
  return [this, starts = std::move(starts)](std::uint64_t number) {
    if (number < starts.size()) return starts[number];
    Random random(seed_, number);
    CasePtr near = random.pick(starts);
    if (random.percent(10)) near = suite_.crossover(*near, *random.pick(starts), random);
    return suite_.mutate(*near, random);
  };
}

std::string ModelCorpus::remark() const {
  std::string searched = text("Searched near {} of the model.", counted(graphs_, "graph"));
  if (large_graphs_ == 0) return searched;
  return text("{} The {} above {} ran in pieces; `peakfuzz check` runs them whole.", searched, large_graphs_,
              counted(most_nodes_, "node"));
}

}  // namespace peakfuzz
