// The tables from which a user chooses by name: generator families and planted faults.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace peakfuzz {

// One kind of generated case. `Recipe` is whatever the suite's generator needs to make it.
template <class Recipe>
struct Family {
  std::string_view name;
  std::string_view summary;
  Recipe recipe;
};

// A fault that --plant puts into the native target, to show that a check can fail. `Injection` is the suite's way to
// put it there, from outside the pass.
template <class Injection>
struct PlantedFault {
  std::string_view name;
  std::string_view method;  // Where the finding must point.
  std::string_view check;   // The one that must find it.
  std::string_view summary;
  Injection injection;
};

// A row of `peakfuzz list`. `more` is an object of further fields, or null.
struct CatalogueEntry {
  std::string name;
  std::string summary;
  Json more;
};

// Lists a table whose rows have a name and a summary.
std::vector<CatalogueEntry> catalogue_of(const auto& table) {
  std::vector<CatalogueEntry> entries;
  for (const auto& row : table) {
    entries.push_back({std::string(row.name), std::string(row.summary)});
    if constexpr (requires { row.injection; })
      entries.back().more = Json::object({{"method", row.method}, {"check", row.check}});
  }
  return entries;
}

// The family that --family names, or all of them if `name` is empty. Throws InputError.
template <class Recipe>
std::span<const Family<Recipe>> families_named(std::string_view name, std::span<const Family<Recipe>> table) {
  if (name.empty()) return table;
  const auto found = std::ranges::find(table, name, &Family<Recipe>::name);
  if (found == table.end())
    throw InputError(text("--family: this suite has no family named {}; see `peakfuzz list families`", quoted(name)));
  return {found, 1};
}

// The faults that --plant names. Throws InputError.
template <class Injection>
std::vector<const PlantedFault<Injection>*> faults_named(const std::vector<std::string>& names,
                                                         std::span<const PlantedFault<Injection>> table) {
  std::vector<const PlantedFault<Injection>*> faults;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(table, name, &PlantedFault<Injection>::name);
    if (found == table.end())
      throw InputError(text("--plant: this suite has no fault named {}; see `peakfuzz list faults`", quoted(name)));
    faults.push_back(&*found);
  }
  return faults;
}

}  // namespace peakfuzz
