// What the metadata suite tests.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"
#include "src/base/target_error.h"
#include "src/engine/target.h"
#include "src/engine/target_spec.h"
#include "src/suites/metadata/graph/edit_sequence.h"
#include "src/suites/metadata/passes/queries.h"

namespace peakfuzz::metadata {

inline constexpr std::string_view kUpdate = "incremental_update";
inline constexpr std::string_view kPropagate = "propagate";
inline constexpr std::string_view kRealized = "is_node_realized";
inline constexpr std::string_view kMatches = "matches_module_function_pattern";
inline constexpr std::string_view kFlops = "count_flops_fx";
inline constexpr std::array<std::string_view, 5> kMethods = {kUpdate, kPropagate, kRealized, kMatches, kFlops};

struct Question {
  NodeId node;
  Pattern pattern{};  // For kMatches alone.
};

struct Request {
  std::string_view method;
  const EditSequence* sequence;
  // The updater starts from the first of these, and goes through the others. Other methods get just one.
  std::span<const State> states;
  std::vector<Question> questions;
  bool cover = false;
};

// A target's metadata for one state. Storage has numbers of the target's own.
struct Round {
  Values full;  // Empty if the native propagation stands for it.
  Values kept;
  std::optional<std::vector<NodeId>> recomputed;
  std::optional<TargetError> raised;  // The update ended so, at the last of `recomputed`.
  // Symbolic metadata that is right for the inputs' sizes may be wrong for others. These then say which, and how.
  std::string other_sizes;
  Values other_full;
  Values other_kept;
};

struct Answer {
  std::optional<TargetError> error;
  std::vector<Round> rounds;          // One for each state, or up to the first that went wrong.
  std::string declined;               // Why the target's full propagation refused the next state, if it did.
  std::vector<std::int64_t> figures;  // One for each question.
  std::vector<std::uint32_t> covered;
};

struct Capabilities {
  std::vector<std::string> methods;
  // The updater's promise leaves out edits that change the metadata of what the graph returns,
  bool fixed_outputs = false;
  // and graphs that call modules or methods.
  bool functions_only = false;
  Lowering lowering = Lowering::standard();
  std::vector<std::string> references;  // Methods that are the very code which their answers would be compared with.
};

using Target = TargetOf<Request, Answer, Capabilities>;

// Throws InputError for an unknown planted fault.
std::unique_ptr<Target> native_target(const std::vector<std::string>& plants);
// Throws HarnessError if the worker can't start.
std::unique_ptr<Target> worker_target(const TargetSpec& spec);

// The native answer, with true as 1.
std::int64_t answer_natively(std::string_view method, const TypedGraph& graph, const Values& values,
                             const Question& question, const Lowering& lowering);

// As a worker is asked it.
Json question_json(const Question& question, const IdVector<NodeId, std::string>& names);

}  // namespace peakfuzz::metadata
