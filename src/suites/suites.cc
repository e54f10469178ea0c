#include "src/suites/suites.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <vector>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/compile/suite.h"
#include "src/suites/compile/suite_tools.h"
#include "src/suites/metadata/suite.h"
#include "src/suites/program/suite.h"
#include "src/suites/schedule/suite.h"
#include "src/suites/schedule/tools/suite_tools.h"

namespace peakfuzz {

namespace {

struct Row {
  const SuiteKind* kind;
  const SuiteTools* tools = nullptr;
};

auto rows() {
  return std::array{Row{&schedule::suite_kind(), &schedule::suite_tools()}, Row{&program::suite_kind()},
                    Row{&metadata::suite_kind()}, Row{&compile::suite_kind(), &compile::suite_tools()}};
}

}  // namespace

std::span<const SuiteKind* const> suites() {
  static const auto kSuites = rows() | std::views::transform(&Row::kind) | std::ranges::to<std::vector>();
  return kSuites;
}

const SuiteKind& suite_named(std::string_view name) {
  std::vector<std::string> names;
  for (const SuiteKind* suite : suites()) {
    if (suite->name == name) return *suite;
    names.emplace_back(suite->name);
  }
  throw InputError(text("no suite is named {}; this peakfuzz has {}", quoted(name), join(names, ", ")));
}

const SuiteTools& tools_of(std::string_view suite_name) {
  static const SuiteTools kNone;
  for (const Row& row : rows()) {
    if (row.kind->name == suite_name && row.tools != nullptr) return *row.tools;
  }
  return kNone;
}

std::unique_ptr<Suite> make_suite(const SuiteKind& kind, const SuiteOptions& options) {
  for (const SuiteKind* owner : suites()) {
    for (const SuiteFlag& flag : owner->flags) {
      if (options.flags.contains(flag.name) && !std::ranges::contains(kind.flags, flag.name, &SuiteFlag::name))
        throw InputError(text("{} is for the {} suite only", flag.name, owner->name));
    }
  }
  return kind.make(options);
}

const CheckInfo* find_check(std::string_view name) {
  for (const SuiteKind* suite : suites()) {
    const auto found = std::ranges::find(suite->checks, name, &CheckInfo::name);
    if (found != suite->checks.end()) return &*found;
  }
  return nullptr;
}

Harm harm_of(const Cause& cause) {
  const auto hangs = [&](const SuiteKind* suite) { return std::ranges::contains(suite->hangs, cause.symptom); };
  if (std::ranges::any_of(suites(), hangs)) return Harm::kHang;
  const CheckInfo* check = find_check(cause.check);
  return check != nullptr ? check->harm : Harm::kOther;
}

const SuiteKind& suite_of_file(std::string_view text) {
  if (text.starts_with(R"({"format": "peakfuzz.excerpt")")) {
    throw InputError(
        "the case is a part of a model that no function can hold, so peakfuzz cannot run it; run the repro.py beside "
        "it, or `peakfuzz diagnose` again");
  }
  for (const SuiteKind* suite : suites().subspan(1)) {
    // Looking for the word first saves parsing a large file of another format twice.
    if (!text.contains(suite->format)) continue;
    try {
      if (stated_format(text, "") == suite->format) return *suite;
    } catch (const InputError&) {
      return *suite;
    }
  }
  return *suites().front();
}

}  // namespace peakfuzz
