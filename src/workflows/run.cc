#include "src/workflows/run.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>
#include <tuple>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/engine/saved_summary.h"
#include "src/suites/bugs.h"
#include "src/suites/stored_causes.h"
#include "src/suites/suites.h"
#include "src/workflows/known_slips.h"

namespace peakfuzz {
namespace {

// The file may not exist yet, or be empty, as `mktemp` leaves it.
KnownFile known_to_extend(const std::string& path) {
  return path_exists(path) && !read_text(path).empty() ? read_known(path) : KnownFile();
}

// The entries that the file already has stay, with their notes.
void write_known(const FindingFiles& files, const Summary& summary, Listener& listener) {
  const std::string& path = files.write_known;
  KnownFile known = known_to_extend(path);
  if (!files.known.empty()) {
    for (KnownEntry& entry : read_known(files.known).entries) known.add(std::move(entry));
  }
  for (const Finding& finding : summary.findings) {
    if (!finding.fails_run()) continue;
    // Without conditions, an entry would hide every later fault with that symptom. A crash's symptom says enough.
    if (!finding.caveat.empty() && finding.cause.bug.empty() && finding.cause.check != kCrashCheck.name &&
        finding.cause.check != kTimeoutCheck.name) {
      listener.note(
          text("Not written to {}, since its cause is not settled: {}", display(path), finding_line(finding)));
      continue;
    }
    known.add({.suite = summary.context.suite,
               .cause = finding.cause,
               .note = text("Seen on {}: {}", summary.tally.target, finding.minimized.failure.headline),
               .example = parse_json(finding.minimized.shown_by->text(), "")});
  }
  write_file(path, known.text());
}

// If a worker did not say where its methods are defined, CI's annotations point at the first script in its command.
void guess_sources(const TargetSpec& target, Tally& tally) {
  if (target.is_native() || target.is_torch()) return;
  for (std::string word : split(target.target.substr(target.target.find(':') + 1), ' ')) {
    std::erase_if(word, [](char c) { return c == '"' || c == '\''; });
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(word, ignored) || std::ifstream(word).get() == 0x7F) continue;  // ELF.
    for (const auto& [method, runs] : tally.counts["methods"]) tally.sources.try_emplace(method, word);
    return;
  }
}

}  // namespace

TargetSpec TargetChoice::spec(TargetSpec stored) const {
  TargetSpec spec = std::move(stored);
  const bool implies_torch = !python.empty() || !patches.empty();
  if (!target.empty() || (implies_torch && !spec.is_torch())) {
    spec = {.target = target.empty() ? "torch" : target, .python = spec.python};
  }
  // A wheel's launcher names the interpreter that it is installed for.
  const char* own = std::getenv("PEAKFUZZ_PYTHON");
  if (own != nullptr && *own != 0 && spec.python == TargetSpec().python) spec.python = own;
  // Links are not resolved, because a virtual environment's interpreter is a link to the system's.
  if (!python.empty()) spec.python = python.contains('/') ? absolute_path(python) : python;
  if (!patches.empty()) spec.patches.clear();
  for (const std::string& patch : patches) spec.patches.push_back(absolute_path(patch));
  if (!plants.empty()) spec.plants = plants;
  spec.timeout_seconds = timeout_seconds.value_or(spec.timeout_seconds);
  spec.memory_bytes = memory_bytes.value_or(spec.memory_bytes);
  spec.verbose = verbose;
  spec.validate();
  refuse_flag(!python.empty() && !spec.is_torch(), "--python", "only the torch target has an interpreter");
  constexpr std::string_view kNoWorker = "the native target runs in this process, and has no worker";
  refuse_flag(timeout_seconds && spec.is_native(), "--timeout", kNoWorker);
  refuse_flag(memory_bytes && spec.is_native(), "--worker-memory", kNoWorker);
  return spec;
}

TargetSpec TargetChoice::spec_for(const SuiteKind& kind, TargetSpec stored) const {
  if (kind.needs_torch && stored.is_native()) stored.target = "torch";
  return spec(std::move(stored));
}

const SuiteKind& TestOptions::kind() const {
  if (suite_names.size() > 1) throw InputError("--suite: this command takes one suite");
  if (!suite_names.empty()) return suite_named(suite_names.front());
  for (const SuiteKind* owner : suites()) {
    for (const std::string& plant : target.plants) {
      if (std::ranges::contains(owner->faults, plant, &CatalogueEntry::name)) return *owner;
    }
  }
  return *suites().front();
}

