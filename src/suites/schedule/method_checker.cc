#include "src/suites/schedule/method_checker.h"

#include <algorithm>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/forms.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/guidance.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/optimality_gap.h"
#include "src/suites/schedule/outcome.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/variants.h"

namespace peakfuzz::schedule {
namespace {

// A campaign only samples its costly checks. It chooses by this hash of the case, so a replay makes the same choice.
std::uint64_t fingerprint(const Truth& truth) {
  return scramble(oracle::highest(truth.start) + scramble(truth.graph.edge_count() << 20 | truth.graph.buffer_count()));
}

// One variant on one case in four.
std::span<const std::string_view> variants_for(const Truth& truth, const Query& query) {
  if (query.focus != nullptr && query.focus->check != Check("metamorphic")) return {};
  if (query.focus != nullptr || query.thorough) return kVariants;
  const std::size_t choice = fingerprint(truth) % (4 * kVariants.size());
  return choice < kVariants.size() ? std::span(kVariants).subspan(choice, 1) : std::span<const std::string_view>();
}

bool worth_an_optimum(const Truth& truth, const Query& query) {
  return query.focus == nullptr && truth.graph.node_count() <= 10 && (query.thorough || fingerprint(truth) % 7 == 0);
}

// Harmless mispredictions are so common in PyTorch that they would otherwise hide most of its longer runs from parity.
bool may_explain_another_order(const Run& run) {
  return run.misled || std::ranges::any_of(run.failures, [](const Failure& failure) {
           return !failure.hazard && failure.cause.check != Check("prediction") &&
                  failure.cause.check != Check("drift");
         });
}

// These failures hinge on a close comparison of sizes. Nearly any reduction upsets that, so the features that remain
// after minimizing say nothing about the cause.
bool has_accidental_features(const Failure& failure) {
  const auto is = [&](Check check) { return failure.cause.check == check; };
  return (failure.root && !is("prediction")) || is("parity") || is("metamorphic") ||
         (is("budget") && (failure.hazard || evidence_as<BudgetEvidence>(failure).value().fused)) ||
         (is("estimate") && failure.hazard);
}

// Every method builds on the estimators, so a fault of theirs would otherwise be reported again for each method.
void drop_repeats_of_estimator_faults(std::vector<Failure>& failures, std::size_t first) {
  std::vector<std::string> symptoms;
  for (const Failure& failure : std::span(failures).subspan(first)) {
    if (failure.cause.method == kEstimateMethod) symptoms.push_back(failure.cause.symptom);
  }
  if (symptoms.empty()) return;
  const auto repeats = std::ranges::remove_if(std::span(failures).subspan(first), [&](const Failure& failure) {
    const Cause& cause = failure.cause;
    const bool rests_on_estimates = cause.check == Check("estimate") || cause.check == Check("parity") ||
                                    cause.check == Check("metamorphic") ||
                                    (cause.check == Check("budget") && !failure.root);
    return cause.method != kEstimateMethod && (rests_on_estimates || std::ranges::contains(symptoms, cause.symptom));
  });
  failures.resize(failures.size() - repeats.size());
}

}  // namespace

void MethodChecker::add_request(const Pending& pending, Request request) {
  request.graph = &pending.truth->graph;
  pending_.push_back(pending);
  requests_.push_back(request);
}

void MethodChecker::check(const ScheduleCase& checked, std::span<const std::string> methods, const Query& query,
                          Counts& counts, std::vector<Failure>& failures) {
  const Capabilities& target = target_.capabilities();
  const Settings settings = checked.settings.overridden_by(pinned_);
  const Settings effective = target.effective(settings);
  Truth truth(checked.graph);
  std::optional<Truth> converted_truth;
  converted_ = nullptr;
  if (std::ranges::any_of(target.methods, &MethodInfo::guards_as_reads)) {
    if (std::optional<Graph> graph = guards_as_reads(checked.graph)) {
      converted_ = make_case(std::move(*graph), checked.settings);
      converted_truth.emplace(ScheduleCase::of(*converted_).graph);
    }
  }

  std::optional<Graph> functional;
  std::optional<Truth> functional_truth;
  Order contrary;
  std::vector<Window> windows;
  pending_.clear();
  requests_.clear();
  for (const std::string& name : methods) {
    Request request = {.settings = &settings, .method = name, .cover = query.features != nullptr};
    const MethodInfo* method = target.find(name);
    if (method != nullptr && method->functional) {
      if (!functional_truth) functional_truth.emplace(functional.emplace(functional_form(checked.graph)));
      add_request({&checked, &*functional_truth, method}, request);
      continue;
    }
    if (method != nullptr && method->guards_as_reads && converted_truth) {
      add_request({&ScheduleCase::of(*converted_), &*converted_truth, method}, request);
      continue;
    }
    if (method == nullptr) {
      request.windows = windows = sample_windows(checked.nodes());
      add_request({&checked, &truth, method}, request);
      contrary = contrary_order(checked.graph);
      request.order = &contrary;
    }
    add_request({&checked, &truth, method}, request);
  }
  answers_.resize(std::max(answers_.size(), requests_.size()));
  target_.run(requests_, std::span(answers_).first(requests_.size()), query.impatient);

  const std::size_t first_failure = failures.size();
  bool estimators_failed = false;
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    Pending& pending = pending_[i];
    const Answer& answer = answers_[i];
    last_order_ = nullptr;
    if ((answer.error && answer.error->type == TargetError::Type::kNotRun) ||
        (pending.method == nullptr && estimators_failed))
      continue;
    const auto counted_method = counts.methods.find(requests_[i].method);
    ++(counted_method != counts.methods.end() ? counted_method->second
                                              : counts.methods[std::string(requests_[i].method)]);
    Run run = {*pending.truth, requests_[i],
               answer,         pending.method != nullptr ? pending.method->promises(effective) : Promises(),
               counts.checks,  {}};
    check_run(run);
    if (query.features != nullptr) add_features(run, *query.features);
    if (pending.method == nullptr) {
      estimators_failed = !run.failures.empty();
    } else if (!answer.error && run.failed("permutation") == nullptr && run.failed("dependency") == nullptr) {
      last_order_ = &answer.order;
      pending.sound = true;
      if (query.outcomes != nullptr && std::ranges::all_of(run.failures, &Failure::hazard)) {
        query.outcomes->push_back(outcome_of(pending.method->name, run.graph(), effective, answer.order));
      }
      const bool saw_every_edge = !pending.method->own_effect_edges || !run.graph().has_effects();
      if (!target.is_reference && saw_every_edge && !may_explain_another_order(run)) check_parity(run, effective);
    }
    for (Failure& failure : run.failures) finish(std::move(failure), *pending.subject, failures);
  }
  if (worth_an_optimum(truth, query)) {
    GapMeter meter(truth, settings);
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      if (pending_[i].sound && pending_[i].truth == &truth && !pending_[i].method->sampled)
        meter.measure(pending_[i].method->name, answers_[i].order, counts.furthest_from_optimum);
    }
  }
  for (const std::string_view variant : variants_for(truth, query))
    check_variant(variant, settings, query, counts, failures);
  drop_repeats_of_estimator_faults(failures, first_failure);
}

