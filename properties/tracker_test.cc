// The incremental tracker as a state machine. The model is a bare order, and the oracle works out all else afresh.
#include "src/suites/schedule/memory/tracker.h"

#include <rapidcheck/state.h>

#include <algorithm>
#include <memory>
#include <ostream>
#include <vector>

#include "properties/property.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/targets/faults.h"

namespace peakfuzz::schedule {
namespace {

struct Model {
  std::shared_ptr<const Plan> plan;
  Sample sample;  // Owns the plan's graph.
  Order order;

  bool reads_from(std::size_t reader, std::size_t producer) const {
    return std::ranges::any_of(plan->graph.reads(order[reader]),
                               [&](BufferId read) { return plan->graph[read].producer == order[producer]; });
  }

  bool allows(Move move) const {
    if (move.window.last >= order.size()) return false;
    for (std::size_t step = move.window.first; step <= move.window.last; ++step) {
      if (move.direction == Direction::kRaise ? reads_from(step, move.window.first)
                                              : reads_from(move.window.last, step))
        return false;
    }
    return true;
  }

  Order moved(Move move) const {
    Order result = order;
    const NodeId candidate = result[move.candidate_step()];
    result.erase(result.begin() + move.candidate_step());
    result.insert(result.begin() + (move.direction == Direction::kRaise ? move.window.last : move.window.first),
                  candidate);
    return result;
  }
};

using Command = rc::state::Command<Model, Tracker>;

void assert_tracks(const Tracker& tracker, const Graph& graph, const Order& order) {
  RC_ASSERT(std::ranges::equal(tracker.order(), order));
  RC_ASSERT(std::ranges::equal(tracker.timeline(), oracle::Memory(graph).timeline(order)));
}

struct Restart : Command {
  void apply(Model& model) const override { model.order = starting_order(model.plan->graph); }
  void run(const Model& model, Tracker& tracker) const override {
    tracker.start(*model.plan);
    assert_tracks(tracker, model.plan->graph, starting_order(model.plan->graph));
  }
  void show(std::ostream& out) const override { out << "restart"; }
};

// A preview, and then a commit or none.
struct TryMove : Command {
  TryMove(Move tried, bool taken) : move(tried), commits(taken) {}

  void checkPreconditions(const Model& model) const override { RC_PRE(model.allows(move)); }
  void apply(Model& model) const override {
    if (commits) model.order = model.moved(move);
  }
  void run(const Model& model, Tracker& tracker) const override {
    const Order order = model.moved(move);
    oracle::Memory memory(model.plan->graph);
    const auto steps = std::span(memory.timeline(order)).subspan(move.window.first, move.window.size());
    const Preview& preview = tracker.preview(move);
    RC_ASSERT(std::ranges::equal(preview.order, std::span(order).subspan(move.window.first, move.window.size())));
    RC_ASSERT(std::ranges::equal(preview.steps, steps));
    RC_ASSERT(preview.peak == oracle::highest(steps));
    if (commits) tracker.commit(preview);
    assert_tracks(tracker, model.plan->graph, commits ? order : model.order);
  }
  void show(std::ostream& out) const override {
    out << (commits ? "commit " : "preview ") << (move.direction == Direction::kRaise ? "raising" : "sinking")
        << " in steps " << move.window.first << ".." << move.window.last;
  }

  Move move;
  bool commits;
};

rc::Gen<std::shared_ptr<const Command>> commands_for(const Model& model) {
  std::vector<Move> moves;
  for (std::size_t last = 1; last < model.order.size(); ++last) {
    for (std::size_t first = 0; first < last; ++first) {
      for (const Direction direction : {Direction::kRaise, Direction::kSink}) {
        if (const Move move = {{first, last}, direction}; model.allows(move)) moves.push_back(move);
      }
    }
  }
  return [moves = std::move(moves)](rc::Random source, int /*size*/) {
    Random random(source.next());
    using Pointer = std::shared_ptr<const Command>;
    if (moves.empty() || random.percent(2)) return rc::shrinkable::just(Pointer(std::make_shared<Restart>()));
    const Move move = random.pick(moves);
    return rc::shrinkable::just(Pointer(std::make_shared<TryMove>(move, random.percent(70))));
  };
}

void assert_follows_model(Tracker& tracker, const Sample& sample) {
  const Model model = {std::make_shared<Plan>(sample.graph()), sample, starting_order(sample.graph())};
  Restart().run(model, tracker);
  rc::state::check(model, tracker, commands_for);
}

TEST(IncrementalTracker, FollowsTheOracleThroughAnyMoves) {
  // All cases share one tracker, to show that nothing of an earlier graph leaks into the next.
  IncrementalTracker tracker;
  EXPECT_TRUE(holds({.most_nodes = 14}, [&](const Sample& sample) { assert_follows_model(tracker, sample); }));
}

TEST(Oracle, GivesTheSameTimelineAfterAMoveAsAfresh) {
  EXPECT_TRUE(holds({.most_nodes = 14}, [](const Sample& sample) {
    Model model = {std::make_shared<Plan>(sample.graph()), sample, starting_order(sample.graph())};
    oracle::Memory following(sample.graph());
    following.timeline(model.order);
    Random random(sample.graph().edge_count());
    for (int attempt = 0; attempt < 200; ++attempt) {
      const std::size_t first = random.below(model.order.size());
      const Move move = {{first, first + 1 + random.below(4)},
                         random.percent(50) ? Direction::kRaise : Direction::kSink};
      if (!model.allows(move)) continue;
      model.order = model.moved(move);
      RC_ASSERT(std::ranges::equal(following.timeline_after_move(model.order, move.window),
                                   oracle::Memory(sample.graph()).timeline(model.order)));
    }
  }));
}

TEST(IncrementalTracker, APlantedFaultFalsifiesThatAndShrinks) {
  for (const std::string_view name : {"last-user-stale", "one-handover-only", "prediction-after-freeing"}) {
    const auto fault = std::ranges::find(tracker_faults(), name, &PlantedFault<Injection>::name);
    ASSERT_NE(fault, tracker_faults().end()) << name;
    const std::optional<Sample> found = counterexample({.most_nodes = 14}, [&](const Sample& sample) {
      IncrementalTracker inner;
      assert_follows_model(*fault->injection.wrap_tracker(inner), sample);
    });
    ASSERT_TRUE(found.has_value()) << name;
    EXPECT_LE(found->whole->nodes(), 5U) << name << '\n' << found->whole->text();
  }
}

}  // namespace
}  // namespace peakfuzz::schedule
