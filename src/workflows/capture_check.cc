#include "src/workflows/capture_check.h"

#include <algorithm>
#include <utility>

#include "src/base/text.h"
#include "src/engine/finding_folder.h"

namespace peakfuzz {

void add_capture_check(const CaptureCheck& captured, const Suite& suite, const TestOptions& test,
                       const FindingFiles& files, Summary& summary) {
  summary.tally.add(captured.tally);
  summary.remarks.append_range(captured.remarks);
  for (auto [failure, explanation, case_path] : captured.faults) {
    failure.hazard = test.tolerates(failure);
    const auto same = [&](const Finding& other) {
      return other.cause == failure.cause && other.hazard == failure.hazard;
    };
    if (const auto earlier = std::ranges::find_if(summary.findings, same); earlier != summary.findings.end()) {
      ++earlier->count;
      continue;
    }
    const CasePtr shown_by = suite.parse(read_text(case_path), display(case_path));
    Finding finding = {.cause = failure.cause,
                       .minimized = {shown_by, failure},
                       .original = shown_by,
                       .count = 1,
                       .hazard = failure.hazard,
                       .suite = std::string(suite.name())};
    finding.known = files.all_known(summary.context.target).match(suite.name(), failure) != nullptr;
    std::erase_if(summary.stale_known, [&](const KnownEntry& entry) { return entry.cause.covers(failure.cause); });
    if (!files.out.empty()) {
      finding.path = claim_finding_folder(files.out, suite.name(), failure.cause);
      save_finding(suite, {captured.tally.target}, explanation, {.suite = finding.suite, .sources = {case_path}},
                   finding);
    }
    summary.remarks.push_back(failure.headline);
    summary.findings.push_back(std::move(finding));
  }
}

}  // namespace peakfuzz
