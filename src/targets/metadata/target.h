// What the metadata suite tests. The checks don't know which kind of target answers.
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
#include "src/base/mishap.h"
#include "src/engine/suite.h"
#include "src/engine/target_spec.h"
#include "src/metadata/queries.h"
#include "src/metadata/script.h"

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
  const Script* script;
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
  std::optional<Mishap> raised;  // The update ended so, at the last of `recomputed`.
  // Symbolic metadata that is right for the inputs' sizes may be wrong for others. These then say which, and how.
  std::string other_sizes;
  Values other_full;
  Values other_kept;
};

struct Answer {
  std::optional<Mishap> mishap;
  std::vector<Round> rounds;          // One for each state, or up to the first that went wrong.
  std::string declined;               // Why the target's full propagation refused the next state, if it did.
  std::vector<std::int64_t> figures;  // One for each question.
  std::vector<std::uint32_t> covered;
};

struct TargetInfo {
  std::string name;
  std::vector<std::string> methods;
  // The updater's promise leaves out edits that change the metadata of what the graph returns,
  bool fixed_outputs = false;
  // and graphs that call modules or methods.
  bool functions_only = false;
  Lowering lowering = Lowering::standard();
  std::vector<std::string> references;  // Methods that are the very code which their answers would be compared with.
};

class Target {
 public:
  virtual ~Target() = default;

  virtual const TargetInfo& info() const = 0;
  // `impatient` says that a hang is expected.
  virtual std::vector<Answer> run(std::span<const Request> requests, bool impatient) = 0;
  // A script that shows the failure without peakfuzz. Empty if this target writes none.
  virtual std::string repro(const Request& request, std::string_view check, const Json& evidence) = 0;
  virtual Tally tally(bool with_coverage) = 0;
};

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
