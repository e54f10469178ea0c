#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "src/engine/suite.h"
#include "src/suites/compile/target.h"

namespace peakfuzz::compile {

// What the judges of one suite have been answered, so that no two compile the same candidate.
class AnswerCache {
 public:
  std::optional<Answer> find(const std::string& question) const;
  void add(const std::string& question, const Answer& answer);

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Answer> answers_;
};

// The suite and the cache must outlive the judge.
std::unique_ptr<Judge> make_judge(const Suite& suite, const SuiteOptions& options, AnswerCache& cache);

}  // namespace peakfuzz::compile
