#include "src/cli/setup.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <random>
#include <tuple>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/cli/console.h"
#include "src/report/summary_text.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

constexpr std::uint64_t kMostCount = std::numeric_limits<std::int64_t>::max();

void require_known_check(const std::string& name) {
  if (find_check(name) != nullptr) return;
  throw InputError(text("--fail-on: no check is named {}; see `peakfuzz list checks`", quoted(name)));
}

}  // namespace

TargetSpec target_spec(const TargetFlags& flags, bool verbose, TargetSpec stored) {
  TargetSpec spec = std::move(stored);
  const bool implies_torch = !flags.python.empty() || !flags.patches.empty();
  if (!flags.target.empty() || (implies_torch && !spec.is_torch())) {
    spec = {.target = flags.target.empty() ? "torch" : flags.target, .python = spec.python};
  }
  // A wheel's launcher names the interpreter that it is installed for.
  const char* own = std::getenv("PEAKFUZZ_PYTHON");
  if (own != nullptr && *own != 0 && spec.python == TargetSpec().python) spec.python = own;
  // Not resolved further, since a virtual environment's interpreter is a link.
  if (!flags.python.empty()) spec.python = flags.python.contains('/') ? absolute_path(flags.python) : flags.python;
  if (!flags.patches.empty()) spec.patches.clear();
  for (const std::string& patch : flags.patches) spec.patches.push_back(absolute_path(patch));
  if (!flags.plants.empty()) spec.plants = flags.plants;
  if (!flags.timeout.empty()) spec.timeout_seconds = parse_seconds("--timeout", flags.timeout);
  if (!flags.worker_memory.empty()) spec.memory_bytes = parse_bytes("--worker-memory", flags.worker_memory);
  spec.verbose = verbose;
  spec.validate();
  return spec;
}

const SuiteKind& chosen_suite(const Options& options) {
  if (!options.suite.empty()) return suite_named(options.suite);
  // A planted fault belongs to one suite.
  for (const SuiteKind* suite : suites()) {
    for (const std::string& plant : options.target.plants) {
      if (std::ranges::contains(suite->faults, plant, &CatalogueEntry::name)) return *suite;
    }
  }
  return *suites().front();
}

SuiteOptions suite_options(const Options& options, const TargetSpec& target) {
  std::ranges::for_each(options.fail_on, require_known_check);
  SuiteOptions suite = {target, options.methods, options.settings, options.family};
  if (!options.nodes.empty())
    std::tie(suite.least_nodes, suite.most_nodes) = parse_range("--nodes", options.nodes, 5'000'000);
  if (!options.ranks.empty()) suite.flags["--ranks"] = options.ranks;
  if (options.cost) suite.flags["--cost"];
  return suite;
}

CampaignOptions campaign_options(const Options& options, const TargetSpec& target) {
  CampaignOptions campaign = {.block = target.is_native() ? 64U : 1U};
  if (!options.runs.empty()) campaign.runs = parse_count("--runs", options.runs, 1, kMostCount);
  if (options.runs.empty()) campaign.seconds = 10;
  if (!options.time.empty()) campaign.seconds = parse_seconds("--time", options.time);
  if (!options.shard.empty()) std::tie(campaign.shard, campaign.shards) = parse_shard(options.shard);
  campaign.on_progress = [](const Progress& progress) {
    show_progress(text("{:.0f} s: {}, {:.0f} a second, {}", progress.seconds, counted(progress.cases, "case"),
                       static_cast<double>(progress.cases) / progress.seconds, counted(progress.causes, "cause")));
  };
  return campaign;
}

TriageOptions triage_options(const Options& options, const RunContext& context) {
  TriageOptions triage = {
      .context = context, .out = out_folder(options), .fail_on = options.fail_on, .fail_fast = options.fail_fast};
  if (!options.known.empty()) triage.known = KnownFile::read(options.known);
  if (!options.write_known.empty()) {
    require_writable_file(options.write_known);
    // It will be extended, so it must be a known file.
    if (path_exists(options.write_known) && !read_text(options.write_known).empty())
      KnownFile::read(options.write_known);
  }
  triage.on_new = [](const Finding& finding) {
    if (finding.fails_run()) say(text("Found {}\n", finding_line(finding)));
  };
  return triage;
}

std::uint64_t chosen_seed(const Options& options) {
  if (!options.seed.empty()) return parse_count("--seed", options.seed, 0, kMostCount);
  if (!options.shard.empty()) return 0;  // The shards must agree.
  return std::random_device()();
}

std::size_t chosen_jobs(const Options& options) {
  if (!options.jobs.empty()) return parse_count("--jobs", options.jobs, 1, 1024);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? std::clamp(CPU_COUNT(&cores), 1, 8) : 1;
}

std::string out_folder(const Options& options) {
  std::string folder = options.out.empty() ? "peakfuzz-out" : options.out;
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  require_writable_folder(folder);
  return folder;
}

void require_writable_file(const std::string& path) {
  if (is_folder(path)) throw InputError(text("cannot write {}: it is a folder", display(path)));
  if (path_exists(path)) return;
  require_writable_folder(parent_folder(path));
  make_folders(parent_folder(path));
}

CaseSource seeded_cases(const Suite& suite, std::uint64_t seed) {
  return [&suite, seed](std::uint64_t number) {
    Random random(seed, number);
    return suite.generate(random);
  };
}

}  // namespace peakfuzz
