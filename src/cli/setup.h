// Turns flags into what the engine takes. Each function throws InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "src/cli/options.h"
#include "src/engine/campaign.h"
#include "src/engine/suite.h"
#include "src/engine/target_spec.h"
#include "src/engine/triage.h"

namespace peakfuzz {

// `stored` is a finding's own target. Flags change it, and --target replaces it, with its patches and planted faults.
TargetSpec target_spec(const TargetFlags& flags, bool verbose, TargetSpec stored = {});

const SuiteKind& chosen_suite(const Options& options);
SuiteOptions suite_options(const Options& options, const TargetSpec& target);
CampaignOptions campaign_options(const Options& options, const TargetSpec& target);
// Announces each new finding. Findings are saved under --out.
TriageOptions triage_options(const Options& options, const RunContext& context);

std::uint64_t chosen_seed(const Options& options);
std::size_t chosen_jobs(const Options& options);
std::string out_folder(const Options& options);
// Fails before the work starts, if the file could not be written afterwards.
void require_writable_file(const std::string& path);

// Case N of a seed.
CaseSource seeded_cases(const Suite& suite, std::uint64_t seed);

}  // namespace peakfuzz
