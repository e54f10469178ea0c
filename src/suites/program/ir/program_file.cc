#include "src/suites/program/ir/program_file.h"

#include <algorithm>
#include <array>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "src/base/field.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"
#include "src/suites/program/ir/rules.h"

namespace peakfuzz::program {
namespace {

constexpr int kFormatVersion = 1;
constexpr auto kFileFields = std::to_array<FieldName>({{"format"},
                                                       {"version"},
                                                       {"inputs", "args placeholders"},
                                                       {"operations", "nodes ops"},
                                                       {"outputs", "returns results"},
                                                       {"settings", "config options"}});
constexpr auto kOperationFields = std::to_array<FieldName>({{"kind", "type"},
                                                            {"reads", "inputs input args"},
                                                            {"writes", "mutates"},
                                                            {"results", "outputs output"},
                                                            {"operator", "op"},
                                                            {"unsafe"}});
constexpr auto kTensorFields = std::to_array<FieldName>(
    {{"name"}, {"elements", "size numel"}, {"symbol"}, {"dtype"}, {"device"}, {"freeable"}, {"constant"}});

Dtype read_dtype(const Field& field) {
  std::array<std::string_view, kDtypes.size()> names;
  std::ranges::transform(kDtypes, names.begin(), [](Dtype dtype) { return name_of(dtype); });
  return kDtypes[field.choice<std::size_t>(names)];
}

class Reader {
 public:
  Program read(const Field& file) && {
    refuse_near_misses(file, kFileFields);
    for (const Field& input : limited(file, "inputs")) program_.inputs.push_back(define(input, true));
    if (file["operations"].items().empty()) file["operations"].fail("must not be empty");
    for (const Field& entry : limited(file, "operations")) {
      refuse_near_misses(entry, kOperationFields);
      Operation operation = {entry["kind"].choice<OpKind>(kOpKindNames), look_up(entry, "writes"),
                             look_up(entry, "reads")};
      for (const Field& result : limited(entry, "results")) operation.results.push_back(define(result, false));
      operation.custom_name = entry.string("operator", "");
      operation.unsafe = entry.flag("unsafe", false);
      program_.operations.push_back(std::move(operation));
    }
    program_.outputs = look_up(file, "outputs");
    return std::move(program_);
  }

 private:
  static std::vector<Field> limited(const Field& object, std::string_view key) {
    std::vector<Field> items = object.items(key);
    if (items.size() > kMostOperations) object[key].fail(text("is past the limit of {} entries", kMostOperations));
    return items;
  }

  TensorId define(const Field& entry, bool is_input) {
    refuse_near_misses(entry, kTensorFields);
    Tensor tensor = {{entry["elements"].natural(), entry.string("symbol", "")}, entry["name"].string()};
    if (tensor.elements < 1 || tensor.elements > kMostElements) entry["elements"].fail("must be from 1 to 2^40");
    if (const auto dtype = entry.find("dtype")) tensor.dtype = read_dtype(*dtype);
    if (const auto device = entry.find("device")) tensor.device = device->choice<Device>(kDeviceNames);
    tensor.freeable = is_input && entry.flag("freeable", false);
    tensor.constant = is_input && entry.flag("constant", false);
    if (tensor.name.empty()) entry["name"].fail("must not be empty");
    if (!ids_.emplace(tensor.name, static_cast<TensorId>(program_.tensors.size())).second)
      entry["name"].fail(text("repeats the name {}", quoted(tensor.name)));
    return program_.tensors.add(std::move(tensor));
  }

  std::vector<TensorId> look_up(const Field& object, std::string_view key) const {
    std::vector<TensorId> tensors;
    for (const Field& name : limited(object, key)) {
      const auto found = ids_.find(name.string());
      if (found == ids_.end()) name.fail(text("names {}, which nothing before it makes", quoted(name.string())));
      tensors.push_back(found->second);
    }
    return tensors;
  }

  Program program_;
  std::unordered_map<std::string, TensorId> ids_;
};

Json definitions(const Program& program, const std::vector<TensorId>& tensors) {
  Json list = Json::array();
  for (const TensorId id : tensors) {
    const Tensor& tensor = program.tensors[id];
    Json entry = Json::object({{"name", program.name(id)}, {"elements", tensor.elements}});
    if (!tensor.symbol.empty()) entry.set("symbol", tensor.symbol);
    if (tensor.dtype != Dtype::kFloat32) entry.set("dtype", name_of(tensor.dtype));
    if (tensor.device != Device::kCpu) entry.set("device", kDeviceNames[index_of(tensor.device)]);
    if (tensor.freeable) entry.set("freeable", true);
    if (tensor.constant) entry.set("constant", true);
    list.push(std::move(entry));
  }
  return list;
}

Json names(const Program& program, const std::vector<TensorId>& tensors) {
  Json list = Json::array();
  for (const TensorId tensor : tensors) list.push(program.name(tensor));
  return list;
}

}  // namespace

ProgramFile parse_program(std::string_view text, std::string_view source) {
  const Json json = parse_json(text, source);
  const Field file(json, source);
  file.require_format(kProgramFormat, kFormatVersion);
  ProgramFile parsed = {Reader().read(file)};
  validate(parsed.program, source);
  if (const auto settings = file.find("settings")) parsed.config = Config::from_json(*settings);
  return parsed;
}

Json program_json(const Program& program, const Config& config) {
  Json operations = Json::array();
  for (const Operation& operation : program.operations) {
    Json entry = Json::object({{"kind", kOpKindNames[index_of(operation.kind)]}});
    if (!operation.custom_name.empty()) entry.set("operator", operation.custom_name);
    if (operation.unsafe) entry.set("unsafe", true);
    if (!operation.writes.empty()) entry.set("writes", names(program, operation.writes));
    if (!operation.reads.empty()) entry.set("reads", names(program, operation.reads));
    if (!operation.results.empty()) entry.set("results", definitions(program, operation.results));
    operations.push(std::move(entry));
  }
  Json file = Json::object({{"format", kProgramFormat}, {"version", kFormatVersion}});
  file.set("inputs", definitions(program, program.inputs)).set("operations", std::move(operations));
  file.set("outputs", names(program, program.outputs));
  if (Json settings = config.json(); settings != Json::object()) file.set("settings", std::move(settings));
  return file;
}

}  // namespace peakfuzz::program
