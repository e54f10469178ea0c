// What the compile suite asks of PyTorch's worker. src/python/peakfuzz/compile is the other side.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/base/target_error.h"
#include "src/engine/target.h"
#include "src/engine/target_spec.h"
#include "src/suites/compile/case.h"

namespace peakfuzz::compile {

enum class Route : std::uint8_t {
  kFast,    // Inductor's kernels are built cheaply, and Dynamo is skipped where the case does not need it.
  kStock,   // The stock torch.compile, in a fresh process.
  kScript,  // Runs the repro.py of `failure` in a fresh process.
  kEager,   // Compiles nothing.
};

struct Request {
  const FunctionCase* judged;
  Route route = Route::kFast;
  const Failure* failure = nullptr;
  double seconds = 0;  // Of processor time, for one compile.
  std::string scratch;
  bool cover = false;
  bool blames = true;
};

// A tensor as eager mode left it.
struct Summary {
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::int64_t checksum = 0;
  bool operator==(const Summary&) const = default;
};

struct Answer {
  std::optional<TargetError> error;
  std::string declined;                     // Why nothing was compiled, in words that do not vary.
  std::string detail;                       // What was raised, if that is why.
  std::vector<std::vector<Summary>> eager;  // For each rank.
  std::vector<std::pair<std::size_t, std::size_t>> eager_sharing;
  std::vector<std::pair<std::string, Json>> faults;  // The check, and its evidence.
  std::vector<std::string> checks;                   // Those that were applied.
  std::vector<std::string> stages;                   // Those that ran.
  std::vector<std::string> changed;                  // Those that changed a graph.
  std::string route;                                 // How it was compiled in the end.
  bool shows = false;                                // The answer to kScript.
  std::vector<std::uint32_t> covered;
};

struct Capabilities {
  std::vector<std::string> stages;
  std::vector<std::string> reordering;  // The stages that are tested only where they change a graph.
  std::vector<std::string> settings;    // All that this release has.
  bool has_compiler = true;
};

using Target = TargetOf<Request, Answer, Capabilities>;

// Throws HarnessError if the worker can't start.
std::unique_ptr<Target> worker_target(const TargetSpec& spec);

// Where eager mode differs from the interpreter. Empty if it agrees.
std::string disagreement(const Meaning& meaning, const Answer& answer);

}  // namespace peakfuzz::compile
