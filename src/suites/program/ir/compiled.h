// What a compiler makes of a program. Nothing in it is trusted.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/base/bytes.h"
#include "src/base/ids.h"
#include "src/base/target_error.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

// The stages that are not reorder methods. A finding names one of either kind as its method.
inline constexpr std::string_view kDependencyStage = "compute_dependencies";
inline constexpr std::string_view kDeadNodeStage = "dead_node_elimination";
inline constexpr std::string_view kMinimizingStage = "reorder_for_minimizing_partition";
inline constexpr std::string_view kSimpleDependencyStage = "reorder_for_partition_with_simple_dependency";
inline constexpr std::string_view kLastUseStage = "compute_last_usage";
inline constexpr std::string_view kSplitStage = "should_partition";
inline constexpr std::string_view kSignatureStage = "get_graph_partition_signature";
inline constexpr std::string_view kReuseStage = "memory_plan_reuse";
inline constexpr std::string_view kEstimateStage = "estimate";
// The method of a failure that no single stage can be blamed for.
inline constexpr std::string_view kWholePipeline = "codegen";

// A variable of the generated code. It holds a tensor, a tuple of them, or something without storage, such as a size.
enum class Name : std::uint32_t {};

// What the reuse planner believed when it gave storage away.
struct ReuseClaim {
  std::size_t freed = 0;           // The step after which the storage would have been freed.
  std::size_t needed = 0;          // The step that takes it.
  std::optional<Bytes> predicted;  // The peak of the steps in between, before this reuse.
  std::vector<Bytes> tracked;      // The memory of every step, after this reuse.
};

struct Line {
  enum class Action : std::uint8_t {
    kAllocate,  // out = new storage for `tensor`
    kReuse,     // out = the storage of in, for `tensor`
    kPool,      // Here `in` would be freed, if a later line did not reuse it.
    kFree,      // del in
    kRun,       // out = operation(in). The buffer to fill, if it takes one, comes last.
    kTake,      // out = in[index]
    kAlias,     // out = in
    kUse,       // Needs the names `in`, and binds `out` to things without storage.
    kCall,      // out = functions[index](in), which takes over the names in `handed_over`.
  };
  Action action = Action::kUse;
  std::vector<Name> in;
  std::vector<Name> out;
  TensorId tensor = kNoTensor;
  OpId operation = kNoOp;
  std::size_t index = 0;
  std::vector<Name> handed_over;
  std::optional<ReuseClaim> claim;
};
inline constexpr std::array<std::string_view, 9> kActionNames = {"allocate", "reuse", "pool", "free", "run",
                                                                 "take",     "alias", "use",  "call"};

struct Function {
  std::vector<Name> parameters;
  std::vector<Line> lines;
  std::vector<Name> returns;
  std::vector<Name> constants;  // Those that a partition's signature lists.
  std::vector<Bytes> estimate;  // The reuse planner's figure for each step, before any reuse.
};

// The order that one stage left.
struct Stage {
  std::string name;
  std::vector<OpId> order;
  std::optional<std::pair<Bytes, Bytes>> peaks;  // Its own estimates, before and after, if it has a budget.
};

struct Compiled {
  std::optional<TargetError> error;
  std::vector<std::pair<OpId, OpId>> edges;  // Of the dependency analysis: the earlier operation, and the later.
  std::vector<Stage> stages;
  std::optional<Bytes> estimated_peak;  // Of the last order, without reuse.

  IdVector<Name, std::string> names;
  std::vector<std::pair<Name, TensorId>> tensors;  // What each tensor is called, if anything.
  std::vector<Function> functions;                 // The entry, then the partitions.
  std::vector<std::uint32_t> covered;
};

}  // namespace peakfuzz::program
