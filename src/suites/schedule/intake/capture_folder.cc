#include "src/suites/schedule/intake/capture_folder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz::schedule::intake {
namespace {

constexpr int kCompileVersion = 1;

std::optional<std::int64_t> optional_number(const Field& object, std::string_view key) {
  const auto field = object.find(key);
  return field ? std::optional(field->natural()) : std::nullopt;
}

Compile::Collective collective_in(const Field& item) {
  const auto origin = item.find("origin");
  return {.node = item["node"].string(),
          .group = item.string("group", ""),
          .op = item["op"].string(),
          .number = item["number"].natural(),
          .bytes = optional_number(item, "bytes"),
          .step = item["step"].natural(),
          .awaited_at = optional_number(item, "awaited_at"),
          .origin = origin ? origin->json() : Json()};
}

}  // namespace

std::optional<Compile> read_compile(const std::string& file) {
  const std::string content = read_text(file);
  if (!content.contains(kCompileFormat)) return std::nullopt;
  const std::string label = display(file);
  const Json json = parse_json(content, label);
  const Field facts(json, label);
  facts.require_format(kCompileFormat, kCompileVersion);
  Compile compile = {.folder = parent_folder(file),
                     .torch = facts["versions"]["torch"].string(),
                     .rank = facts["rank"].natural(),
                     .world_size = facts["world_size"].natural(),
                     .phase = facts["phase"].string(),
                     .is_subgraph = facts.find("subgraph").has_value(),
                     .frame = optional_number(facts, "frame").value_or(0),
                     .recompile = optional_number(facts, "recompile").value_or(0),
                     .finished = facts.find("collectives").has_value(),
                     .error = facts.string("error", ""),
                     .problems = facts.strings("problems")};
  if (const auto groups = facts.find("groups")) {
    for (const std::string& name : groups->keys()) {
      for (const Field& rank : groups->items(name)) compile.groups[name].push_back(rank.natural());
    }
  }
  for (const Field& done : facts.items("passes")) {
    compile.passes.push_back(done["method"].string());
    compile.orders.push_back({compile.passes.back(), done.strings("order")});
  }
  if (facts.find("order") && (compile.orders.empty() || compile.orders.back().nodes != facts.strings("order")))
    compile.orders.push_back({kWholeCompile, facts.strings("order")});
  if (const auto orders = facts.find("storage_orders")) {
    compile.storage_orders.emplace();
    for (const Field& item : orders->items())
      compile.storage_orders->push_back({item["earlier"].string(), item["later"].string(), item["through"].string()});
  }
  for (const Field& item : facts.items("undersized_inputs"))
    compile.undersized_inputs.push_back({item["name"].string(), item["size"].natural(), item["assumed"].natural()});
  if (const auto reuses = facts.find("reuses")) {
    compile.reuses.emplace();
    for (const std::string& name : reuses->keys()) compile.reuses->emplace(name, reuses->member(name).string());
  }
  for (const Field& item : facts.items("collectives")) compile.collectives.push_back(collective_in(item));
  return compile;
}

std::vector<Compile> compiles_under(const std::string& path) {
  std::vector<Compile> compiles;
  if (!is_folder(path)) return compiles;
  for (const std::string& file : files_under(path)) {
    if (file_name(file) != kCompileFile) continue;
    if (auto compile = read_compile(file)) compiles.push_back(std::move(*compile));
  }
  std::ranges::stable_sort(compiles, {}, [](const Compile& compile) {
    // The files are sorted by name, which puts 1000-x before 999-x. Sorting by the number of digits mends that.
    return std::tuple(parent_folder(parent_folder(compile.folder)), compile.rank, file_name(compile.folder).find('-'));
  });
  return compiles;
}

bool holds_a_model(const std::string& folder) {
  return is_folder(folder) && std::ranges::any_of(files_under(folder), [](const std::string& file) {
           return file_name(file) == kImportNotesFile || (file_name(file) == kCompileFile && read_compile(file));
         });
}

}  // namespace peakfuzz::schedule::intake
