// The client side of the worker protocol (docs/protocol.md), for any suite.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/target_error.h"
#include "src/engine/fixes.h"
#include "src/engine/tally.h"
#include "src/engine/target_spec.h"
#include "src/worker/process.h"

namespace peakfuzz {

struct Reply {
  Json body;                         // Null if the process died, hung or printed noise.
  std::optional<TargetError> error;  // Also set for a reply with "error".
};

// Keeps one worker alive, and restarts it when it misbehaves. Throws HarnessError if it can't start, or if it says that
// it can't drive what was asked.
class Worker final : public Fixes {
 public:
  // The members of request `index`, without braces or "id". `continues` says that this process got the request before.
  using RequestText = std::function<std::string(std::size_t index, bool continues)>;

  // `spec` must not be native.
  Worker(TargetSpec spec, std::string_view suite);

  const Json& hello() const { return hello_; }
  // Its name and version.
  const std::string& name() const { return name_; }
  bool has(std::string_view extension) const;

  // Sends the requests, all at once if the worker allows it. Each may take `seconds`. After a timeout the rest do not
  // run, so that one case costs one wait at most. Throws Interrupted.
  std::vector<Reply> ask(std::size_t count, const RequestText& request_text, double seconds);
  // Sends one request whose answer a report needs. After an interrupt, or a wait that was cut short, the worker
  // gets only a moment for it, and the error is then kNotRun.
  Reply ask_aside(const std::string& members);
  // A script that shows the failure of the request with these members. Empty if the worker writes none.
  std::string repro(std::string_view check, const Json& evidence, const std::string& members);

  // What is not tested, the restarts, the calls of patched code, and perhaps the coverage.
  Tally tally(bool with_coverage);

  FixFit fit() override;
  std::string as_diff(const std::vector<std::string>& names) override;

 private:
  void start();
  Json ask_about_fixes(const std::string& members);
  std::vector<Reply> exchange(std::size_t count, const RequestText& request_text, double seconds, bool interruptible);
  Reply receive(std::uint64_t id, double seconds, bool interruptible);
  Reply lose_process(TargetError error);

  TargetSpec spec_;
  std::shared_ptr<const TempFolder> package_;
  std::vector<std::string> command_;
  std::unique_ptr<Process> process_;
  Json hello_;
  std::string name_;
  std::vector<std::string> extensions_;
  std::uint64_t next_id_ = 1;
  std::uint64_t restarts_ = 0;
  bool abandoned_ = false;  // A wait was cut short, so the process may still be busy with that request.
};

// A folder that holds the Python package, and the catalogue under bugs/, for as long as someone holds the pointer.
std::shared_ptr<const TempFolder> unpack_python_package();

}  // namespace peakfuzz
