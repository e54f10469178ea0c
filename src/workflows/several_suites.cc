#include "src/workflows/several_suites.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/saved_summary.h"
#include "src/engine/summary.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

constexpr double kSecondsOnTorch = 90;
constexpr double kSecondsElsewhere = 10;

// Whether the suite has all that the options name.
bool takes(const SuiteKind& kind, const SuiteOptions& options) {
  const auto has = [](const auto& table, std::string_view name) {
    return std::ranges::any_of(table, [&](const auto& row) { return row.name == name; });
  };
  const auto has_method = [&](const std::string& method) { return has(kind.methods, split(method, '+').front()); };
  const auto has_setting = [&](const std::string& given) { return has(kind.settings, split(given, '=').front()); };
  return (options.family.empty() || has(kind.families, options.family)) &&
         std::ranges::all_of(options.methods, has_method) && std::ranges::all_of(options.settings, has_setting) &&
         std::ranges::all_of(options.flags, [&](const auto& flag) { return has(kind.flags, flag.first); });
}

std::vector<CampaignChoice> shares_of(const SeveralSuites& several, bool is_torch) {
  const auto weight = [&](const SuiteKind* kind) { return is_torch ? kind->share_of_time : 1; };
  const auto speed = [&](const SuiteKind* kind) { return is_torch ? weight(kind) / kind->cost_of_a_case : 1; };
  double weights = 0;
  double speeds = 0;
  for (const SuiteKind* kind : several.kinds) {
    weights += weight(kind);
    speeds += speed(kind);
  }
  CampaignChoice whole = several.campaign;
  whole.seed = whole.pick_seed();
  if (!whole.runs && !whole.seconds) whole.seconds = is_torch ? kSecondsOnTorch : kSecondsElsewhere;
  constexpr std::uint64_t kLeast = 1;
  std::vector<CampaignChoice> shares;
  std::uint64_t given = 0;
  for (const SuiteKind* kind : several.kinds) {
    CampaignChoice& share = shares.emplace_back(whole);
    if (whole.seconds) share.seconds = *whole.seconds * weight(kind) / weights;
    if (!whole.runs) continue;
    share.runs = std::max(kLeast, static_cast<std::uint64_t>(static_cast<double>(*whole.runs) * speed(kind) / speeds));
    given += shares.size() > 1 ? *share.runs : 0;
  }
  if (whole.runs) shares.front().runs = std::max(kLeast, *whole.runs - std::min(given, *whole.runs));
  return shares;
}

// Lists are joined, numbers and tables of counts are added, and what differs otherwise becomes null.
Json joined(std::string_view key, const Json& ours, const Json& theirs) {
  Json both = ours;
  if (key == "seed" || key == "shard" || key == "versions") return both;
  if (ours.is_array()) {
    for (const Json& item : theirs.items()) both.push(item);
  } else if (key == "base") {
    Tally tally = Tally::from_json(Field(ours, ""));
    tally.add(Tally::from_json(Field(theirs, "")));
    return tally.json();
  } else if (ours.is_object()) {
    for (const auto& [name, value] : theirs.members()) both.set(name, value);
  } else if (const auto* whole = ours.as<std::int64_t>(); whole != nullptr && theirs.as<std::int64_t>() != nullptr) {
    return *whole + *theirs.as<std::int64_t>();
  } else if (key == "seconds") {
    return std::round((Field(ours, "").number() + Field(theirs, "").number()) * 1000) / 1000;
  }
  return ours.is_array() || ours.is_object() || ours == theirs ? both : Json();
}

// What `merge` needs of a shard, for one of its suites.
Json split_of(const Json& summary) {
  const Field shard = Field(summary, "")["shard"];
  Json split = Json::object({{"of", shard["of"].json()}, {"indexes", Json::array({shard["index"].json()})}});
  for (const char* key : {"suite", "target", "seed", "flags", "trials"}) {
    if (const Json* value = summary.find(key)) split.set(key, *value);
  }
  return split;
}

std::string why_base_untested(const TargetSpec& base, const Json& summary) {
  const auto tally = Field(summary, "").find("base");
  return tally ? why_patch_untested(without_checkouts(base), Tally::from_json(*tally)) : "";
}

