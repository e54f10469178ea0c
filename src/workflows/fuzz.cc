#include "src/workflows/fuzz.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "src/base/clock.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/engine/exhaustive.h"
#include "src/engine/guided/guided.h"
#include "src/engine/profile.h"
#include "src/report/coverage.h"
#include "src/workflows/bug_judge.h"
#include "src/workflows/corpus.h"
#include "src/workflows/inputs.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/run.h"
#include "src/workflows/several_suites.h"

namespace peakfuzz {
namespace {

// What every engine starts from.
struct Search {
  const FuzzOptions& options;
  const RunContext& context;
  const Suite& suite;
  CampaignOptions campaign;
  Triage& triage;
  ModelCorpus model;
  std::vector<CasePtr> corpus;
  std::string corpus_folder;  // New cases are kept here. Empty if they are not kept.

  std::uint64_t seed() const { return *context.seed; }
  std::size_t most_nodes() const { return options.test.suite.most_nodes; }
  void keep(const Case& novel, const Judge& judge) const {
    add_to_corpus(corpus_folder, novel.text(), {origin_of(options.test, context.target, judge)});
  }
  bool with_coverage() const { return !options.coverage_file.empty(); }
};

void read_corpora(const SuiteKind& kind, Search& search, Listener& listener) {
  std::vector<std::string> plain;
  for (const std::string& folder : search.options.corpora) {
    if (!search.model.add(folder, listener)) plain.push_back(folder);
  }
  search.corpus = search.model.pieces();
  for (const std::string& folder : plain) {
    if (search.corpus_folder.empty()) {
      search.corpus_folder = folder;
      require_writable_folder(folder);
    } else if (!is_folder(folder)) {
      throw InputError(text("--corpus: {} is not a folder", display(folder)));
    }
    for (CorpusEntry& entry : open_corpus(kind, search.suite, folder, listener))
      search.corpus.push_back(std::move(entry.stored));
  }
}

// docs/fuzz.md gives the reasons for this choice.
std::string default_engine(const SuiteKind& kind, const Search& search) {
  const FuzzOptions& options = search.options;
  // A guided search does not repeat with its seed, and soon strays from a model's graphs.
  if (options.campaign.runs || options.campaign.shard || !search.model.pieces().empty()) return "random";
  const bool knows_bugs = options.files.knows_stock || !options.files.known.empty();
  const bool guidance_pays = search.context.target.is_torch() && kind.guidance_pays_on_torch && !knows_bugs;
  return guidance_pays || !options.corpora.empty() ? "libfuzzer" : "random";
}

Summary run_numbered(Search& search, const CaseSource& source) {
  Novelty novelty;
  const std::string folder = search.corpus_folder;
  const Judges judges = start_judges(search.suite, search.options.campaign.jobs);
  if (search.with_coverage() || !folder.empty()) {
    search.campaign.on_features = [&](const Case& judged, const std::vector<std::uint32_t>& features) {
      if (!folder.empty() && novelty.add(features)) search.keep(judged, *judges.front());
    };
  }
  const Progress progress = run_campaign(source, judges, search.triage, search.campaign);
  return summarize(search.context, progress, search.triage, judges, search.with_coverage());
}

Summary run_random(Search& search) {
  if (!search.model.pieces().empty()) {
    refuse_flag(!search.options.test.suite.family.empty(), "--family", "a search near a model generates no case");
    return run_numbered(search, search.model.cases(search.corpus));
  }
  return run_numbered(search, search.corpus.empty()
                                  ? seeded_cases(search.suite, search.seed())
                                  : with_corpus(search.suite, search.corpus, search.most_nodes(), search.seed()));
}

Summary run_guided(Search& search) {
  Judges judges;
  const std::function keep = [&](const Case& novel) { search.keep(novel, *judges.front()); };
  GuidedSearch guided(search.suite,
                      {.jobs = search.options.campaign.jobs,
                       .seed = search.seed(),
                       .most_nodes = search.most_nodes(),
                       .corpus = search.corpus,
                       .keep = search.corpus_folder.empty() ? nullptr : keep,
                       .with_coverage = search.with_coverage(),
                       .verbose = search.context.target.verbose},
                      search.campaign);
  judges = start_judges(search.suite, 1);
  const Progress progress = guided.run(*judges.front(), search.triage);
  Summary summary = summarize(search.context, progress, search.triage, judges);
  summary.tally = guided.tally();  // The cases ran in other processes, and the judge of this one only minimized.
  return summary;
}

Summary run_exhaustive(Search& search) {
  const std::size_t least = search.options.least_enumerated;
  const Enumeration cases(search.suite, least, search.options.most_enumerated);
  search.campaign.runs = std::min(search.campaign.runs, cases.size());
  if (!search.options.campaign.seconds) search.campaign.seconds = CampaignOptions().seconds;
  Summary summary = run_numbered(search, [&](std::uint64_t number) { return cases[number]; });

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

// What all the shards of a split must have in common. A patch counts by its content, since paths differ between
// machines, and a checkout by its name.
Json shared_flags(const Search& search, const std::string& engine) {
  const TestOptions& test = search.options.test;
  Json flags = Json::object({{"--engine", engine}});
  const auto add = [&](std::string_view flag, const std::vector<std::string>& values) {
    if (!values.empty()) flags.set(flag, join(values, ","));
  };
  const auto sorted = [](std::vector<std::string> values) {
    std::ranges::sort(values);
    return values;
  };
  std::vector<std::string> patches;
  patches.reserve(search.context.target.patches.size());
  for (const std::string& patch : search.context.target.patches)
    patches.push_back(text("{:016x}", stable_hash(is_folder(patch) ? file_name(patch) : read_bytes(patch))));
  add("--patch", patches);
  add("--plant", sorted(test.target.plants));
  add("--method", sorted(test.suite.methods));
  add("--set", sorted(test.suite.settings));
  add("--fail-on", sorted(test.fail_on));
  if (!test.suite.family.empty()) flags.set("--family", test.suite.family);
  flags.set("--nodes", engine == "exhaustive"
                           ? text("{}..{}", search.options.least_enumerated, search.options.most_enumerated)
                           : text("{}..{}", test.suite.least_nodes, test.suite.most_nodes));
  if (const auto runs = search.options.campaign.runs) flags.set("--runs", std::to_string(*runs));
  for (const auto& [flag, value] : test.suite.flags) flags.set(flag, value.empty() ? "given" : value);
  return flags;
}

void describe_shard(const Search& search, Json flags, Summary& summary) {
  summary.extras.set("shard", Json::object({{"index", search.campaign.shard}, {"of", search.campaign.shards}}));
  summary.extras.set("flags", std::move(flags));
  summary.for_merge.set("failures", Json::object({{search.context.suite, search.triage.failures().json()}}));
  // `merge` can work out what a single run would have found only if the cases don't depend on time or on coverage.
  if (summary.engine == "libfuzzer" || std::isfinite(search.campaign.seconds)) return;
  Json minimizations = Json::array();
  for (const Minimization& minimization : search.triage.minimizations()) minimizations.push(minimization.json());
  summary.for_merge.set("trials", std::move(minimizations));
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

RunReport search_and_report(const FuzzOptions& options, Listener& listener) {
  if (options.engine == "exhaustive") {
    constexpr std::string_view kWhy = "the exhaustive engine tries every small case";
    refuse_flag(!options.test.suite.family.empty(), "--family", kWhy);
    refuse_flag(!options.corpora.empty(), "--corpus", kWhy);
    refuse_flag(options.campaign.seed.has_value(), "--seed", kWhy);
  }
  const SuiteKind& kind = options.test.kind();
  const RunContext context = {std::string(kind.name), options.test.target.spec_for(kind), options.campaign.pick_seed()};
  if (!options.coverage_file.empty()) {
    if (context.target.is_native())
      throw InputError("--coverage needs a worker, such as --target torch; tools/coverage measures the native code");
    require_writable_file(options.coverage_file);
  }
  const auto suite = with_bugs(options.test.make(kind, context.target));
  TriageOptions how = triage_options(options.test, options.files, context, listener);
  how.fail_fast = options.fail_fast;
  Triage triage(*suite, std::move(how));
  Search search = {options, context,
                   *suite,  campaign_options(options.campaign, context, listener),
                   triage,  ModelCorpus(*suite, options.test.suite.most_nodes, *context.seed)};
  read_corpora(kind, search, listener);
  const std::string engine = options.engine.empty() ? default_engine(kind, search) : options.engine;
  const auto run = engine == "random"       ? run_random
                   : engine == "libfuzzer"  ? run_guided
                   : engine == "exhaustive" ? run_exhaustive
                                            : nullptr;
  if (run == nullptr) throw InputError(text("--engine takes random, libfuzzer or exhaustive, not {}", quoted(engine)));

  Json flags = shared_flags(search, engine);  // Now, since a patch may be edited while the search runs.
  catch_interrupts();
  Summary summary = run(search);
  summary.engine = engine;
  if (!search.model.pieces().empty()) summary.remarks.push_back(search.model.remark());
  if (options.campaign.shard) describe_shard(search, std::move(flags), summary);
  if (!search.corpus_folder.empty()) summary.for_merge.set("corpus", absolute_path(search.corpus_folder));
  if (search.with_coverage()) report_coverage(options.coverage_file, summary);
  return record_run(std::move(summary), options.test, options.files, listener);
}

RunReport with_profile(RunReport report) {
  const Profile profile = Profile::now();
  const Json remarks = Json(*report.summary.find("remarks")).push(profile.sentence());
  return RunReport::of(report.summary.set("profile", profile.json()).set("remarks", remarks));
}

}  // namespace

RunReport fuzz(const FuzzOptions& options, Listener& listener) {
  // A stream can be read only once.
  const bool needs_one_suite = options.engine == "exhaustive" || !options.corpora.empty() ||
                               !options.coverage_file.empty() || is_stream(options.files.known);
  const RunScope scope = {
      .suite = suite_asked_for(options.test, needs_one_suite), .shard = options.campaign.shard, .command = "fuzz"};
  const auto run_one = [&](const TestOptions& test, const CampaignChoice& campaign) {
    FuzzOptions own = options;
    own.test = test;
    own.campaign = campaign;
    return search_and_report(own, listener);
  };
  return run_into({options.files.out, scope}, listener, [&] {
    const std::vector<const SuiteKind*> kinds = suites_to_run(options.test, needs_one_suite);
    if (kinds.size() > 1 && needs_one_suite)
      throw InputError("--corpus, --coverage, --engine exhaustive and --known from a pipe take one suite");
    if (options.profile) start_profile();
    RunReport report = run_suites({kinds, options.test, options.campaign, options.fail_fast}, run_one, listener);
    return options.profile ? with_profile(std::move(report)) : report;
  });
}

}  // namespace peakfuzz
