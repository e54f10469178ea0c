// The incremental memory recompute that all iterative passes share. A move takes a group of neighbours past one node,
// the candidate:
//
//   step      3   4   5   6          3   4   5   6
//   raising   c  [g1  g2  g3]   ->  [g1  g2  g3]  c
//   sinking  [g1  g2  g3]  c    ->   c  [g1  g2  g3]
//
// Memory outside those steps stays as it was. Inside them, a buffer that both sides use may get a new last user.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/graph.h"
#include "src/suites/schedule/graph/schedule.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::schedule {

enum class Direction : std::uint8_t { kRaise, kSink };

struct Move {
  Window window;  // The group and the candidate together: two steps or more.
  Direction direction = Direction::kRaise;

  std::size_t candidate_step() const { return direction == Direction::kRaise ? window.first : window.last; }
};

// What a move would do.
struct Preview {
  struct Handover {
    BufferId buffer;
    NodeId last_user;
  };

  Move move;
  Order order;  // Of the window, as are the next two.
  Timeline steps;
  Bytes peak = 0;
  std::vector<Handover> handovers;
};

// A timeline that can only change through write(), so that whoever watches it need not search it for changes.
class TrackedTimeline {
 public:
  void reset(const Timeline& start) {
    steps_ = start;
    written_.reset();
  }
  void write(std::size_t first, std::span<const Step> steps);

  const Timeline& steps() const { return steps_; }
  // From the first to the last step that was written since the call before. None if none was.
  std::optional<Window> take_written() const { return std::exchange(written_, std::nullopt); }

 private:
  Timeline steps_;
  mutable std::optional<Window> written_;  // A watcher may take it, but not write.
};

// An interface, so that a recorder or a planted fault can stand between a pass and the bookkeeping.
class Tracker {
 public:
  virtual ~Tracker() = default;

  // Starts over, from the graph's own order. The plan must outlive the tracking.
  virtual void start(const Plan& plan) = 0;
  // The move must not break a read. The result holds until the next call. Throws Interrupted.
  virtual const Preview& preview(Move move) = 0;
  virtual void commit(const Preview& preview) = 0;

  // Both references stay valid, and current, across moves.
  virtual const Order& order() const = 0;
  const Timeline& timeline() const { return tracked().steps(); }
  virtual const TrackedTimeline& tracked() const = 0;
};

// A move costs time in proportion to the edges of its window.
class IncrementalTracker final : public Tracker {
 public:
  void start(const Plan& plan) override;
  const Preview& preview(Move move) override;
  void commit(const Preview& preview) override;
  const Order& order() const override { return order_; }
  const TrackedTimeline& tracked() const override { return timeline_; }

 private:
  const Plan* plan_ = nullptr;
  Order order_;
  TrackedTimeline timeline_;
  IdVector<BufferId, NodeId> last_user_;       // None for a buffer that no user frees.
  IdVector<NodeId, std::uint64_t> in_window_;  // Stamped with the number of a preview, as is the next.
  IdVector<BufferId, std::uint64_t> freed_;
  std::uint64_t previews_ = 0;
  Preview preview_;
};

// Passes every call on. Derive from it to watch or to change some.
class ForwardingTracker : public Tracker {
 public:
  explicit ForwardingTracker(Tracker& inner) : inner_(inner) {}

  void start(const Plan& plan) override { inner_.start(plan); }
  const Preview& preview(Move move) override { return inner_.preview(move); }
  void commit(const Preview& preview) override { inner_.commit(preview); }
  const Order& order() const override { return inner_.order(); }
  const TrackedTimeline& tracked() const override { return inner_.tracked(); }

 private:
  Tracker& inner_;
};

// Whether `peak` is more than `share` above `base`. Rounds as PyTorch does.
bool exceeds_budget(Bytes peak, Bytes base, double share);

}  // namespace peakfuzz::schedule
