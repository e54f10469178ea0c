#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/outputs.h"
#include "src/workflows/run.h"

namespace peakfuzz {
namespace {

ExitCode run(CommandLine& line) {
  TestOptions test = {.suite = {.vary_settings = false}};
  CampaignChoice choice;
  std::string output = "-";
  line.cases(test, choice.seed, "Its size (default: 2..40)");
  line.one("-o,--output", output, "FILE", "Write it there, gzipped if the name ends in .gz").parse();
  const auto suite = test.make(test.kind(), {});
  require_writable_file(output);
  refuse_other_format(output, test.kind().format);
  const std::uint64_t seed = choice.pick_seed();
  if (!choice.seed) say(text("Seed {}\n", seed));
  const std::string content = seeded_cases(*suite, seed)(0)->text();
  write_file(output, content);
  if (line.output.json && output != "-") print(Json::object({{"path", output}, {"seed", seed}}).pretty());
  return kClean;
}

}  // namespace

const Command kGenerateCommand = {"generate", "Print a random case", run,
                                  "generate --family sharded --nodes 30 --seed 7"};

}  // namespace peakfuzz
