#include "src/suites/program/listing.h"

#include <vector>

#include "src/base/text.h"
#include "src/suites/program/checks.h"

namespace peakfuzz::program {
namespace {

using enum Line::Action;
using Rows = std::vector<std::vector<std::string>>;

std::string tensor_list(const Program& program, const std::vector<TensorId>& tensors, std::string_view prefix = "") {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const TensorId tensor : tensors) names.push_back(text("{}{}", prefix, display(program.name(tensor))));
  return join(names, ", ");
}

std::string types(const Program& program, const std::vector<TensorId>& tensors) {
  std::vector<std::string> all;
  for (const TensorId id : tensors) {
    const Tensor& tensor = program.tensors[id];
    all.push_back(text("{}[{}{}]{}{}{}", name_of(tensor.dtype),
                       tensor.symbol.empty() ? "" : display(tensor.symbol) + " = ", tensor.elements,
                       tensor.device == Device::kCuda ? " cuda" : "", tensor.freeable ? " freeable" : "",
                       tensor.constant ? " constant" : ""));
  }
  return join(all, ", ");
}

std::string source_listing(const Program& program) {
  Rows rows;
  for (const TensorId input : program.inputs)
    rows.push_back({"input", display(program.name(input)), types(program, {input})});
  for (const OpId id : program.operations.ids()) {
    const Operation& operation = program.operations[id];
    std::vector<std::string> arguments = {
        tensor_list(program, operation.writes, "&"), tensor_list(program, operation.reads),
        operation.custom_name.empty() ? "" : "operator=" + quoted(operation.custom_name),
        operation.unsafe ? "unsafe" : ""};
    std::erase(arguments, "");
    rows.push_back({text("op{}", index_of(id)),
                    text("{}{}{}({})", tensor_list(program, operation.results), operation.results.empty() ? "" : " = ",
                         kOpKindNames[index_of(operation.kind)], join(arguments, ", ")),
                    types(program, operation.results)});
  }
  if (!program.outputs.empty()) rows.push_back({"return", tensor_list(program, program.outputs)});
  return table(rows);
}

std::string stage_listing(const Compiled& compiled) {
  Rows rows;
  for (const Stage& stage : compiled.stages) {
    std::vector<std::string> order;
    order.reserve(stage.order.size());
    for (const OpId id : stage.order) order.push_back(text("op{}", index_of(id)));
    const bool same = &stage != compiled.stages.data() && (&stage - 1)->order == stage.order;
    rows.push_back({display(stage.name), same ? "the same" : join(order, " ")});
  }
  return table(rows);
}

struct CodeWriter {
  const Program& program;
  const Compiled& compiled;

  std::string list(const std::vector<Name>& variables) const {
    std::vector<std::string> names;
    names.reserve(variables.size());
    for (const Name variable : variables) names.push_back(variable_name(program, compiled, variable));
    return join(names, ", ");
  }

  std::string statement(const Line& line) const {
    const std::string in = list(line.in);
    const std::string out = line.out.empty() ? "" : list(line.out) + " = ";
    switch (line.action) {
      case kAllocate:
        return text("{}allocate({} B)", out, program.tensors[line.tensor].bytes());
      case kReuse:
        return text("{}reuse({})", out, in);
      case kPool:
        return text("keep {} for reuse", in);
      case kFree:
        return "del " + in;
      case kRun:
        return text("{}op{}({})", out, index_of(line.operation), in);
      case kTake:
        return text("{}{}[{}]", out, in, line.index);
      case kAlias:
        return out + in;
      case kUse:
        return text("{}use({})", out, in);
      case kCall:
        return text("{}partition{}({}){}{}", out, line.index - 1, in, line.handed_over.empty() ? "" : ", handing over ",
                    list(line.handed_over));
    }
    return "";
  }
};

}  // namespace

std::string code_listing(const Program& program, const Compiled& compiled, const std::optional<LineEvidence>& marked) {
  const CodeWriter writer = {program, compiled};
  const auto mark = [&](std::size_t function, std::size_t line) {
    return marked && marked->function == function && marked->line == line ? "  <-- here" : "";
  };
  std::string code;
  for (std::size_t f = 0; f < compiled.functions.size(); ++f) {
    const Function& function = compiled.functions[f];
    code += text("  def {}({}):\n", f == 0 ? "call" : text("partition{}", f - 1), writer.list(function.parameters));
    for (std::size_t i = 0; i < function.lines.size(); ++i) {
      const Line& line = function.lines[i];
      // Assertions about sizes would only be in the way.
      if (line.action != kUse || !line.out.empty() || *mark(f, i) != 0)
        code += text("      {}{}\n", writer.statement(line), mark(f, i));
    }
    code += text("      return ({}){}\n", writer.list(function.returns), mark(f, function.lines.size()));
  }
  return code;
}

std::string failure_details(const Program& program, const Config& config, const Compiled& compiled,
                            const Failure& failure) {
  std::string details = "The program, where & marks what is written in place:\n\n" + source_listing(program);
  if (const Json settings = config.json(); settings != Json::object())
    details += text("\nSettings: {}\n", settings.line());
  if (const auto raised = evidence_as<ErrorEvidence>(failure)) details += text("\n{}\n", raised->error);
  if (compiled.error) return details;
  details += "\nThe order after each stage:\n\n" + stage_listing(compiled);
  std::vector<std::string> names;
  for (const auto& [name, tensor] : compiled.tensors) {
    if (!compiled.names[name].empty())
      names.push_back(text("{} is {}", display(compiled.names[name]), display(program.name(tensor))));
  }
  details += text("\nThe compiled code{}:\n\n", names.empty() ? "" : text(" ({})", join(names, ", ")));
  details += code_listing(program, compiled, evidence_as<LineEvidence>(failure));
  if (const auto held = evidence_as<HeldEvidence>(failure))
    details += "\nheld_at_peak: " + Json::list(held->held_at_peak).line();
  if (const auto drift = evidence_as<DriftEvidence>(failure))
    details +=
        text("\ntracked: {}\nexpected: {}", Json::list(drift->tracked).line(), Json::list(drift->expected).line());
  if (const auto peak = evidence_as<PredictionEvidence>(failure)) details += text("\nexpected: {}", peak->expected);
  return details.ends_with('\n') ? details : details + "\n";
}

}  // namespace peakfuzz::program
