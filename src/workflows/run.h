// The steps that all workflows that judge cases share.
#pragma once

#include <cstdint>
#include <string>

#include "src/engine/campaign.h"
#include "src/engine/summary.h"
#include "src/engine/triage.h"
#include "src/report/run_report.h"
#include "src/workflows/options.h"

namespace peakfuzz {

// The commit that the sources were at, or "unknown". tools/commit.bzl writes the definition.
const char* built_from_commit();
Json own_versions();

// Gives case N of a seed.
CaseSource seeded_cases(const Suite& suite, std::uint64_t seed);
CampaignOptions campaign_options(const CampaignChoice& choice, const RunContext& context, Listener& listener);
// Also checks that the files can be written, so that a long run does not fail at its end.
TriageOptions triage_options(const TestOptions& test, const FindingFiles& files, const RunContext& context,
                             Listener& listener);

// Finishes the triage, and gathers what the judges tested.
Summary summarize(const RunContext& context, const Progress& progress, Triage& triage, const Judges& judges,
                  bool with_coverage = false);
// Lists the methods, and the checks of --fail-on, that no case reached. Returns why_untested(), which then also covers
// a run that reached none of the methods that it was asked for.
std::string note_untested(Summary& summary, const TestOptions& test);
// Why the run must not pass: it tested nothing, or never reached a patch of `target`. Empty if it may.
std::string why_untested(const Summary& summary, const TargetSpec& target);
RunReport report_of(Summary summary, const std::string& error);
// The last two steps, after extending the known file if that was asked for.
RunReport record_run(Summary summary, const TestOptions& test, const FindingFiles& files, Listener& listener,
                     const std::string& own_error = "");

}  // namespace peakfuzz