std::unique_ptr<Suite> TestOptions::make(const SuiteKind& of_kind, const TargetSpec& spec) const {
  for (const std::string& check : fail_on) {
    refuse_flag(!std::ranges::contains(of_kind.checks, check, &CheckInfo::name), "--fail-on " + check,
                text("the {} suite has no such check", of_kind.name));
  }
  SuiteOptions options = suite;
  options.target = spec;
  return make_suite(of_kind, options);
}

bool TestOptions::tolerates(const Failure& failure) const {
  return failure.hazard && !std::ranges::contains(fail_on, failure.cause.check);
}

void refuse_flag(bool given, std::string_view flag, std::string_view why) {
  if (given) throw InputError(text("{} would have no effect: {}", flag, why));
}

void TestOptions::refuse_target_flags(std::string_view why) const {
  refuse_flag(!target.target.empty(), "--target", why);
  refuse_flag(!target.python.empty(), "--python", why);
  refuse_flag(target.timeout_seconds.has_value(), "--timeout", why);
  refuse_flag(target.memory_bytes.has_value(), "--worker-memory", why);
  refuse_flag(!target.patches.empty(), "--patch", why);
  refuse_flag(!target.plants.empty(), "--plant", why);
  refuse_flag(!suite.methods.empty(), "--method", why);
  for (const auto& [flag, value] : suite.flags) refuse_flag(true, flag, why);
}

KnownFile FindingFiles::all_known(const TargetSpec& target) const {
  refuse_flag(knows_stock && !target.is_torch(), "--known stock", "the catalogue's bugs are those of PyTorch");
  KnownFile all = known.empty() ? KnownFile() : read_known(known);
  for (KnownEntry& entry : all.entries) {
    if (!target.is_torch()) entry.cause.bug.clear();
  }
  for (const Bug& bug : knows_stock ? std::span(bugs()) : std::span<const Bug>())
    all.entries.push_back({.cause = {.bug = bug.name}, .note = bug.title});
  return all;
}

std::uint64_t CampaignChoice::pick_seed() const { return seed ? *seed : shard ? 0 : std::random_device()(); }

Json own_versions() { return Json::object({{"peakfuzz", kVersion}, {"commit", built_from_commit()}}); }

CaseSource seeded_cases(const Suite& suite, std::uint64_t seed) {
  return [&suite, seed](std::uint64_t number) {
    Random random(seed, number);
    return suite.generate(random);
  };
}

CampaignOptions campaign_options(const CampaignChoice& choice, const RunContext& context, Listener& listener) {
  const bool is_native = context.target.is_native();
  const bool is_slow = suite_named(context.suite).is_slow;
  CampaignOptions campaign = {.block = is_native ? 64U : 1U, .prepares = is_slow, .drops_late_cases = is_native};
  campaign.runs = choice.runs.value_or(campaign.runs);
  campaign.seconds = choice.seconds.value_or(choice.runs ? campaign.seconds : is_slow ? 60 : 10);
  if (choice.shard) std::tie(campaign.shard, campaign.shards) = *choice.shard;
  campaign.on_progress = [&listener](const Progress& progress) {
    listener.progress(text("{:.0f} s: {}, {:.0f} a second, {}", progress.seconds, counted(progress.cases, "case"),
                           static_cast<double>(progress.cases) / progress.seconds, counted(progress.causes, "cause")));
  };
  return campaign;
}

TriageOptions triage_options(const TestOptions& test, const FindingFiles& files, const RunContext& context,
                             Listener& listener) {
  require_writable_folder(files.out);
  TriageOptions triage = {.context = context, .out = files.out, .fail_on = test.fail_on};
  if (suite_named(context.suite).is_slow) triage.minimize_seconds *= 3;
  triage.known = files.all_known(context.target);
  refuse_misspelt_methods(triage.known, files.known, context);
  if (!files.write_known.empty()) {
    if (is_stream(files.write_known))
      throw InputError(text("--write-known adds to a file, and {} is none", display(files.write_known)));
    require_writable_file(files.write_known);
    known_to_extend(files.write_known);
  }
  triage.on_new = [&listener](const Finding& finding) {
    const Bug* bug = find_bug(finding.cause.bug);
    if (finding.fails_run()) listener.note("Found " + (bug != nullptr ? bug->name + ": " : "") + finding_line(finding));
  };
  return triage;
}

