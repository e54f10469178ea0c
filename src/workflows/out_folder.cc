#include "src/workflows/out_folder.h"

#include <exception>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding_folder.h"
#include "src/report/pages/page.h"
#include "src/report/pages/run_page.h"

namespace peakfuzz {
namespace {

void refresh_page(const std::string& folder) {
  if (has_index(folder, PageKind::kRun)) write_run_page(folder);
}

void record_error(RunRecord& record, const std::string& folder, std::string_view why) {
  try {
    record.fail(why);
    refresh_page(folder);
  } catch (const HarnessError&) {
    return;  // The record still says that the run did not end, and the first error is the one to report.
  }
}

}  // namespace

RunReport run_into(const OutFolder& out, Listener& listener, const std::function<RunReport()>& run) {
  return run_into(out, listener, [&](const SuiteSink& /*unused*/) { return run(); });
}

RunReport run_into(const OutFolder& out, Listener& listener, const std::function<RunReport(const SuiteSink&)>& run) {
  if (out.path.empty()) return run([](std::string_view /*suite*/) {});
  RunRecord record(out.path, out.scope);
  refresh_page(out.path);
  RunReport report;
  try {
    report = run([&](std::string_view suite) { record.set_suite(suite); });
  } catch (const InputError& error) {
    record.is_needed() ? record_error(record, out.path, error.what()) : record.discard();
    throw;
  } catch (const Interrupted&) {
    record_error(record, out.path, "interrupted");
    throw;
  } catch (const std::exception& error) {
    record_error(record, out.path, error.what());
    throw;
  }
  record.finish(report.summary);
  if (const std::size_t moved = out.moves_findings && report.cases != 0 ? record.set_earlier_findings_aside() : 0) {
    listener.note(text("Moved {} that only earlier runs showed to {}", counted(moved, "finding"),
                       display(text("{}/{}", out.path, kHistoryFolder))));
  }
  const RunPage page = write_run_page(out.path);
  if (!page.displaced.empty()) listener.note(text("The index.html that was there is now {}", display(page.displaced)));
  for (const std::string& problem : page.problems) listener.note(problem);
  report.page = page.path;
  return report;
}

void record_refusal(const OutFolder& out, const std::string& why) {
  if (!out.scope.shard && !path_exists(text("{}/{}", out.path, kSummaryFile))) return;
  try {
    RunRecord record(out.path, out.scope);
    record_error(record, out.path, why);
  } catch (const InputError&) {
    return;  // The folder is no run's.
  }
}

}  // namespace peakfuzz