void MethodChecker::check_parity(Run& run, const Settings& effective) const {
  const Method* native = find_method(run.request.method);
  if (native == nullptr) return;
  run.applied("parity");
  const Order expected = (*native)(Plan(run.graph()), effective).order;
  const Order& order = run.answer.order;
  if (expected == order) return;
  const std::size_t step = std::ranges::mismatch(expected, order).in1 - expected.begin();
  run.fail("parity", "the order differs from the native one",
           text("Step {} runs {}, where the native method runs {}.", step, run.name(order[step]),
                run.name(expected[step])),
           make_evidence(OrderEvidence{names_of(run.graph(), order)},
                         ParityEvidence{names_of(run.graph(), expected), run.truth.memory.peak(order),
                                        run.truth.memory.peak(expected)}))
      .hazard = true;
}

void MethodChecker::check_variant(std::string_view variant, const Settings& settings, const Query& query,
                                  Counts& counts, std::vector<Failure>& failures) {
  std::map<const Truth*, std::optional<GraphFile>> changed;
  std::vector<std::size_t> asked;
  std::vector<Request> requests;
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    const Pending& pending = pending_[i];
    if (!pending.sound || (variant != "repeat" && !std::ranges::contains(pending.method->invariant, variant))) continue;
    if (!changed.contains(pending.truth)) {
      changed[pending.truth] =
          make_variant(variant, pending.truth->graph, target_.capabilities().defaults.overridden_by(settings));
    }
    if (const std::optional<GraphFile>& file = changed[pending.truth]) {
      asked.push_back(i);
      requests.push_back(
          {.graph = &file->graph, .settings = &file->settings, .method = requests_[i].method, .order_only = true});
    }
  }
  variant_answers_.resize(std::max(variant_answers_.size(), requests.size()));
  target_.run(requests, std::span(variant_answers_).first(requests.size()), query.impatient);

  for (std::size_t k = 0; k < asked.size(); ++k) {
    const Pending& pending = pending_[asked[k]];
    const Answer& other = variant_answers_[k];
    if (other.error && other.error->type == TargetError::Type::kNotRun) continue;
    Run run = {*pending.truth, requests_[asked[k]], answers_[asked[k]], {}, counts.checks, {}};
    run.applied("metamorphic");
    if (other.error) {
      // The variant is a valid case in its own right.
      Run failed = {*pending.truth, requests[k], other, {}, counts.checks, {}};
      check_run(failed);
      finish_on_variant(failed, *pending.subject, failures);
    } else if (other.order != run.answer.order &&
               !estimators_fail_on(requests[k], *pending.subject, counts, failures)) {
      const std::string_view doing = variant == "repeat"   ? "running again"
                                     : variant == "rename" ? "renaming"
                                                           : "scaling all sizes";
      Failure& failure = run.fail(
          "metamorphic", text("{} changes the order", doing), text("The order changes on {}.", doing),
          make_evidence(OrderEvidence{names_of(run.graph(), run.answer.order)},
                        VariantEvidence{std::string(variant), names_of(run.graph(), other.order),
                                        parse_json(graph_line(*requests[k].graph), ""), requests[k].settings->json()}));
      failure.hazard = !std::ranges::contains(pending.method->invariant, variant);
      finish(std::move(failure), *pending.subject, failures);
    }
  }
}

