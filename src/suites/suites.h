// The table of suites.
#pragma once

#include <span>
#include <string_view>

#include "src/engine/suite.h"
#include "src/engine/suite_tools.h"

namespace peakfuzz {

std::span<const SuiteKind* const> suites();

// Throws InputError.
const SuiteKind& suite_named(std::string_view name);
// The defaults, for a suite that has no tools of its own or that this build lacks.
const SuiteTools& tools_of(std::string_view suite_name);

// Like `kind.make()`, but first refuses a flag that belongs to another suite. Throws InputError.
std::unique_ptr<Suite> make_suite(const SuiteKind& kind, const SuiteOptions& options);
// The row of the first suite that has such a check. Null if none does.
const CheckInfo* find_check(std::string_view name);
// What a failure with this cause can cost.
Harm harm_of(const Cause& cause);

// The suite whose format a case file states. The first one if it states none, since that reader then says what is
// wrong.
const SuiteKind& suite_of_file(std::string_view text);

}  // namespace peakfuzz
