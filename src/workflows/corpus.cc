#include "src/workflows/corpus.h"

#include <algorithm>
#include <set>
#include <utility>

#include "src/base/text.h"
#include "src/suites/suites.h"
#include "src/workflows/inputs.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kPiecesOverEachNode = 4;
constexpr std::size_t kMostPiecesOfAGraph = 400;
constexpr const char* kPrunedFolder = ".pruned";

std::vector<CorpusEntry> read_all(const TestOptions& test, const Suite& suite, const std::vector<std::string>& folders,
                                  Listener& listener) {
  std::vector<CorpusEntry> entries;
  for (const std::string& folder : folders) {
    if (!is_folder(folder)) throw InputError(text("{}: not a folder", display(folder)));
    for (CorpusEntry& entry : open_corpus(test.kind(), suite, folder, listener)) entries.push_back(std::move(entry));
  }
  for (const std::string& folder : entries.empty() ? folders : std::vector<std::string>()) {
    for (const std::string& file : cases_under(folder, listener)) {
      const std::string content = read_text(file);
      const SuiteKind& other = suite_of_file(content);
      if (other.name != suite.name() && content.contains(other.format))
        throw InputError(text("{} holds cases of another suite; give --suite {}", display(folder), other.name));
    }
  }
  return entries;
}

// A run of all methods reaches whatever a run of some did.
bool can_judge(const Origin& pruner, const Origin& origin) {
  return pruner.target == origin.target && (pruner.methods.empty() || pruner.methods == origin.methods);
}

std::string describe(const Origin& origin) {
  return quoted(origin.methods.empty() ? origin.target
                                       : text("{} --method {}", origin.target, join(origin.methods, ",")));
}

// Leaves in `entries` the cases that this target may remove, and says what becomes of the others.
void keep_prunable(std::vector<CorpusEntry>& entries, const Origin& pruner, bool target_was_named,
                   const std::string& folder, Listener& listener) {
  std::set<std::string> others;
  const std::size_t spared = std::erase_if(entries, [&](const CorpusEntry& entry) {
    const auto other = std::ranges::find_if(entry.origins, [&](const Origin& of) { return !can_judge(pruner, of); });
    if (other != entry.origins.end()) others.insert(describe(*other));
    if (entry.origins.empty() && !target_was_named) others.insert("a target that they do not record");
    return other != entry.origins.end() || (entry.origins.empty() && !target_was_named);
  });
  if (spared == 0) return;
  const std::string where = join({others.begin(), others.end()}, ", or on ");
  if (entries.empty()) {
    throw InputError(
        text("{}: its cases grew on {}, so {} can't judge them; give the --target and the flags of the search",
             display(folder), where, describe(pruner)));
  }
  listener.note(text("Kept {} that grew on {}.", counted(spared, "case"), where));
}

}  // namespace

Origin origin_of(const TestOptions& test, const TargetSpec& target, const Judge& judge) {
  std::vector<std::string> flags;
  if (!target.is_native() && !target.is_torch()) flags.push_back("--target " + target.target);
  for (const std::string& patch : target.patches) flags.push_back("--patch " + file_name(patch));
  for (const std::string& plant : target.plants) flags.push_back("--plant " + plant);
  for (const std::string& setting : test.suite.settings) flags.push_back("--set " + setting);
  for (const auto& [flag, value] : test.suite.flags) {
    // `corpus prune` does not take the flags that are for campaigns only.
    if (!std::ranges::find(test.kind().flags, flag, &SuiteFlag::name)->campaigns_only)
      flags.push_back(text("{} {}", flag, value));
  }
  std::ranges::sort(flags);
  flags.insert(flags.begin(), judge.target_name());
  Origin origin = {join(flags, " "), test.suite.methods};
  std::ranges::sort(origin.methods);
  return origin;
}

CorpusChange merge_corpora(const TestOptions& test, const std::vector<std::string>& folders, const std::string& out,
                           Listener& listener) {
  constexpr std::string_view kWhy = "merging corpora runs no case";
  refuse_flag(!test.suite.settings.empty(), "--set", kWhy);
  test.refuse_target_flags(kWhy);
  const std::vector<CorpusEntry> entries =
      read_all(test, *test.make(test.kind(), test.target.spec()), folders, listener);
  require_writable_folder(out);
  CorpusChange change = {entries.size()};
  for (const CorpusEntry& entry : entries)
    change.changed += add_to_corpus(out, entry.stored->text(), entry.origins) ? 1 : 0;
  return change;
}

CorpusChange prune_corpus(const TestOptions& test, const std::string& folder, Listener& listener) {
  const TargetSpec target = test.target.spec_for(test.kind());
  const auto suite = test.make(test.kind(), target);
  std::vector<CorpusEntry> entries = read_all(test, *suite, {folder}, listener);
  const std::size_t read = entries.size();
  const auto judge = suite->new_judge();
  std::erase_if(entries, [](const CorpusEntry& entry) { return !is_added_case(entry.path); });
  const bool target_was_named = !test.target.target.empty() || !target.is_native();
  keep_prunable(entries, origin_of(test, target, *judge), target_was_named, folder, listener);
  std::ranges::stable_sort(entries, {}, [](const CorpusEntry& entry) { return entry.stored->nodes(); });
  Novelty novelty;
  std::vector<const CorpusEntry*> redundant;
  for (const CorpusEntry& entry : entries) {
    std::vector<std::uint32_t> features;
    for (const Failure& failure : judge->judge(*entry.stored, {.features = &features})) {
      features.push_back(feature_of(failure.cause));
    }
    if (!novelty.add(features)) redundant.push_back(&entry);
  }
  if (!entries.empty() && redundant.size() == entries.size()) {
    throw HarnessError(
        text("{} reports nothing that tells the cases apart, so none was removed", judge->target_name()));
  }
  const std::string aside = text("{}/{}", without_final_slash(folder), kPrunedFolder);
  std::size_t moved = 0;
  for (const CorpusEntry* entry : redundant) {
    if (entry->origins.empty()) {
      add_to_corpus(aside, entry->stored->text());
      ++moved;
    }
    remove_file(entry->path);
  }
  if (moved != 0)
    listener.note(text("Moved {} to {}, since their target is not recorded.", counted(moved, "case"), display(aside)));
  return {read, redundant.size()};
}

bool ModelCorpus::add(const std::string& folder, Listener& listener) {
  if (!is_model_folder(folder)) return false;
  std::vector<NamedText> cases = tools_of(suite_.name()).cases_of_model(folder, most_nodes_);
  for (const std::string& file : cases_under(folder, listener)) {
    std::string content = read_text(file);
    if (suite_of_file(content).name == suite_.name()) cases.push_back({file, std::move(content)});
  }
  const std::size_t before = pieces_.size();
  for (const auto& [file, content] : cases) {
    const CasePtr graph = suite_.parse(content, display(file));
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
  if (pieces_.size() == before)
    throw InputError(text("--corpus: {} has no graph with a node for the {} suite", display(folder), suite_.name()));
  return true;
}

CaseSource ModelCorpus::cases(std::vector<CasePtr> starts) const {
  // A suite whose mutations cut nothing down keeps its large pieces.
  std::erase_if(starts, [&](const CasePtr& start) {
    return start->nodes() > most_nodes_ && !std::ranges::contains(pieces_, start);
  });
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
