#include "src/suites/schedule/cost.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/checks/run.h"
#include "src/suites/schedule/forms.h"
#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::size_t kLargestMotif = 12;
constexpr std::size_t kFirstSize = 16;  // In nodes. Each measurement doubles it.
constexpr int kDoublings = 5;
constexpr std::uint64_t kMostWork = 1'500'000;  // Past this, the next doubling would take many seconds.
constexpr std::size_t kLongChain = 2560;        // Inductor allows Python 2,000 frames.
constexpr double kSteep = 2.4;  // Quadratic work is common, and its lower terms can make it look a little worse.
constexpr double kNearLinear = 1.3;

CasePtr motif_of(const ScheduleCase& judged) {
  Random random(judged.fingerprint());
  Draft draft(on_rank(judged.graph, 0));
  draft.nodes.resize(std::min<std::size_t>(draft.nodes.size(), random.between(1, kLargestMotif)));
  draft.repeat = random.one_of({Repeat::kSideBySide, Repeat::kInSeries});
  return make_case(draft.build(), judged.settings);
}

// One method's work on ever larger graphs.
struct Growth {
  using Point = CopiesEvidence::Point;

  const MethodInfo* method;
  std::vector<Point> points;
  bool failed = false;

  // The power by which work grew in one doubling, where 0 is the latest doubling.
  double exponent(std::size_t from_top) const {
    if (points.size() < from_top + 2) return 0;
    const auto upper = points.rbegin() + static_cast<std::ptrdiff_t>(from_top);
    return std::log2(static_cast<double>(upper->steps + 1) / static_cast<double>((upper + 1)->steps + 1));
  }
  // This asks for two steep doublings, because a single one may only mean that a budget began to allow more moves.
  bool is_steep() const {
    return std::min(exponent(0), exponent(1)) > kSteep &&
           points.back().steps > points.back().nodes * points.back().nodes;
  }
};

class CostCheck {
 public:
  CostCheck(CheckContext& context, const ScheduleCase& motif, std::span<const std::string> methods)
      : context_(context), motif_(motif), settings_(context.requested(motif)) {
    for (const std::string& method : methods) series_.push_back({context.target.capabilities().find(method)});
  }

  std::vector<Failure> run() && {
    std::size_t copies = (kFirstSize + motif_.nodes() - 1) / motif_.nodes();
    for (int step = 0; step < kDoublings && context_.target.capabilities().counts_work; ++step, copies *= 2) {
      measure(copies, false, [&](const Growth& series) {
        return std::cmp_equal(series.points.size(), step) && (step == 0 || series.points.back().steps <= kMostWork) &&
               (step < 3 || series.exponent(0) > kNearLinear) && !series.is_steep();
      });
    }
    for (const Growth& series : series_) {
      if (series.points.size() > 1) context_.counts.checks.count("cost");
      if (series.is_steep()) report_growth(series);
    }
    const bool only_growth = context_.query.focus != nullptr && context_.query.focus->check == Check("cost");
    if (motif_.graph.repeat() == Repeat::kInSeries && !only_growth) {
      measure(std::max<std::size_t>(kLongChain / motif_.nodes(), 1), true,
              [](const Growth& series) { return series.exponent(0) <= kNearLinear; });
    }
    return std::move(found_);
  }

 private:
  template <class Wanted>
  void measure(std::size_t copies, bool is_long_chain, Wanted wanted) {
    std::vector<Growth*> asked;
    for (Growth& series : series_) {
      if (!series.failed && wanted(series)) asked.push_back(&series);
    }
    if (asked.empty()) return;
    const CasePtr whole = make_case(repeated(motif_.graph, copies), motif_.settings);
    std::deque<Graph> converted;
    std::vector<Request> requests;
    for (const Growth* series : asked) {
      const Graph* graph = &ScheduleCase::of(*whole).graph;
      if (auto other = in_form_for(*series->method, *graph)) graph = &converted.emplace_back(std::move(*other));
      requests.push_back({.graph = graph, .settings = &settings_, .method = series->method->name, .count = true});
    }
    std::vector<Answer> answers(requests.size());
    context_.target.run(requests, answers, context_.query.impatient);
    for (std::size_t i = 0; i < asked.size(); ++i) {
      context_.counts.checks.count("crash");
      asked[i]->failed = answers[i].error.has_value();
      if (const auto work = answers[i].work) asked[i]->points.push_back({copies, whole->nodes(), *work});
      if (!asked[i]->failed) continue;
      if (is_long_chain) {
        report_error(requests[i], answers[i], copies);
      } else if (context_.query.focus == nullptr) {
        // The failure needs no long graph, so the usual checks report it.
        context_.check(whole, asked[i]->method->name);
      }
    }
  }

