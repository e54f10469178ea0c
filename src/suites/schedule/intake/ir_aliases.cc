// Works out which of the buffers that alias each other a dump's graph returns.
#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "src/base/text.h"
#include "src/suites/schedule/intake/ir_dump.h"

namespace peakfuzz::schedule::intake {
namespace {

// Sets of names that share one list of users.
class AliasSets {
 public:
  explicit AliasSets(const IrDump& dump) {
    for (const IrDump::Node& node : dump.nodes) {
      for (const IrDump::Output& output : node.outputs) {
        // An operation that writes several arguments and returns nothing names them all, but they stay apart.
        if (!output.has_layout && output.aliases.size() > 1) continue;
        for (const std::string& alias : output.aliases) {
          const std::string_view joined = add(alias);
          parent_[add(output.name)] = joined;
        }
      }
    }
  }

  // The name that stands for the set. Empty for a name that has no alias.
  std::string_view set_of(std::string_view name) {
    if (!parent_.contains(name)) return {};
    while (parent_[name] != name) name = parent_[name] = parent_[parent_[name]];
    return name;
  }

 private:
  std::string_view add(std::string_view name) {
    parent_.emplace(name, name);
    return set_of(name);
  }

  std::map<std::string_view, std::string_view> parent_;
};

// From the least likely to be the one that is returned.
enum class Use : std::uint8_t { kReadByAnAlias, kReadByOthers, kUnread };

std::map<std::string_view, Use> uses_of(const IrDump& dump, AliasSets& sets) {
  std::map<std::string_view, Use> uses;
  for (const IrDump::Node& node : dump.nodes) {
    std::set<std::string_view> made;
    for (const IrDump::Output& output : node.outputs) {
      if (output.has_layout) made.insert(sets.set_of(output.name));
    }
    for (const IrDump::Dependency& read : node.dependencies) {
      if (read.weak) continue;
      Use& use = uses.emplace(read.name, Use::kReadByOthers).first->second;
      if (made.contains(sets.set_of(read.name))) use = Use::kReadByAnAlias;
    }
  }
  return uses;
}

}  // namespace

void settle_returned_aliases(IrDump& dump, const Hints& hints) {
  AliasSets sets(dump);
  std::set<std::string_view> mutated;
  for (const IrDump::Node& node : dump.nodes) {
    for (const IrDump::Output& output : node.outputs) mutated.insert(output.mutates);
  }
  std::map<std::string_view, std::vector<IrDump::Output*>> candidates;
  for (IrDump::Node& node : dump.nodes) {
    for (IrDump::Output& output : node.outputs) {
      if (!output.returned || !output.mutates.empty() || sets.set_of(output.name).empty()) continue;
      output.returned = false;
      // If a mutated buffer is returned, the mark is on its latest name.
      if (output.has_layout && !output.tuple && !mutated.contains(output.name))
        candidates[sets.set_of(output.name)].push_back(&output);
    }
  }

  const std::map<std::string_view, Use> uses = uses_of(dump, sets);
  const auto use_of = [&](const IrDump::Output* output) {
    const auto found = uses.find(output->name);
    return found == uses.end() ? Use::kUnread : found->second;
  };
  std::vector<std::string> guessed;
  for (const auto& [set, outputs] : candidates) {
    // A view that nothing reads was made to be returned. Failing that, it is most often the last view of a chain.
    const Use likeliest = use_of(std::ranges::max(outputs, {}, use_of));
    for (IrDump::Output* output : outputs) {
      output->returned = hints.returned.empty() ? use_of(output) == likeliest : hints.returned.contains(output->name);
      if (output->returned && hints.returned.empty()) guessed.push_back(output->name);
    }
  }
  if (guessed.empty()) return;
  dump.notes.push_back(
      text("The dump does not say which of the buffers that alias each other are returned. It was taken to be {}. "
           "output_code.py beside it would say.",
           some_of(guessed)));
}

}  // namespace peakfuzz::schedule::intake
