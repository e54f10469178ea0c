#include "src/engine/merger.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "src/base/files.h"
#include "src/base/text.h"
#include "src/engine/finding.h"
#include "src/engine/finding_folder.h"

namespace peakfuzz {
namespace {

Json member(const Json& object, std::string_view key) {
  return object.find(key) != nullptr ? *object.find(key) : Json();
}

std::int64_t first_case_of(const Field& entry) {
  const auto number = entry.find("first_seen_case");
  return number ? number->natural() : 0;
}

// Of several entries for one cause, the one with the lowest rank is shown.
auto rank(const Json& entry, const std::string& folder) {
  const Field field(entry, "");
  return std::tuple(folder.empty(), field["nodes"].natural(), !field.flag("realistic", false), first_case_of(field));
}

// The fields of a summary's entry, of which finding.json has more.
Json entry_fields(const Field& entry) {
  Json fields;
  for (const char* key : {"id", "suite", "method", "check", "nodes", "count", "first_seen_seconds", "first_seen_case",
                          "path", "known", "bug", "realistic", "symptom", "conditions", "headline"})
    fields.set(key, member(entry.json(), key));
  return fields;
}

// Each flag with which two splits ran differently. None if one of them is from a release that did not record them.
std::vector<std::string> flag_differences(const Json& ours, const Json& theirs) {
  if (ours.is_null() || theirs.is_null()) return {};
  std::set<std::string> flags;
  for (const Json* side : {&ours, &theirs}) {
    for (const auto& [flag, value] : side->members()) flags.insert(flag);
  }
  const auto shown = [](const Json& value) { return value.is_null() ? "not given" : value.line(); };
  std::vector<std::string> differences;
  for (const std::string& flag : flags) {
    if (member(ours, flag) == member(theirs, flag)) continue;
    differences.push_back(
        text("{} is {} there, and {} here", display(flag), shown(member(theirs, flag)), shown(member(ours, flag))));
  }
  return differences;
}

std::string whole_of(const Json& split) {
  return text("seed {} of {}", member(split, "seed").line(), display(Field(split, "")["suite"].string()));
}

}  // namespace

const Merger::Group& Merger::add_entry(const Field& entry, bool hazard, const std::string& folder, bool listed) {
  const std::string& suite = entry["suite"].string();
  const Cause cause = Cause::from_json(entry);
  const bool known = entry.flag("known", false);
  const std::int64_t first_case = first_case_of(entry);
  const double first_seconds = entry["first_seen_seconds"].number();
  // These fields are read now only to validate them, while an error can still name the file.
  std::ignore = std::tuple(entry["nodes"].natural(), entry.flag("realistic", false), entry.string("headline", ""));

  auto group = std::ranges::find_if(groups_, [&](const Group& g) { return g.suite == suite && g.cause == cause; });
  if (group == groups_.end())
    group = groups_.insert(group, {suite, cause, entry_fields(entry), folder, first_case, first_seconds});
  if (rank(entry.json(), folder) < rank(group->entry, group->folder)) {
    group->entry = entry_fields(entry);
    group->folder = folder;
  }
  group->first_case = std::min(group->first_case, first_case);
  group->first_seconds = std::min(group->first_seconds, first_seconds);
  group->hazard &= hazard;
  group->known &= known;
  group->always_listed &= listed;
  return *group;
}

void Merger::add_errors(const Field& summary, const std::string& name) {
  const RunScope scope = RunScope::of(summary);
  if (const auto inherited = summary.find("errors")) {
    for (const Field& entry : inherited->items())
      errors_.push_back({entry["run"].string(), RunScope::of(entry), entry["error"].string(), true});
  } else if (const auto error = summary.find("error")) {
    errors_.push_back({summary.string("run", ""), scope, text("{}: {}", display(name), error->string())});
  } else if (summary.flag("interrupted", false)) {
    const std::string what = scope.shard ? text("shard {}/{}", scope.shard->first, scope.shard->second) : "the run";
    errors_.push_back({summary.string("run", ""), scope, text("{}: {} was interrupted", display(name), what)});
  } else if (scope.shard) {
    sound_shards_.push_back(scope);
  }
}

void Merger::add_run(const Field& summary, const std::string& folder, const std::string& name) {
  add_errors(summary, name);
  if (summary.flag("unfinished", false)) return;
  const auto runs = summary.find("runs");
  runs_ += runs ? std::min<std::int64_t>(runs->natural(), std::numeric_limits<std::int32_t>::max()) : 1;
  const std::int64_t cases = summary["cases"].natural();
  if (cases > std::numeric_limits<std::int64_t>::max() - cases_) summary["cases"].fail("is too large to add up");
  cases_ += cases;
  if (const auto by_suite = summary.find("cases_by_suite")) {
    for (const std::string& suite : by_suite->keys())
      cases_by_suite_[suite] += std::min((*by_suite)[suite].natural(), cases);
  } else if (const auto suite = summary.find("suite")) {
    cases_by_suite_[suite->string()] += cases;
  }
  seconds_ += summary["seconds"].number();
  interrupted_ |= summary.flag("interrupted", false);
  tally_.add(Tally::from_json(summary));
  for (const char* key : {"suite", "engine", "target"}) std::ignore = summary.string(key, "");
  for (const char* key : {"suite", "seed", "engine", "target"}) {
    const Json value = member(summary.json(), key);
    if (!std::ranges::contains(values_[key], value)) values_[key].push_back(value);
  }
  Json stale = Json::array();
  for (const Field& entry : summary.items("stale_known")) {
    std::ignore = Cause::from_json(entry);
    stale.push(entry.json());
  }
  stale_.emplace_back(summary.string("suite", ""), std::move(stale));
  add_shards(summary);

  const auto failures = summary.find("failures");
  for (const std::string& suite : failures ? failures->keys() : std::vector<std::string>())
    failures_[suite].read((*failures)[suite]);
  for (const bool hazard : {false, true}) {
    for (const Field& entry : summary.items(hazard ? "hazards" : "findings")) {
      const std::string relative = folder_of_entry(entry);
      const std::string path = resolve_finding(text("{}/{}", folder, relative));
      const bool is_there = !relative.empty() && is_folder(path) && is_finding(path);
      const Group& group = add_entry(entry, hazard, is_there ? path : "", summary.find("trials").has_value());
      if (!failures) failures_[group.suite].add(group.cause, entry["count"].natural());
    }
  }
}

void Merger::add_stray(const Field& finding, const std::string& folder) {
  ++strays_;
  const Group& group = add_entry(finding, finding.flag("hazard", false), folder, false);
  failures_[group.suite].add(group.cause, finding["count"].natural());
}

void Merger::add_shards(const Field& summary) {
  const auto note = [&](const Field& run, const Field& of, const std::vector<Field>& indexes) {
    const Json name = Json::object({{"suite", run.string("suite", "")},
                                    {"target", run.string("target", "")},
                                    {"seed", member(run.json(), "seed")},
                                    {"of", of.natural()},
                                    {"flags", member(run.json(), "flags")}});
    auto split = std::ranges::find(splits_, name, &Split::name);
    if (split == splits_.end()) split = splits_.insert(split, {name, of.natural()});
    for (const Field& index : indexes) {
      if (index.natural() >= split->of) index.fail(text("is not below {}, the number of shards", split->of));
      if (run.find("trials") && !std::ranges::contains(split->indexes, index.natural())) {
        ++split->with_minimizations;
        for (const Field& minimization : run.items("trials"))
          split->minimizations.push_back(Minimization::from_json(minimization));
      }
      split->indexes.push_back(index.natural());
    }
  };
  // A run of several suites has a split for each.
  if (const auto shard = summary.find("shard"); shard && !summary.find("splits"))
    note(summary, (*shard)["of"], {(*shard)["index"]});
  for (const Field& split : summary.items("splits")) note(split, split["of"], split.items("indexes"));
}

// Whether a shard found this cause by minimizing a failure that a single run would only have counted.
// `in_one_run` has, for each split, the causes that one run would have found.
bool Merger::is_extra(const Group& group, const std::vector<std::vector<Cause>>& in_one_run) const {
  bool extra = false;
  for (const auto& [split, causes] : std::views::zip(splits_, in_one_run)) {
    if (member(split.name, "suite") != Json(group.suite)) continue;
    if (!std::ranges::contains(split.minimizations, group.cause, &Minimization::to)) continue;
    if (split.with_minimizations != split.of || std::ranges::contains(causes, group.cause)) return false;
    extra = true;
  }
  return extra && group.always_listed;
}

// Together, the shards minimize more failures than one run does. A cause that only this extra work found becomes a
// remark, so that the findings equal those of one run.
std::vector<Merger::Group> Merger::as_in_one_run(std::vector<std::string>& remarks) const {
  std::vector<std::vector<Cause>> in_one_run;
  in_one_run.reserve(splits_.size());
  for (const Split& split : splits_) in_one_run.push_back(causes_of_one_run(split.minimizations));
  std::vector<Group> groups = groups_;
  for (std::size_t i = groups.size(); i-- > 0;) {
    const Group& group = groups[i];
    if (!is_extra(group, in_one_run) || !failures_.contains(group.suite)) continue;
    std::vector<Cause> others;
    for (const Group& other : groups) {
      if (&other != &group && other.suite == group.suite && (other.fails_run() || !group.fails_run()))
        others.push_back(other.cause);
    }
    if (others.empty() || failures_.at(group.suite).needs(group.cause, others)) continue;
    if (!group.folder.empty())
      remarks.push_back(text("Other causes cover each failure of {}, so it is not copied.", display(group.folder)));
    groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return groups;
}

// As within a run, a narrower cause only stands alone where the broader one would let the run pass.
std::vector<Merger::Group> Merger::folded(std::vector<std::string>& remarks) const {
  std::vector<Group> groups = as_in_one_run(remarks);
  // Broad causes come first, so that each is settled before a narrower one folds into it.
  std::ranges::stable_sort(groups, {}, [](const Group& group) {
    return std::tuple(group.cause.conditions.size(), group.cause.symptom.size(), group.cause.method.size());
  });
  std::vector<Group> kept;
  for (Group& group : groups) {
    const auto broad = std::ranges::find_if(kept, [&](const Group& other) {
      return other.suite == group.suite && other.cause.covers(group.cause) && (other.fails_run() || !group.fails_run());
    });
    if (broad == kept.end()) {
      kept.push_back(std::move(group));
    } else {
      broad->first_case = std::min(broad->first_case, group.first_case);
      broad->first_seconds = std::min(broad->first_seconds, group.first_seconds);
    }
  }
  std::ranges::stable_sort(kept, {}, &Group::first_case);
  return kept;
}

void Merger::add_findings(Json& summary, std::vector<std::string>& remarks) const {
  const std::vector<Group> groups = folded(remarks);
  Json findings = Json::array();
  Json hazards = Json::array();
  for (const auto& [suite, failures] : failures_) {
    std::vector<Cause> causes;
    for (const Group& group : groups) {
      if (group.suite == suite) causes.push_back(group.cause);
    }
    const std::vector<std::uint64_t> counts = failures.shares(causes);
    auto count = counts.begin();
    for (const Group& group : groups) {
      if (group.suite != suite) continue;
      Json entry = group.entry;
      entry.set("id", group.cause.id()).set("count", *count++).set("known", group.known);
      entry.set("first_seen_seconds", group.first_seconds).set("first_seen_case", group.first_case);
      (group.hazard ? hazards : findings).push(entry.set("path", group.folder.empty() ? Json() : Json(group.folder)));
    }
  }
  summary.set("findings", std::move(findings)).set("hazards", std::move(hazards));
}

// Returns a message for each split that lacks a shard.
std::vector<std::string> Merger::add_splits(Json& summary, Tally& tally, std::vector<std::string>& remarks) const {
  std::vector<std::string> lacking;
  constexpr std::size_t kMostListed = 20;
  Json list = Json::array();
  // An earlier merge among the runs may have lacked shards that are here now.
  for (const Split& split : splits_)
    std::erase_if(tally.not_tested,
                  [&](const NotTested& gap) { return gap.what == "part of " + whole_of(split.name); });
  for (const Split& split : splits_) {
    list.push(Json(split.name).set("indexes", Json::list(split.indexes)));
    const std::string whole = whole_of(split.name);
    std::set<std::int64_t> present(split.indexes.begin(), split.indexes.end());
    if (present.size() < split.indexes.size())
      remarks.push_back(text("A shard of {} ran more than once, and counts each time.", whole));
    std::string unlike;
    for (const Split& other : splits_) {
      if (Json(other.name).erase("flags") != Json(split.name).erase("flags")) continue;
      const auto differences = flag_differences(member(split.name, "flags"), member(other.name, "flags"));
      if (differences.empty()) {
        present.insert_range(other.indexes);
      } else if (unlike.empty() && !other.indexes.empty()) {
        unlike = text(" with the flags of shard {}/{}; shard {}/{} ran with others: {}",
                      split.indexes.empty() ? 0 : split.indexes.front(), split.of, other.indexes.front(), split.of,
                      join(differences, "; "));
      }
    }
    std::vector<std::string> missing;
    for (std::int64_t index = 0; index < split.of && missing.size() <= kMostListed; ++index) {
      if (!present.contains(index))
        missing.push_back(missing.size() < kMostListed ? text("{}/{}", index, split.of) : "...");
    }
    if (missing.empty()) continue;
    const std::string what = "part of " + whole;
    tally.not_tested.push_back({what, text("no folder has a run of shard {}{}", join(missing, ", "), unlike)});
    lacking.push_back(text("{} was not tested: {}", what, tally.not_tested.back().why));
  }
  summary.set("splits", std::move(list));
  return lacking;
}

// `errors` keeps the runs' own errors apart, so that a later merge can drop those that a rerun has put right.
void Merger::report_errors(Json& summary, std::vector<std::string> messages) const {
  Json errors = Json::array();
  for (const RunError& error : errors_) {
    const auto repeats_it = [&](const RunScope& other) {
      return other.shard == error.scope.shard && other.overlaps(error.scope);
    };
    if (error.inherited &&
        (std::ranges::contains(replaced_, error.run) || std::ranges::any_of(sound_shards_, repeats_it)))
      continue;
    errors.push(error.scope.json().set("run", error.run).set("error", error.message));
    messages.push_back(error.message);
  }
  summary.set("errors", std::move(errors));
  if (!messages.empty()) summary.set("error", join(messages, "\n"));
}

Json Merger::summary() const {
  Json summary = Json::object({{"cases", cases_}, {"seconds", std::round(seconds_ * 1000) / 1000}, {"runs", runs_}});
  std::vector<std::string> remarks = {text("Merged from {}.", counted(runs_, "run"))};
  Json by_suite = Json::object();
  for (const auto& [suite, cases] : cases_by_suite_) by_suite.set(suite, cases);
  add_findings(summary.set("cases_by_suite", std::move(by_suite)), remarks);
  const auto values = [&](const char* key) { return values_.contains(key) ? values_.at(key) : std::vector<Json>(); };
  for (const char* key : {"suite", "seed", "engine"})
    summary.set(key, values(key).size() == 1 ? values(key).front() : Json());

  // An entry is stale only if every run of its suite says so.
  std::vector<Json> stale;
  for (const auto& [suite, entries] : stale_) {
    for (const Json& entry : entries.items()) {
      const bool everywhere = std::ranges::all_of(stale_, [&](const std::pair<std::string, Json>& run) {
        return run.first != suite || std::ranges::contains(run.second.items(), entry);
      });
      if (everywhere && !std::ranges::contains(stale, entry)) stale.push_back(entry);
    }
  }
  summary.set("stale_known", Json::list(stale));

  Tally tally = tally_;
  std::vector<std::string> targets;
  for (const Json& target : values("target")) {
    if (!target.is_null()) targets.push_back(*target.as<std::string>());
  }
  tally.target = join(targets, ", ");
  if (strays_ != 0) {
    remarks.push_back(text("No summary lists {}, as happens when a run is killed, so their cases are not counted.",
                           counted(strays_, "finding")));
  }
  drop_gaps_that_others_filled(tally);
  report_errors(summary, add_splits(summary, tally, remarks));
  // Once a rerun has put an interrupted shard right, its error is gone.
  summary.set("interrupted", interrupted_ && summary.find("error") != nullptr);
  const Json tested = tally.json();
  for (const auto& [key, value] : tested.members()) summary.set(key, value);
  summary.set("remarks", Json::list(remarks));
  Json failures = Json::object();
  for (const auto& [suite, counts] : failures_) failures.set(suite, counts.json());
  return summary.set("failures", std::move(failures));
}

}  // namespace peakfuzz