// If the estimators are wrong about a variant, that explains why its order differs, and is the fault to report.
bool MethodChecker::estimators_fail_on(Request request, const ScheduleCase& subject, Counts& counts,
                                       std::vector<Failure>& failures) {
  if (!target_.capabilities().estimates) return false;
  request.method = kEstimateMethod;
  const Answer answer = target_.ask(request);
  Truth truth(*request.graph);
  Run run = {truth, request, answer, {}, counts.checks, {}};
  check_run(run);
  finish_on_variant(run, subject, failures);
  return !run.failures.empty();
}

void MethodChecker::finish_on_variant(Run& run, const ScheduleCase& subject, std::vector<Failure>& failures) const {
  Settings settings = subject.settings;
  if (settings.has(Setting::kSizeThreshold))
    settings.set(Setting::kSizeThreshold, (*run.request.settings)[Setting::kSizeThreshold]);
  const CasePtr variant = make_case(*run.request.graph, settings);
  for (Failure failure : run.failures) {
    failure.reproducer = variant;
    finish(std::move(failure), ScheduleCase::of(*variant), failures);
  }
}

void MethodChecker::finish(Failure failure, const ScheduleCase& subject, std::vector<Failure>& failures) const {
  const std::vector<std::string> conditions = subject.conditions(pinned_);
  if (failure.root) failure.root->add_conditions(conditions);
  if (!has_accidental_features(failure)) failure.cause.add_conditions(conditions);
  if (&subject == converted_.get()) failure.reproducer = converted_;
  failures.push_back(std::move(failure));
}

}  // namespace peakfuzz::schedule
