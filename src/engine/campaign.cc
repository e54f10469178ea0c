#include "src/engine/campaign.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <future>
#include <limits>
#include <map>
#include <mutex>
#include <thread>

#include "src/base/clock.h"
#include "src/engine/profile.h"

namespace peakfuzz {
namespace {

// Threads run ahead of the triage until this many failures wait for it.
constexpr std::size_t kMostWaitingFailures = 4096;
constexpr std::size_t kMostWaitingBlocks = 1 << 16;
constexpr double kSecondsForALateCase = 1;

class Campaign {
 public:
  Campaign(const CaseSource& source, Triage& triage, const CampaignOptions& options)
      : source_(source), triage_(triage), options_(options) {}

  Progress run(const Judges& judges) {
    {
      std::vector<std::jthread> threads;
      threads.reserve(judges.size());
      running_ = judges.size();
      for (const auto& judge : judges) threads.emplace_back([this, &judge] { work_and_report(*judge); });
      std::unique_lock lock(mutex_);
      while (!changed_.wait_for(lock, std::chrono::milliseconds(250), [&] { return running_ == 0; })) {
        if (options_.on_progress) options_.on_progress(progress());
      }
    }
    if (error_ != nullptr) std::rethrow_exception(error_);
    Progress result = progress();
    if (options_.shards == 1)
      result.cases_without_gap = std::min({first_unfinished_, next_block_ * options_.block, options_.runs});
    return result;
  }

 private:
  struct Seen {
    FailingCase failing;
    Sighting sighting;
  };

  double elapsed() const { return now_seconds() - start_; }
  Progress progress() const { return {cases_, elapsed(), causes_}; }
  bool stopped() const {
    return aborted_ || interrupted() || triage_.has_had_enough() || (elapsed() > options_.seconds && cases_ > 0);
  }

  // A run that tested nothing would be of no use, so it is only once a case has ended that others are dropped.
  double seconds_for_a_case() const {
    if (!options_.drops_late_cases || cases_ == 0) return std::numeric_limits<double>::infinity();
    return options_.seconds + kSecondsForALateCase - elapsed();
  }

  void work_and_report(Judge& judge) {
    std::exception_ptr error;
    try {
      work(judge);
    } catch (...) {
      error = std::current_exception();
      aborted_ = true;
    }
    const std::scoped_lock lock(mutex_);
    if (error_ == nullptr) error_ = error;
    --running_;
    changed_.notify_all();
    room_.notify_all();
  }

  void work(Judge& judge) {
    for (bool more = true; more && !stopped();) {
      const std::uint64_t block = next_block_++;
      std::vector<Seen> seen;
      std::uint64_t reached = 0;
      try {
        more = judge_block(judge, block, seen, reached);
      } catch (const Interrupted&) {
        more = false;
      }
      std::unique_lock lock(mutex_);
      if (!more) first_unfinished_ = std::min(first_unfinished_, reached);
      waiting_failures_ += seen.size();
      waiting_[block] = std::move(seen);
      triage_in_order(judge, lock);
      room_.wait(lock, [&] {
        return aborted_ || (waiting_failures_ < kMostWaitingFailures && waiting_.size() < kMostWaitingBlocks);
      });
    }
  }

  // Returns whether cases remain. If not, `number` is the first that did not run.
  bool judge_block(Judge& judge, std::uint64_t block, std::vector<Seen>& seen, std::uint64_t& number) {
    const InPhase generating(Phase::kGenerating);
    std::vector<std::uint32_t> features;
    for (std::uint64_t i = 0; i < options_.block; ++i) {
      number = (block * options_.block + i) * options_.shards + options_.shard;
      if (number >= options_.runs || stopped()) return false;
      const TimeLimit limit(seconds_for_a_case());
      const CasePtr judged = source_(number);
      if (judged == nullptr) continue;
      const InPhase checking(Phase::kChecking);
      features.clear();
      std::vector<Outcome> outcomes;
      const Query query = {.thorough = options_.thorough,
                           .features = options_.on_features ? &features : nullptr,
                           .outcomes = options_.on_outcomes ? &outcomes : nullptr};
      try {
        for (Failure& failure : judge.judge(*judged, query))
          seen.push_back({{judged, std::move(failure)}, {number, elapsed()}});
      } catch (const Untestable& why) {
        if (!options_.on_untestable) throw;
        options_.on_untestable(number, why);
        continue;
      }
      if (options_.on_outcomes) options_.on_outcomes(number, outcomes);
      if (options_.on_features) options_.on_features(*judged, features);
      ++cases_;
      for (const Seen& one : seen) {
        if (options_.prepares && !stopped()) triage_.prepare(judge, one.failing);
      }
    }
    return true;
  }

  // Whichever thread finds the next block waiting triages it with its own judge, while the others fuzz on.
  void triage_in_order(Judge& judge, std::unique_lock<std::mutex>& lock) {
    if (triaging_) return;
    triaging_ = true;
    while (!aborted_ && waiting_.contains(next_to_triage_)) {
      std::vector<Seen> seen = std::move(waiting_.extract(next_to_triage_++).mapped());
      if (seen.empty()) continue;
      lock.unlock();
      for (Seen& one : seen) {
        if (stopped()) triage_.hurry();
        triage_.add(judge, std::move(one.failing), one.sighting);
        causes_ = triage_.size();
      }
      lock.lock();
      waiting_failures_ -= seen.size();
      room_.notify_all();
    }
    triaging_ = false;
    room_.notify_all();
  }

  const CaseSource& source_;
  Triage& triage_;
  const CampaignOptions& options_;
  const double start_ = now_seconds();
  std::atomic<std::uint64_t> next_block_ = 0;
  std::atomic<std::uint64_t> cases_ = 0;
  std::atomic<std::size_t> causes_ = 0;
  std::atomic<bool> aborted_ = false;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable changed_;
  std::condition_variable room_;
  std::map<std::uint64_t, std::vector<Seen>> waiting_;
  std::size_t waiting_failures_ = 0;
  std::uint64_t next_to_triage_ = 0;
  std::uint64_t first_unfinished_ = std::numeric_limits<std::uint64_t>::max();
  bool triaging_ = false;
  std::size_t running_ = 0;
  std::exception_ptr error_;
};

}  // namespace

Judges start_judges(const Suite& suite, std::size_t count) {
  std::vector<std::future<std::unique_ptr<Judge>>> starting;
  starting.reserve(count);
  while (starting.size() < count) starting.push_back(std::async(std::launch::async, [&] { return suite.new_judge(); }));
  Judges judges;
  for (auto& judge : starting) judges.push_back(judge.get());
  return judges;
}

Progress run_campaign(const CaseSource& source, const Judges& judges, Triage& triage, const CampaignOptions& options) {
  return Campaign(source, triage, options).run(judges);
}

}  // namespace peakfuzz
