#include "src/workflows/corpus.h"

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  std::vector<std::string> words;
  std::string out;
  TestOptions test;
  line.many("ACTION_AND_DIRS", words, "", "merge DIR... or prune DIR").out(out, "The corpus that merge adds to");
  line.many("--suite", test.suite_names, "NAME", text("The kind of case (default: {})", suites().front()->name));
  line.methods(test.suite).target(test.target).settings(test.suite).parse();
  const std::vector<std::string> folders(words.begin() + 1, words.end());
  const bool merging = words.front() == "merge" && !folders.empty() && !out.empty();
  const bool pruning = words.front() == "prune" && folders.size() == 1 && out.empty();
  if (!merging && !pruning) throw InputError("corpus takes `merge DIR... --out DIR` or `prune DIR`");
  const auto [read, changed] =
      merging ? merge_corpora(test, folders, out, console()) : prune_corpus(test, folders.front(), console());
  const char* verb = merging ? "added" : "removed";
  print(line.output.json ? Json::object({{"cases", read}, {verb, changed}}).pretty()
                         : text("Read {}, and {} {}.\n", counted(read, "case"), verb, changed));
  return kClean;
}

}  // namespace

const Command kCorpusCommand = {"corpus", "Merge corpora, or prune one to the cases that reach something of their own",
                                run,
                                "corpus merge night1 night2 --out all\n"
                                "corpus prune all --target torch"};

}  // namespace peakfuzz
