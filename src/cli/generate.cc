#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/setup.h"

namespace peakfuzz {

ExitCode generate_command(const Options& options) {
  SuiteOptions chosen = suite_options(options, {});
  chosen.vary_settings = false;
  const auto suite = chosen_suite(options).make(chosen);
  if (!options.output.empty()) require_writable_file(options.output);
  const std::uint64_t seed = chosen_seed(options);
  if (options.seed.empty()) say(text("Seed {}\n", seed));
  const std::string content = seeded_cases(*suite, seed)(0)->text();
  options.output.empty() ? print(content) : write_file(options.output, content);
  return kClean;
}

}  // namespace peakfuzz