RunReport as_one(const std::vector<RunReport>& runs, const TargetSpec& target, const TargetSpec& base,
                 std::vector<std::string> errors) {
  Json summary = Json::object();
  Tally tally;
  const bool has_cases = std::ranges::any_of(runs, &RunReport::cases);
  for (const RunReport& run : runs) {
    Json own = run.summary;
    if (own.find("shard") != nullptr) own.set("splits", Json::array({split_of(own)})).erase("flags");
    for (const auto& [key, value] : own.members())
      summary.set(key, summary.find(key) != nullptr ? joined(key, *summary.find(key), value) : value);
    tally.add(run.tally);
    // A patch need only be reached by one of the suites, and a short shard may have no case of some.
    const bool is_excused = run.error == why_patch_untested(target, run.tally) ||
                            run.error == why_base_untested(base, run.summary) || (run.cases == 0 && has_cases);
    if (!run.error.empty() && !is_excused) errors.push_back(text("the {} suite: {}", run.suite, run.error));
  }
  drop_gaps_that_others_filled(tally);
  const bool doubts_patch = std::ranges::none_of(runs, [](const RunReport& run) { return run.error.empty(); });
  if (const std::string why = why_patch_untested(target, tally); doubts_patch && !why.empty()) errors.push_back(why);
  if (const std::string why = why_base_untested(base, summary); !why.empty()) errors.push_back(why);
  const Json tested = tally.json();
  for (const auto& [key, value] : tested.members()) summary.set(key, value);
  summary.erase("error").set("suite", Json()).set("interrupted", interrupted());
  return RunReport::of(errors.empty() ? summary : summary.set("error", join(errors, "\n")));
}

}  // namespace

std::vector<const SuiteKind*> suites_to_run(const TestOptions& test, bool implies_first) {
  std::vector<const SuiteKind*> kinds;
  for (const std::string& name : test.suite_names) {
    if (!std::ranges::contains(kinds, &suite_named(name))) kinds.push_back(&suite_named(name));
  }
  if (!kinds.empty()) return kinds;
  const SuiteOptions& options = test.suite;
  if (!test.target.plants.empty() || test.target.target.starts_with("exec:")) return {&test.kind()};
  if (implies_first || !options.family.empty() || !options.methods.empty() || !options.settings.empty() ||
      !options.flags.empty() || options.most_nodes > SuiteOptions().most_nodes) {
    const auto taker = std::ranges::find_if(suites(), [&](const SuiteKind* kind) { return takes(*kind, options); });
    return {taker != suites().end() ? *taker : &test.kind()};
  }
  const bool is_torch = test.target.spec().is_torch();
  std::ranges::copy_if(suites(), std::back_inserter(kinds),
                       [&](const SuiteKind* kind) { return is_torch || !kind->needs_torch; });
  return kinds;
}

std::string suite_asked_for(const TestOptions& test, bool implies_first) {
  try {
    std::vector<std::string> names;
    for (const SuiteKind* kind : suites_to_run(test, implies_first)) names.emplace_back(kind->name);
    return join(names, ",");
  } catch (const InputError&) {
    return "";
  }
}

RunReport run_suites(const SeveralSuites& several, const SuiteRun& run, Listener& listener) {
  const std::vector<const SuiteKind*>& kinds = several.kinds;
  const auto has_check = [](const SuiteKind* kind, const std::string& check) {
    return std::ranges::contains(kind->checks, check, &CheckInfo::name);
  };
  std::vector<TestOptions> tests;
  for (const SuiteKind* kind : kinds) {
    TestOptions& test = tests.emplace_back(several.test);
    test.suite_names = {std::string(kind->name)};
    // A check that no suite has stays, and is refused.
    std::erase_if(test.fail_on, [&](const std::string& check) {
      return !has_check(kind, check) &&
             std::ranges::any_of(kinds, [&](const SuiteKind* other) { return has_check(other, check); });
    });
  }
  if (kinds.size() == 1) return run(tests.front(), several.campaign);

  // The flags are checked for every suite first, so that a slip in them wastes no run.
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const TargetSpec spec = tests[i].target.spec_for(*kinds[i]);
    refuse_flag(kinds[i]->needs_torch && spec.is_native(), text("--suite {}", kinds[i]->name), "it needs PyTorch");
    tests[i].make(*kinds[i], spec);
  }
  const bool is_torch = std::ranges::any_of(kinds, &SuiteKind::needs_torch) || several.test.target.spec().is_torch();
  if (is_torch && several.test.target.target.empty()) {
    for (TestOptions& test : tests) test.target.target = "torch";
  }
  const std::vector<CampaignChoice> shares = shares_of(several, is_torch);
  std::vector<RunReport> runs;
  std::vector<std::string> errors;
  for (std::size_t i = 0; i < kinds.size() && !interrupted(); ++i) {
    if (is_torch) listener.note(text("The {} suite, {} of {}", kinds[i]->name, i + 1, kinds.size()));
    try {
      runs.push_back(run(tests[i], shares[i]));
    } catch (const HarnessError& error) {
      if (runs.empty()) throw;
      errors.push_back(text("the {} suite: {}", kinds[i]->name, error.what()));
    } catch (const InputError& error) {
      if (runs.empty()) throw;
      errors.push_back(text("the {} suite: {}", kinds[i]->name, error.what()));
    } catch (const Interrupted&) {
      if (runs.empty()) throw;
    }
    if (several.fail_fast && runs.back().failures() != 0) break;
  }
  if (runs.empty()) throw Interrupted();
  return as_one(runs, tests.front().target.spec(), several.base, std::move(errors));
}

}  // namespace peakfuzz
