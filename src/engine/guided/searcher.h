// One job of a guided search: a forked process that runs libFuzzer, and tells its parent in JSON lines what fails.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "src/base/field.h"
#include "src/engine/failure.h"
#include "src/engine/minimizer.h"
#include "src/engine/suite.h"

namespace peakfuzz {

// Lives in memory that the parent and all searchers share.
struct SharedCounters {
  std::atomic<std::uint64_t> started = 0;
  std::atomic<std::uint64_t> finished = 0;
  std::atomic<bool> paused = false;
  std::atomic<bool> stop = false;
};

struct SearcherOptions {
  SharedCounters* counters = nullptr;
  int pipe = -1;
  std::string pool;  // libFuzzer's corpus folder, which the searchers share.
  std::string leads;
  std::vector<CasePtr> donors;
  std::uint64_t seed = 0;
  std::uint64_t runs = 0;
  std::size_t most_nodes = 0;
  bool with_coverage = false;
  bool verbose = false;
};

// Sends objects with one of these members:
//   "failure"  a failure and its case, which read_failure() takes
//   "repeats"  how many further failures the cause in "of" stands for
//   "tally"    what it tested, as its last message
//   "error"    why it could not go on; "bad_input" says whose fault that is
[[noreturn]] void run_searcher(const Suite& suite, SearcherOptions options);

FailingCase read_failure(const Suite& suite, const Field& failure);

}  // namespace peakfuzz