Summary summarize(const RunContext& context, const Progress& progress, Triage& triage, const Judges& judges,
                  bool with_coverage) {
  Summary summary = {.context = context,
                     .cases = progress.cases,
                     .cases_without_gap = progress.cases_without_gap,
                     .seconds = progress.seconds};
  summary.methods = judges.front()->methods();
  // The tallies are taken before the triage finishes, so that its minimizing does not count as testing.
  for (const auto& judge : judges) summary.tally.add(judge->tally(with_coverage));
  summary.findings = triage.finish(*judges.front());
  if (!interrupted()) summary.stale_known = triage.stale_entries(*judges.front());
  summary.interrupted = interrupted();
  return summary;
}

std::string why_untested(const Summary& summary, const TargetSpec& target) {
  if (summary.interrupted) return "";
  if (summary.cases == 0) return "no case was run";
  const auto& counts = summary.tally.counts;
  if (counts.contains("skipped") && (!counts.contains("checks") || counts.at("checks").empty()))
    return "every case was skipped";
  // A worker that the patch killed was restarted, and the count of its calls was lost with it.
  if (summary.failed() && summary.tally.counts.contains("workers")) return "";
  return why_patch_untested(target, summary.tally);
}

std::string note_untested(Summary& summary, const TestOptions& test) {
  Tally& tally = summary.tally;
  for (const std::string& check : test.fail_on) {
    if (!tally.counts["checks"].contains(check))
      tally.not_tested.push_back({check, "no case gave this check anything to judge"});
  }
  const std::vector<std::string>& asked = test.suite.methods;
  const auto ran = [&](const std::string& method) { return tally.counts["methods"].contains(method); };
  const auto changed_nothing = [&](const std::string& method) {
    const auto changes = tally.counts.find("changes");
    return changes != tally.counts.end() && changes->second.contains(method) && changes->second.at(method) == 0;
  };
  for (const std::string& method : summary.methods) {
    const auto names_it = [&](const std::string& pipeline) {
      return pipeline == method || std::ranges::contains(split(pipeline, '+'), method);
    };
    const bool is_wanted = asked.empty() || std::ranges::any_of(asked, names_it);
    if (is_wanted && !ran(method) && !std::ranges::contains(tally.not_tested, method, &NotTested::what))
      tally.not_tested.push_back({method, kNotReached});
    if (is_wanted && changed_nothing(method)) tally.not_tested.push_back({method, kChangedNothing});
  }
  const auto reached = [&](const std::string& pipeline) {
    return ran(pipeline) || std::ranges::any_of(split(pipeline, '+'), ran);
  };
  std::string why = why_untested(summary, summary.context.target);
  const bool must_reach = !asked.empty() && summary.findings.empty() && !summary.interrupted;
  if (why.empty() && must_reach && std::ranges::none_of(asked, reached))
    why = text("no case reached {}, so this run says nothing about --method", display(join(asked, ",")));
  const bool searched_in_vain = summary.context.seed && summary.findings.empty() && !summary.interrupted;
  if (why.empty() && searched_in_vain && !summary.methods.empty() &&
      std::ranges::all_of(summary.methods, changed_nothing))
    why = text("{} never changed a graph, so this run says nothing about it", display(join(summary.methods, ",")));
  return why;
}

RunReport report_of(Summary summary, const std::string& error) {
  guess_sources(summary.context.target, summary.tally);
  Json json = summary.json().set("remarks", Json::list(summary.remarks)).set("versions", own_versions());
  if (summary.context.target.is_torch()) json.set("python", summary.context.target.python);
  for (const auto& [key, value] : summary.for_merge.members()) json.set(key, value);
  if (!error.empty()) json.set("error", error);
  return RunReport::of(std::move(json));
}

RunReport record_run(Summary summary, const TestOptions& test, const FindingFiles& files, Listener& listener,
                     const std::string& own_error) {
  // A stream can be read only once, and the triage has done that.
  if (!files.known.empty() && !is_stream(files.known)) note_slips(read_known(files.known), test.suite.methods, summary);
  if (!files.write_known.empty()) write_known(files, summary, listener);
  const std::string error = note_untested(summary, test);
  return report_of(std::move(summary), own_error.empty() ? error : own_error);
}

}  // namespace peakfuzz
