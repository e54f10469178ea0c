#include <algorithm>
#include <cmath>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/captures.h"
#include "src/cli/commands.h"
#include "src/cli/conclusion.h"
#include "src/cli/inputs.h"
#include "src/cli/setup.h"
#include "src/engine/campaign.h"
#include "src/engine/corpus.h"
#include "src/engine/exhaustive.h"
#include "src/engine/guided/guided.h"
#include "src/engine/profile.h"
#include "src/engine/sampling.h"
#include "src/engine/triage.h"
#include "src/report/coverage.h"
#include "src/suites/schedule/intake/capture_folder.h"
#include "src/suites/suites.h"

namespace peakfuzz {
using namespace schedule;
namespace {

// What every engine starts from.
struct Job {
  const Options& options;
  const RunContext& context;
  const Suite& suite;
  SuiteOptions sizes;
  CampaignOptions campaign;
  Triage& triage;
  const Neighbourhood& model;
  std::vector<CasePtr> corpus;

  std::uint64_t seed() const { return context.seed.value_or(0); }
  std::string corpus_folder() const { return model.other_corpora().empty() ? "" : model.other_corpora().front(); }
  bool with_coverage() const { return !options.coverage.empty(); }
};

std::string chosen_engine(const Options& options, const RunContext& context) {
  if (!options.engine.empty()) return options.engine;
  if (!options.runs.empty() || !options.shard.empty()) return "random";
  // docs/search.md gives the reasons for this choice.
  const bool guidance_pays =
      context.target.is_torch() && suite_named(context.suite).guidance_pays_on_torch && options.known.empty();
  if (options.corpora.empty()) return guidance_pays ? "libfuzzer" : "random";
  // A guided search soon leaves a model's graphs behind.
  return std::ranges::any_of(options.corpora, intake::holds_a_model) ? "random" : "libfuzzer";
}

Summary run_numbered(Job& job, const CaseSource& source) {
  Novelty novelty;
  const std::string folder = job.corpus_folder();
  if (job.with_coverage() || !folder.empty()) {
    job.campaign.on_features = [&](const Case& judged, const std::vector<std::uint32_t>& features) {
      if (!folder.empty() && novelty.add(features)) add_to_corpus(folder, judged.text());
    };
  }
  const Judges judges = start_judges(job.suite, chosen_jobs(job.options));
  const Progress progress = run_campaign(source, judges, job.triage, job.campaign);
  return summarize(job.context, progress, job.triage, judges, job.with_coverage());
}

Summary run_random(Job& job) {
  if (!job.model.empty()) return run_numbered(job, job.model.cases(job.corpus));
  return run_numbered(job, job.corpus.empty() ? seeded_cases(job.suite, job.seed())
                                              : with_corpus(job.suite, job.corpus, job.sizes.most_nodes, job.seed()));
}

Summary run_guided(Job& job) {
  GuidedSearch search(job.suite,
                      {.jobs = chosen_jobs(job.options),
                       .seed = job.seed(),
                       .most_nodes = job.sizes.most_nodes,
                       .corpus = job.corpus,
                       .corpus_folder = job.corpus_folder(),
                       .with_coverage = job.with_coverage(),
                       .verbose = job.options.verbose},
                      job.campaign);
  const Judges judges = start_judges(job.suite, 1);
  const Progress progress = search.run(*judges.front(), job.triage);
  Summary summary = summarize(job.context, progress, job.triage, judges);
  summary.tally = search.tally();  // Our own judge only minimized.
  return summary;
}

Summary run_exhaustive(Job& job) {
  const Options& options = job.options;
  const std::size_t least = options.nodes.contains("..") ? job.sizes.least_nodes : 1;
  const Enumeration cases(job.suite, least, options.nodes.empty() ? 3 : job.sizes.most_nodes);
  job.campaign.runs = std::min(job.campaign.runs, cases.size());
  if (options.time.empty()) job.campaign.seconds = CampaignOptions().seconds;
  Summary summary = run_numbered(job, [&](std::uint64_t number) { return cases[number]; });

  std::uint64_t clean = summary.cases_without_gap;
  for (const Finding& finding : summary.findings) {
    if (!finding.hazard) clean = std::min(clean, finding.first_seen.case_number);
  }
  const std::size_t nodes = cases.nodes_covered_by(clean);
  summary.remarks.push_back(text("Enumerated {} of {}.", summary.cases, counted(cases.size(), "case")));
  if (nodes != 0)
    summary.remarks.back() +=
        text(" No fault {}up to {}.", least > 1 ? text("from {} ", least) : "", counted(nodes, "node"));
  summary.extras.set("exhaustive", Json::object({{"cases", cases.size()},
                                                 {"complete", summary.cases == cases.size()},
                                                 {"no_fault_up_to_nodes", nodes}}));
  return summary;
}

void note_for_merge(const Job& job, std::string_view engine, Json& notes) {
  notes.set("failures", Json::object({{job.context.suite, job.triage.failures().json()}}));
  // Only then is there one run that the shards add up to.
  if (engine == "libfuzzer" || std::isfinite(job.campaign.seconds)) return;
  Json minimizations = Json::array();
  for (const Minimization& minimization : job.triage.minimizations()) minimizations.push(minimization.json());
  notes.set("trials", std::move(minimizations));
}

void report_coverage(const std::string& path, Summary& summary) {
  if (summary.tally.coverage.empty()) {
    summary.tally.not_tested.push_back({"coverage", "the target reported none"});
    return;
  }
  write_file(
      path, path.ends_with(".json") ? summary.tally.json().find("coverage")->pretty() : coverage_report(summary.tally));
  summary.remarks.push_back(text("{} See {}.", coverage_headline(summary.tally.coverage), display(path)));
}

}  // namespace

ExitCode fuzz_command(const Options& options) {
  const SuiteKind& kind = chosen_suite(options);
  const RunContext context = {std::string(kind.name), target_spec(options.target, options.verbose),
                              chosen_seed(options)};
  const std::string engine = chosen_engine(options, context);
  const auto run = engine == "random"       ? run_random
                   : engine == "libfuzzer"  ? run_guided
                   : engine == "exhaustive" ? run_exhaustive
                                            : nullptr;
  if (run == nullptr) throw InputError(text("--engine takes random, libfuzzer or exhaustive, not {}", quoted(engine)));
  if (!options.coverage.empty()) {
    if (context.target.is_native())
      throw InputError("--coverage needs a worker, such as --target torch; tools/coverage measures the native code");
    require_writable_file(options.coverage);
  }
  const SuiteOptions chosen = suite_options(options, context.target);
  const auto suite = make_suite(kind, chosen);
  Triage triage(*suite, triage_options(options, context));
  const Neighbourhood model(options, kind, *suite, chosen.most_nodes, context.seed.value_or(0));
  Job job = {options, context, *suite,        chosen, campaign_options(options, context.target),
             triage,  model,   model.pieces()};
  for (const std::string& folder : model.other_corpora()) {
    if (&folder == model.other_corpora().data()) {
      require_writable_folder(folder);
    } else if (!is_folder(folder)) {
      throw InputError(text("--corpus: {} is not a folder", display(folder)));
    }
    for (CorpusEntry& entry : open_corpus(kind, *suite, folder)) job.corpus.push_back(std::move(entry.stored));
  }

  catch_interrupts();
  if (options.profile) start_profile();
  Summary summary = run(job);
  if (options.profile) {
    const Profile profile = Profile::now();
    summary.remarks.push_back(profile.sentence());
    summary.extras.set("profile", profile.json());
  }
  summary.engine = engine;
  if (!model.empty() && engine != "exhaustive") summary.remarks.push_back(model.remark());
  if (!options.shard.empty()) note_for_merge(job, engine, summary.for_merge);
  if (!job.corpus_folder().empty()) summary.for_merge.set("corpus", absolute_path(job.corpus_folder()));
  if (job.with_coverage()) report_coverage(options.coverage, summary);
  return conclude(options, std::move(summary), out_folder(options));
}

}  // namespace peakfuzz
