// The checks of the compile suite. The worker applies them, and this side words what it found.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/check.h"
#include "src/engine/evidence.h"
#include "src/suites/compile/case.h"

namespace peakfuzz::compile {

inline constexpr auto kChecks = std::to_array<CheckInfo>({
    {"wrong-value", Harm::kWrongValue, "a result, an input after the call or a gradient differs from eager's"},
    {"aliasing", Harm::kWrongValue, "two results or inputs share memory where eager's don't, or the reverse"},
    kCrashCheck,
    kTimeoutCheck,
    {"rank-divergence", Harm::kHang,
     "ranks issue their collectives in different orders (a hazard, if they agree on another than the program's)"},
    {"stale-metadata", Harm::kBookkeeping, "the user's pass leaves a node's tensor metadata out of date"},
    {"budget", Harm::kMemory, "the user's pass raises the peak by more than it promises"},
    {"peak", Harm::kMemory, "the compiled function holds much more memory than eager (a hazard)"},
    {"estimate", Harm::kBookkeeping, "Inductor's estimate is far from the measured peak (a hazard)"},
});
using Check = CheckIn<kChecks>;

// The condition of a failure that only the stock route shows.
inline constexpr std::string_view kStockOnly = "stock kernels";

// Part of a tensor, from ValueEvidence::start on. The values are text, since they may be NaN.
struct Excerpt {
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::vector<std::string> values;
  EVIDENCE_FIELDS(dtype, shape, values)
};

struct ValueEvidence {
  std::string tensor;
  std::size_t element = 0;  // The first that differs, in row-major order.
  std::size_t start = 0;
  Excerpt expected;
  Excerpt actual;
  EVIDENCE_FIELDS(tensor, element, start, expected, actual)
};

struct SharingEvidence {
  std::string first;
  std::string second;
  bool shared_in_eager = false;
  EVIDENCE_FIELDS(first, second, shared_in_eager)
};

struct OrderEvidence {
  std::vector<std::string> order;  // On rank 0.
  std::vector<std::string> other;  // On rank 1, or in eager mode.
  bool ranks_agree = false;
  EVIDENCE_FIELDS(order, other, ranks_agree)
};

struct StaleEvidence {
  std::string node;
  std::string kept;
  std::string actual;
  EVIDENCE_FIELDS(node, kept, actual)
};

struct BudgetEvidence {
  std::int64_t measured = 0;
  std::int64_t without = 0;
  std::int64_t allowed = 0;
  EVIDENCE_FIELDS(measured, without, allowed)
};

struct PeakEvidence {
  std::int64_t measured = 0;
  std::int64_t eager = 0;
  EVIDENCE_FIELDS(measured, eager)
};

struct EstimateEvidence {
  std::int64_t measured = 0;
  std::int64_t estimate = 0;
  bool backward = false;
  EVIDENCE_FIELDS(measured, estimate, backward)
};

struct BlameEvidence {
  std::string stage;
  std::string before;  // An FX graph, or generated code.
  std::string after;
  std::optional<std::string> file;
  std::optional<std::int64_t> line;
  EVIDENCE_FIELDS(stage, before, after, file, line)
};

struct RouteEvidence {
  std::optional<bool> second_call;  // Only a second call shows it.
  std::optional<bool> stock_only;
  std::optional<std::size_t> rank;  // The first that shows it, if there are two.
  EVIDENCE_FIELDS(second_call, stock_only, rank)
};

// Throws InputError for evidence that does not go with the check.
Failure failure_from(const FunctionCase& judged, const std::string& check, const Json& evidence);

}  // namespace peakfuzz::compile
