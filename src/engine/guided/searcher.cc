#include "src/engine/guided/searcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <exception>
#include <map>
#include <memory>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/engine/features.h"
#include "src/engine/guided/leads.h"
#include "src/engine/guided/libfuzzer.h"
#include "src/engine/profile.h"

namespace peakfuzz {
namespace {

constexpr std::uint64_t kLongCaseNumber = 200;

Json failure_json(const Case& judged, const Failure& failure) {
  return Json::object({{"case", (failure.reproducer != nullptr ? *failure.reproducer : judged).text()},
                       {"cause", failure.cause.json()},
                       {"headline", failure.headline},
                       {"evidence", failure.evidence},
                       {"hazard", failure.hazard},
                       {"root", failure.root ? failure.root->json() : Json()}});
}

class Searcher {
 public:
  Searcher(const Suite& suite, const SearcherOptions& options) : suite_(suite), options_(options) {}

  bool test(std::string_view input) {
    try {
      if (judge_ == nullptr) {
        // The profile leaves out the target's start-up, as it does under the other engines.
        const InPhase starting(Phase::kNone);
        judge_ = suite_.new_judge();
      }
      while (options_.counters->paused && !options_.counters->stop) usleep(20'000);
      if (options_.counters->stop || interrupted()) finish();
      const CasePtr judged = case_of_input(suite_, input);
      if (judged == nullptr) return false;
      const std::uint64_t number = options_.counters->started++;
      if (number >= options_.runs) finish();
      const InPhase checking(Phase::kChecking);
      features_.clear();
      // Mutation never turns a small case into a very long one, so the judge is asked to try one early on.
      const Query query = {
          .tag = tag_of_input(input), .with_long_case = number == kLongCaseNumber, .features = &features_};
      for (const Failure& failure : judge_->judge(*judged, query)) {
        note(*judged, failure, number);
        features_.push_back(feature_of(failure.cause));
      }
      ++options_.counters->finished;
      report_features(features_);
      return true;
    } catch (const Interrupted&) {
      finish();
    } catch (const InputError& error) {
      leave(Json::object({{"error", error.what()}, {"bad_input", true}}));
    } catch (const std::exception& error) {
      leave(Json::object({{"error", error.what()}}));
    }
  }

 private:
  struct Sent {
    Cause cause;
    std::size_t least_nodes = 0;
    std::uint64_t seen = 1;
    std::uint64_t unsent = 0;
    std::uint64_t realistic_sent = 0;
  };

  // The triage only counts a failure that an earlier one covers. So of those, it is enough to send an ever smaller
  // share, and each that is the smallest so far.
  void note(const Case& judged, const Failure& failure, std::uint64_t number) {
    std::vector<Sent>& similar =
        sent_[text("{} {} {}", failure.cause.method, failure.cause.check, failure.cause.symptom)];
    const auto cover =
        std::ranges::find_if(similar, [&](const Sent& sent) { return sent.cause.covers(failure.cause); });
    if (cover == similar.end()) {
      similar.push_back({failure.cause, judged.nodes()});
    } else if (!std::has_single_bit(++cover->seen) && judged.nodes() >= cover->least_nodes &&
               (cover->realistic_sent >= 2 || !judged.realistic())) {
      ++cover->unsent;
      return;
    } else {
      cover->least_nodes = std::min(cover->least_nodes, judged.nodes());
      cover->realistic_sent += judged.realistic() ? 1 : 0;
      send_repeats(*cover);
    }
    send(Json::object({{"failure", failure_json(judged, failure)}, {"number", number}, {"at", now_seconds()}}));
  }

  void send_repeats(Sent& sent) const {
    if (sent.unsent != 0) send(Json::object({{"repeats", std::exchange(sent.unsent, 0)}, {"of", sent.cause.json()}}));
  }

  void send(const Json& message) const {
    const std::string line = message.line() + '\n';
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t count = write(options_.pipe, rest.data(), rest.size());
      if (count < 0 && errno != EINTR) _exit(1);
      if (count > 0) rest.remove_prefix(count);
    }
  }

  [[noreturn]] void finish() {
    for (auto& [symptom, similar] : sent_) {
      for (Sent& sent : similar) send_repeats(sent);
    }
    leave(Json::object({{"tally", (judge_ != nullptr ? judge_->tally(options_.with_coverage) : Tally()).json()}}));
  }

  // Exits without running destructors, because the forked process holds copies of objects that the parent owns.
  [[noreturn]] void leave(const Json& message) {
    send(message);
    judge_.reset();
    _exit(0);
  }

  const Suite& suite_;
  const SearcherOptions& options_;
  std::unique_ptr<Judge> judge_;
  std::vector<std::uint32_t> features_;
  std::map<std::string, std::vector<Sent>> sent_;
};

}  // namespace

void run_searcher(const Suite& suite, SearcherOptions options) {
  if (!options.verbose) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  constexpr std::size_t kBytesPerNode = 1024;
  const InPhase generating(Phase::kGenerating);
  Searcher searcher(suite, options);
  Leads leads(suite, options.leads);
  // The judge has its own limits on time and memory, and the parent handles signals. -shrink hands each feature to the
  // smallest case that has it, and small cases are both quicker to run and likelier to change in the part that matters.
  run_libfuzzer({&suite, std::move(options.donors), [&](std::string_view input) { return searcher.test(input); },
                 [&] { return leads.next(); }},
                {"peakfuzz", options.pool, text("-seed={}", options.seed % 0x7FFFFFFF + 1),
                 text("-max_len={}", std::min<std::size_t>(kBytesPerNode * (options.most_nodes + 4), 1 << 30)),
                 "-timeout=0", "-report_slow_units=1000000", "-rss_limit_mb=0", "-handle_int=0", "-handle_term=0",
                 "-handle_segv=0", "-handle_abrt=0", "-handle_xfsz=0", "-reload=2", "-shrink=1"});
}

FailingCase read_failure(const Suite& suite, const Field& failure) {
  const auto root = failure.find("root");
  return {suite.parse(failure["case"].string(), "a searcher's case"),
          {.cause = Cause::from_json(failure["cause"]),
           .headline = failure["headline"].string(),
           .evidence = failure["evidence"].json(),
           .hazard = failure["hazard"].flag(),
           .root = root ? std::optional(Cause::from_json(*root)) : std::nullopt}};
}

}  // namespace peakfuzz
