// What the judges of all suites do alike.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/mishap.h"
#include "src/engine/failure.h"
#include "src/engine/suite.h"

namespace peakfuzz {

// The `crash` or `timeout` that a mishap amounts to. Nothing for a request that did not run.
std::optional<Failure> failure_of(const Mishap& mishap, std::string_view method);

// Of the methods that a target offers, those that `asked` names, or all if it is empty. Throws InputError for a name
// that is not offered.
std::vector<std::string> chosen_methods(const std::vector<std::string>& asked, const std::vector<std::string>& offered,
                                        std::string_view target);

// For a suite that has neither. Throws InputError.
void refuse_ranks_and_cost(const SuiteOptions& options);

[[noreturn]] void refuse_unknown_fault(std::string_view name);

// The rows of a table of planted faults that `names` names. Throws InputError.
template <class Table>
auto faults_named(const std::vector<std::string>& names, const Table& table) {
  std::vector<decltype(&*std::begin(table))> rows;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(table, [&](const auto& row) { return row.name == name; });
    if (found == std::end(table)) refuse_unknown_fault(name);
    rows.push_back(&*found);
  }
  return rows;
}

}  // namespace peakfuzz