  void report_growth(const Growth& series) {
    const Growth::Point& top = series.points.back();
    const Growth::Point& below = series.points[series.points.size() - 2];
    found_.push_back(
        {.cause = {series.method->name, std::string(Check("cost").name()), "its work grows much faster than its graph"},
         .headline = text("From {} to {} nodes, its work grows from {} to {} steps: as the power {:.1f} of the graph.",
                          below.nodes, top.nodes, below.steps, top.steps, series.exponent(0)),
         .evidence = make_evidence(CopiesEvidence{top.copies, series.points, kSteep}),
         .hazard = !series.method->bounded_work});
  }

  void report_error(const Request& request, const Answer& answer, std::size_t copies) {
    if (auto failure = failure_of(*answer.error, request.method)) {
      failure->headline +=
          text(" That case is {} copies of this one in series, {} nodes in all.", copies, request.graph->node_count());
      add_evidence(failure->evidence, CopiesEvidence{copies});
      found_.push_back(std::move(*failure));
    }
  }

  CheckContext& context_;
  const ScheduleCase& motif_;
  Settings settings_;
  std::vector<Growth> series_;
  std::vector<Failure> found_;
};

// If `motif` is null, the judged case itself is repeated.
void probe(CheckContext& context, const ScheduleCase& judged, const CasePtr& motif,
           std::span<const std::string> methods) {
  for (Failure& failure : CostCheck(context, motif != nullptr ? ScheduleCase::of(*motif) : judged, methods).run()) {
    failure.reproducer = motif;
    context.failures.push_back(std::move(failure));
  }
}

}  // namespace

Graph repeated(const Graph& motif, std::size_t copies) {
  const Draft one(on_rank(motif, 0));
  const bool in_series = motif.repeat() == Repeat::kInSeries;
  Draft all;
  BufferId last_result = kNoBuffer;
  BufferId last_collective = kNoBuffer;
  for (std::size_t copy = 0; copy < copies; ++copy) {
    const auto shift = [offset = all.buffers.size()](BufferId& id) {
      if (id != kNoBuffer) id = static_cast<BufferId>(index_of(id) + offset);
    };
    for (Draft::Buffer buffer : one.buffers) {
      shift(buffer.mutates);
      shift(buffer.member_of);
      if (in_series) buffer.size += static_cast<Bytes>(copies - 1 - copy);
      all.buffers.push_back(std::move(buffer));
    }
    for (const BufferId input : one.inputs) shift(all.inputs.emplace_back(input));
    const BufferId before = last_result;
    for (Draft::Node node : one.nodes) {
      const bool is_source = std::ranges::all_of(node.reads, [&](BufferId read) { return motif[read].is_input(); });
      for (auto* list : {&node.reads, &node.after, &node.outputs}) std::ranges::for_each(*list, shift);
      std::ranges::for_each(node.read_details, shift, &ReadDetail::buffer);
      if (in_series && is_source) node.reads.push_back(before);
      if (is_collective(node.kind)) node.after.push_back(last_collective);
      if (!node.outputs.empty()) last_result = node.outputs.back();
      if (!node.outputs.empty() && is_collective(node.kind)) last_collective = node.outputs.front();
      all.nodes.push_back(std::move(node));
    }
  }
  all.forget_names();
  return all.build(Bytes{1} << 52);  // A worker may keep its figures in doubles.
}

void check_cost(CheckContext& context, const ScheduleCase& judged, std::span<const std::string> methods) {
  if (judged.nodes() == 0) return;
  probe(context, judged, judged.graph.repeat() == Repeat::kNone ? motif_of(judged) : nullptr, methods);
}

void check_deepest_graph(CheckContext& context, std::span<const std::string> methods) {
  Draft link;
  link.nodes.push_back({{}, {}, {}, {link.add_buffer(1)}});
  link.repeat = Repeat::kInSeries;
  const CasePtr motif = make_case(link.build());
  probe(context, ScheduleCase::of(*motif), motif, methods);
}

}  // namespace peakfuzz::schedule
