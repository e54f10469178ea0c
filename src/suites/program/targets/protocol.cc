#include <algorithm>
#include <map>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/text.h"
#include "src/suites/program/ir/program_file.h"
#include "src/suites/program/targets/target.h"
#include "src/worker/worker_target.h"

namespace peakfuzz::program {
namespace {

using enum Line::Action;

// Throws InputError unless the reply is one that the oracle can run.
class ReplyReader {
 public:
  explicit ReplyReader(const Program& program) : program_(program) {
    for (const TensorId tensor : program.tensors.ids()) tensors_[program.name(tensor)] = tensor;
  }

  Compiled read(const Field& reply) && {
    for (const Field& edge : reply.items("edges"))
      out_.edges.emplace_back(operation(edge["from"]), operation(edge["to"]));
    for (const Field& stage : reply.items("stages")) out_.stages.push_back(read_stage(stage));
    if (const auto peak = reply.find("peak")) out_.estimated_peak = peak->integer();
    const Field buffers = reply["buffers"];
    for (const TensorId tensor : program_.tensors.ids()) {
      if (program_.is_input(tensor) || buffers.find(program_.name(tensor)))
        out_.tensors.emplace_back(name(buffers[program_.name(tensor)]), tensor);
    }
    const std::vector<Field> functions = reply["functions"].items();
    // From the back, so that the entry finds the partitions that it calls.
    out_.functions.resize(functions.size());
    for (std::size_t i = functions.size(); i-- > 0;) out_.functions[i] = read_function(functions[i], i == 0);
    if (functions.empty() || out_.functions.front().returns.size() != program_.outputs.size())
      reply["functions"].fail("must start with one that returns the program's outputs");
    for (const Field& branch : reply.items("covered"))
      out_.covered.push_back(static_cast<std::uint32_t>(branch.integer()));
    return std::move(out_);
  }

 private:
  static std::size_t below(const Field& field, std::size_t bound) {
    if (std::cmp_greater_equal(field.natural(), bound)) field.fail(text("must be below {}", bound));
    return field.natural();
  }
  static std::vector<Bytes> figures(const Field& object, std::string_view key) {
    std::vector<Bytes> all;
    for (const Field& figure : object.items(key))
      all.push_back(std::clamp(figure.integer(), -kMaxTotalBytes, kMaxTotalBytes));
    return all;
  }
  OpId operation(const Field& field) const { return static_cast<OpId>(below(field, program_.operations.size())); }

  Name name(const Field& field) {
    const auto [entry, is_new] = names_.emplace(field.string(), static_cast<Name>(names_.size()));
    if (is_new) out_.names.push_back(field.string());
    return entry->second;
  }
  std::vector<Name> names(const Field& object, std::string_view key) {
    std::vector<Name> all;
    for (const Field& item : object.items(key)) all.push_back(name(item));
    return all;
  }

  Stage read_stage(const Field& entry) const {
    Stage stage = {entry["name"].string()};
    for (const Field& item : entry.items("order")) stage.order.push_back(operation(item));
    if (entry.find("peak_before")) stage.peaks = {entry["peak_before"].integer(), entry["peak_after"].integer()};
    return stage;
  }

  Function read_function(const Field& entry, bool may_call) {
    Function function = {names(entry, "parameters"), {}, {}, {}, figures(entry, "estimate")};
    for (const Field& item : entry.items("lines")) {
      const Line& line = function.lines.emplace_back(read_line(item));
      if (!is_well_formed(line, may_call)) item.fail("has names that do not suit what it does");
      if (line.claim && (line.claim->needed >= function.estimate.size() || line.claim->freed > line.claim->needed))
        item.fail("has steps that the function's estimate lacks");
    }
    function.returns = names(entry, "returns");
    function.constants = names(entry, "constants");
    return function;
  }

  Line read_line(const Field& entry) {
    const auto* action = std::ranges::find(kActionNames, entry["do"].string());
    if (action == kActionNames.end()) entry["do"].fail("is not an action");
    Line line = {static_cast<Line::Action>(action - kActionNames.begin()), names(entry, "in"), names(entry, "out")};
    line.handed_over = names(entry, "handed_over");
    if (line.action == kRun) line.operation = operation(entry["operation"]);
    if (line.action == kTake || line.action == kCall) line.index = entry["index"].natural();
    if (line.action == kAllocate || line.action == kReuse) {
      if (!tensors_.contains(entry["tensor"].string())) entry["tensor"].fail("is not a tensor of the program");
      line.tensor = tensors_[entry["tensor"].string()];
    }
    if (line.action == kReuse && entry.find("tracked")) {
      ReuseClaim& claim = line.claim.emplace(entry["freed"].natural(), entry["needed"].natural());
      if (const auto predicted = entry.find("predicted")) claim.predicted = predicted->integer();
      claim.tracked = figures(entry, "tracked");
    }
    return line;
  }

  bool is_well_formed(const Line& line, bool may_call) const {
    if (line.action == kFree || line.action == kUse) return true;
    if (line.action == kRun) {
      const Operation& run = program_.operations[line.operation];
      return run.kind != OpKind::kEmpty && line.in.size() == run.arguments().size() + (is_allocated(run.kind) ? 1 : 0);
    }
    if (line.action == kCall) {
      if (!may_call || line.index == 0 || line.index >= out_.functions.size()) return false;
      const Function& called = out_.functions[line.index];
      return line.in.size() == called.parameters.size() && line.out.size() == called.returns.size();
    }
    return line.in.size() == (line.action == kAllocate ? 0 : 1) && line.out.size() == (line.action == kPool ? 0 : 1);
  }

  const Program& program_;
  std::map<std::string, TensorId> tensors_;
  std::map<std::string, Name> names_;
  Compiled out_;
};

// See WorkerTarget for the meaning of each member.
struct Protocol {
  using Target = program::Target;
  using Request = program::Request;
  using Answer = program::Compiled;
  static constexpr std::string_view kSuite = "program";
  static constexpr double kHangSeconds = 2;

  static Capabilities read_hello(const Worker& worker, const Field& hello) {
    if (!worker.has("program")) throw HarnessError(text("{} does not take part in the program suite", worker.name()));
    Capabilities offered = {.passes = hello.strings("passes"),
                            .reuse_keeps_peak = hello.flag("reuse_keeps_peak", false),
                            .exact_memory = hello.flag("exact_memory", false),
                            .gets_dead_code = hello.flag("gets_dead_code", false)};
    for (const Option option : all_options()) {
      if (std::ranges::contains(hello.strings("lacks"), info(option).name)) offered.lacks.push_back(option);
    }
    return offered;
  }

  static double slowdown(const Request& request) {
    return 1 + static_cast<double>(request.program->operations.size()) / 50;
  }

  static std::string write(const Request& request, const Request* /*previous*/, const Worker& /*worker*/,
                           const Capabilities& /*offered*/) {
    return "\"program\": " + program_json(*request.program, *request.config).line();
  }

  static Answer read(const Field& reply, const Request& request) { return ReplyReader(*request.program).read(reply); }
};

}  // namespace

std::unique_ptr<Target> worker_target(const TargetSpec& spec) { return std::make_unique<WorkerTarget<Protocol>>(spec); }

}  // namespace peakfuzz::program
