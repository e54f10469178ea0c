#include "src/engine/guided/guided.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <new>
#include <thread>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/engine/corpus.h"
#include "src/engine/guided/leads.h"

namespace peakfuzz {
namespace {

constexpr double kSecondsBetweenSaves = 5;

[[noreturn]] void fail_to_start() { throw HarnessError(text("cannot start the search: {}", std::strerror(errno))); }

}  // namespace

GuidedSearch::GuidedSearch(const Suite& suite, GuidedOptions options, CampaignOptions campaign)
    : suite_(suite), options_(std::move(options)), campaign_(std::move(campaign)) {
  std::vector<CasePtr> donors;
  for (const CasePtr& stored : options_.corpus) {
    if (stored->nodes() <= options_.most_nodes) {
      add_to_corpus(pool_.path(), stored->text());
    } else {
      donors.push_back(stored);
    }
  }
  for (const std::string& path : files_under(pool_.path())) kept_.insert(path);
  void* shared = mmap(nullptr, sizeof(SharedCounters), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail_to_start();
  counters_ = new (shared) SharedCounters;

  const pid_t parent = getpid();
  while (jobs_.size() < options_.jobs) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
    fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);  // A large pipe lets a searcher go on while the parent minimizes.
    const pid_t pid = fork();
    if (pid < 0) fail_to_start();
    if (pid == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(1);
      run_searcher(suite_, {counters_, ends[1], pool_.path(), leads_.path(), donors,
                            Random(options_.seed, jobs_.size() + options_.jobs * campaign_.shard).next(),
                            campaign_.runs, options_.most_nodes, options_.with_coverage, options_.verbose});
    }
    close(ends[1]);
    jobs_.push_back({pid, ends[0]});
  }
}

GuidedSearch::~GuidedSearch() {
  for (const Job& job : jobs_) {
    if (!job.finished) kill(job.pid, SIGKILL);
    if (job.pipe >= 0) close(job.pipe);
    waitpid(job.pid, nullptr, 0);
  }
  munmap(counters_, sizeof(SharedCounters));
}

// Returns whether any pipe is still open.
bool GuidedSearch::receive(int milliseconds) {
  std::vector<pollfd> polled;
  polled.reserve(jobs_.size());
  for (const Job& job : jobs_) polled.push_back({job.pipe, POLLIN, 0});
  poll(polled.data(), polled.size(), milliseconds);
  std::array<char, 1 << 16> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    const ssize_t count = polled[i].revents != 0 ? read(jobs_[i].pipe, chunk.data(), chunk.size()) : -1;
    if (count > 0) jobs_[i].unread.append(chunk.data(), count);
    if (count == 0) close(std::exchange(jobs_[i].pipe, -1));
  }
  return std::ranges::any_of(jobs_, [](const Job& job) { return job.pipe >= 0; });
}

void GuidedSearch::read_messages(Job& job) {
  std::vector<std::string> lines = split(job.unread, '\n');
  job.unread = std::move(lines.back());
  lines.pop_back();
  for (const std::string& line : lines) {
    const Json json = parse_json(line, "a searcher's message");
    const Field message(json, "a searcher's message");
    if (const auto failure = message.find("failure")) {
      reports_.push_back(
          {read_failure(suite_, *failure),
           {static_cast<std::uint64_t>(message["number"].natural()), std::max(0.0, message["at"].number() - start_)}});
    } else if (const auto repeats = message.find("repeats")) {
      reports_.push_back(
          {{nullptr, {Cause::from_json(message["of"])}}, {}, static_cast<std::uint64_t>(repeats->natural())});
    } else if (const auto tally = message.find("tally")) {
      tally_.add(Tally::from_json(*tally));
      job.finished = true;
    } else if (message.flag("bad_input", false)) {
      throw InputError(message["error"].string());
    } else {
      throw HarnessError(message["error"].string());
    }
  }
  if (job.pipe < 0 && !job.finished) throw HarnessError("a job of the search died; --verbose shows what it printed");
}

// New causes are triaged first, because the searchers mutate their minimized cases next.
void GuidedSearch::triage_one(Judge& judge, Triage& triage) {
  auto next = std::ranges::find_if(reports_, [&](const Report& report) {
    return report.repeats == 0 && !triage.covers(report.failing.failure.cause);
  });
  const bool is_new = next != reports_.end();
  if (!is_new) next = reports_.begin();
  Report report = std::move(*next);
  reports_.erase(next);
  if (report.repeats != 0) return triage.add_repeats(report.failing.failure.cause, report.repeats);
  if (counters_->stop) triage.hurry();
  const std::size_t causes = triage.size();
  const double start = now_seconds();
  // The searchers use every core, so failures that already have a finding get only this share of the time.
  constexpr double kShareForSamples = 0.2;
  triage.pause_samples(sample_seconds_ > kShareForSamples * (start - start_));
  triage.add(judge, std::move(report.failing), report.seen);
  if (!is_new) sample_seconds_ += now_seconds() - start;
  if (triage.size() == causes) return;
  for (const FailingCase& lead : triage.smallest_cases()) leave_lead(leads_.path(), lead);
}

void GuidedSearch::keep_new_cases() {
  if (!options_.keep) return;
  for (const std::string& path : files_under(pool_.path())) {
    if (kept_.contains(path)) continue;
    try {
      options_.keep(*suite_.parse(read_text(path), path));
      kept_.insert(path);
    } catch (const InputError&) {
      continue;  // libFuzzer is writing it, or has replaced it with a smaller one.
    }
  }
}

Progress GuidedSearch::run(Judge& judge, Triage& triage) {
  start_ = now_seconds();
  std::atomic<std::size_t> causes = 0;
  std::atomic<double> stopped_at = 0;
  // The timer has its own thread, so that the search ends on time even while this thread is minimizing.
  const std::jthread timer([&](const std::stop_token& done) {
    for (int tick = 1; !done.stop_requested() && !interrupted(); ++tick) {
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
      if (counters_->stop) continue;
      const double seconds = now_seconds() - start_;
      if (tick % 10 == 0 && campaign_.on_progress) campaign_.on_progress({counters_->finished, seconds, causes});
      if (triage.has_had_enough() || (seconds > campaign_.seconds && counters_->finished > 0)) {
        stopped_at = seconds;
        counters_->stop = true;
      }
    }
    if (!interrupted()) return;
    // The signal may have gone to this process alone, and a searcher may be deep in a case.
    counters_->stop = true;
    for (const Job& job : jobs_) kill(job.pid, SIGTERM);
  });

  double next_save = start_ + kSecondsBetweenSaves;
  for (bool open = true; open;) {
    constexpr std::size_t kMostReports = 1024;  // Past this, the searchers wait.
    if (reports_.size() < kMostReports) open = receive(reports_.empty() ? 100 : 0);
    for (Job& job : jobs_) read_messages(job);
    // On a slow target, the searchers would otherwise leave minutes of minimizing for the end.
    counters_->paused = campaign_.prepares && reports_.size() > jobs_.size();
    if (!reports_.empty()) triage_one(judge, triage);
    causes = triage.size();
    open = open || !reports_.empty();
    if (now_seconds() < next_save && open) continue;
    keep_new_cases();
    next_save = now_seconds() + kSecondsBetweenSaves;
  }
  return {counters_->finished, stopped_at > 0 ? stopped_at.load() : now_seconds() - start_, triage.size()};
}

}  // namespace peakfuzz
