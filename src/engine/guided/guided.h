// The `libfuzzer` engine. libFuzzer never returns and has one set of counters, so each job is a process of its own.
// This process does the triage, and the search goes on meanwhile.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "src/base/files.h"
#include "src/engine/campaign.h"
#include "src/engine/failure.h"
#include "src/engine/guided/searcher.h"
#include "src/engine/suite.h"
#include "src/engine/triage.h"

namespace peakfuzz {

struct GuidedOptions {
  std::size_t jobs = 1;
  std::uint64_t seed = 0;
  std::size_t most_nodes = 0;
  std::vector<CasePtr> corpus;            // To start from. Larger cases only give pieces.
  std::function<void(const Case&)> keep;  // If set, it gets each case that reaches something new.
  bool with_coverage = false;
  bool verbose = false;
};

class GuidedSearch {
 public:
  // Forks, so no other thread or worker may exist yet. Of `campaign` it uses the limits and on_progress.
  GuidedSearch(const Suite& suite, GuidedOptions options, CampaignOptions campaign);
  GuidedSearch(const GuidedSearch&) = delete;
  GuidedSearch& operator=(const GuidedSearch&) = delete;
  ~GuidedSearch();

  Progress run(Judge& judge, Triage& triage);
  // What the searchers tested, after run().
  const Tally& tally() const { return tally_; }

 private:
  struct Job {
    pid_t pid = 0;
    int pipe = -1;  // -1 once it has closed.
    std::string unread;
    bool finished = false;
  };

  // A failure, or further ones with its cause.
  struct Report {
    FailingCase failing;
    Sighting seen;
    std::uint64_t repeats = 0;
  };

  bool receive(int milliseconds);
  void read_messages(Job& job);
  void triage_one(Judge& judge, Triage& triage);
  void keep_new_cases();

  const Suite& suite_;
  GuidedOptions options_;
  CampaignOptions campaign_;
  TempFolder pool_;
  TempFolder leads_;
  std::set<std::string> kept_;
  SharedCounters* counters_ = nullptr;
  std::vector<Job> jobs_;
  std::deque<Report> reports_;
  Tally tally_;
  double start_ = 0;
  double sample_seconds_ = 0;  // Spent on failures that a finding already covered.
};

}  // namespace peakfuzz
