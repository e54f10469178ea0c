#include "src/suites/program/case.h"

#include <algorithm>

#include "src/suites/program/ir/program_file.h"
#include "src/suites/program/ir/rules.h"
#include "src/suites/program/oracle/meaning.h"

namespace peakfuzz::program {
namespace {

// Minimizing may never add a condition. So a special kind of operation also has the condition of the plain kind that it
// can be reduced to.
void add_conditions(const Operation& operation, std::vector<std::string>& conditions) {
  if (!operation.writes.empty() || operation.kind == OpKind::kAllGather) conditions.emplace_back("write");
  if (is_allocated(operation.kind)) conditions.emplace_back("allocation");
  if (operation.writes.size() > 1) conditions.emplace_back("several writes");
  if (operation.results.size() > 1) conditions.emplace_back("tuple");
  if (!operation.writes.empty() && !operation.results.empty()) conditions.emplace_back("write with a result");
  if (is_collective(operation.kind)) {
    conditions.emplace_back("collective");
  } else if (operation.kind > OpKind::kCompute && operation.kind != OpKind::kWait) {
    conditions.emplace_back(kOpKindNames[index_of(operation.kind)]);
  }
}

}  // namespace

std::string ProgramCase::text() const { return program_json(program, config).pretty(); }

Complexity ProgramCase::complexity() const {
  Complexity figures = {nodes(), conditions({}).size(), config.json().line().size()};
  for (const Operation& operation : program.operations) {
    figures[3] += operation.reads.size() + operation.writes.size() + operation.results.size();
    figures[4] += 4 * index_of(operation.kind) + (operation.unsafe ? 1 : 0) + (operation.custom_name.empty() ? 0 : 1);
    for (const TensorId read : operation.arguments()) figures[5] += index_of(read);
  }
  figures[3] += program.inputs.size();
  figures[4] += program.outputs.size();
  for (const Tensor& tensor : program.tensors) {
    figures[4] += (std::ranges::find(kDtypes, tensor.dtype) - kDtypes.begin()) + index_of(tensor.device) +
                  (tensor.symbol.empty() ? 0 : 1) + (tensor.freeable || tensor.constant ? 1 : 0);
    figures[6] += tensor.elements;
    figures[7] += tensor.name.size();
  }
  return figures;
}

std::string ProgramCase::why_unrealistic() const {
  return has_dead_code(program) ? "an operation that nothing needs" : "";
}

std::vector<std::string> ProgramCase::conditions(const Config& pinned) const {
  Cause cause;
  std::vector<std::string> found;
  for (const OpId id : program.operations.ids()) {
    add_conditions(program.operations[id], found);
    if (!program.defined_symbol(id).empty()) found.emplace_back("data-dependent size");
  }
  for (const Tensor& tensor : program.tensors) {
    if (!tensor.symbol.empty()) found.emplace_back("dynamic size");
    if (tensor.freeable) found.emplace_back("freeable input");
    if (tensor.constant) found.emplace_back("constant");
    if (tensor.device == Device::kCuda) found.emplace_back("cuda");
    if (tensor.dtype != Dtype::kFloat32) found.emplace_back("other dtype");
  }
  if (has_dead_code(program)) found.emplace_back(kDeadCode);
  for (const Option option : all_options()) {
    if (!config.is_default(option) && !pinned.has(option)) found.emplace_back(info(option).name);
  }
  for (const schedule::Setting setting : schedule::all_settings()) {
    if (config.of_methods.has(setting) && !pinned.of_methods.has(setting)) found.emplace_back(info(setting).name);
  }
  cause.add_conditions(found);
  return cause.conditions;
}

CasePtr make_case(Program edited, Config config) {
  Program program = mended(std::move(edited));
  return program.operations.empty() ? nullptr : std::make_shared<ProgramCase>(std::move(program), std::move(config));
}

bool has_dead_code(const Program& program) { return std::ranges::contains(Meaning(program).matters, 0); }

Program with_results_returned(Program edited) {
  Program program = mended(std::move(edited));
  IdVector<OpId, char> matters = Meaning(program).matters;
  for (std::size_t i = program.operations.size(); i-- > 0;) {
    const auto id = static_cast<OpId>(i);
    const Operation& operation = program.operations[id];
    const TensorId product = operation.results.empty() ? operation.writes.front() : operation.results.front();
    if (matters[id] != 0) continue;
    program.outputs.push_back(product);
    program = mended(std::move(program));  // The new output may be a view that a write has made stale.
    matters = Meaning(program).matters;
  }
  return without_dead_code(std::move(program));
}

Program without_dead_code(Program edited) {
  Program program = mended(std::move(edited));
  const Meaning meaning(program);
  IdVector<OpId, Operation> kept;
  for (const OpId id : program.operations.ids()) {
    if (meaning.matters[id] != 0) kept.push_back(std::move(program.operations[id]));
  }
  program.operations = std::move(kept);
  return mended(std::move(program));
}

}  // namespace peakfuzz::program
