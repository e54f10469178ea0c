// Planted faults in the incremental memory recompute.
#include <algorithm>
#include <array>
#include <cstdint>

#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/reorder/methods.h"
#include "src/suites/schedule/targets/faults.h"

namespace peakfuzz::schedule {
namespace {

// Hands the pass a copy of each preview that spoil() has changed.
class FaultyTracker : public ForwardingTracker {
 public:
  using ForwardingTracker::ForwardingTracker;

  void start(const Plan& started) final {
    plan_ = &started;
    ForwardingTracker::start(started);
  }
  const Preview& preview(Move move) final {
    copy_ = ForwardingTracker::preview(move);
    spoil(copy_);
    return copy_;
  }

 protected:
  const Plan& plan() const { return *plan_; }
  NodeId candidate(const Preview& preview) const { return order()[preview.move.candidate_step()]; }
  static Step& candidate_step(Preview& preview) {
    return preview.move.direction == Direction::kRaise ? preview.steps.back() : preview.steps.front();
  }

 private:
  virtual void spoil(Preview& preview) = 0;

  const Plan* plan_ = nullptr;
  Preview copy_;
};

class InputsMoveWithFirstNode final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (order()[preview.move.window.first] != NodeId{0} || preview.move.direction != Direction::kRaise) return;
    for (std::size_t i = 0; i + 1 < preview.steps.size(); ++i) {
      preview.steps[i].after_alloc -= plan().input_bytes;
      preview.steps[i].after_free -= plan().input_bytes;
    }
    preview.peak = peak_of(preview.steps);
  }
};

class LastUserNeverUpdated final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override { preview.handovers.clear(); }
};

class OneHandoverOnly final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    preview.handovers.resize(std::min<std::size_t>(preview.handovers.size(), 1));
  }
};

class GemmNeverFrees final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (plan().kind(candidate(preview)) != Kind::kGemm) return;
    candidate_step(preview).after_free = candidate_step(preview).after_alloc;
  }
};

class TupleNeverFrees final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    const auto outputs = plan().graph.outputs(candidate(preview));
    if (outputs.empty() || !plan().graph[outputs[0]].tuple) return;
    candidate_step(preview).after_free = candidate_step(preview).after_alloc;
  }
};

class WritesPastWindow final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (preview.move.window.last + 1 < order().size()) preview.steps.push_back(preview.steps.back());
  }
};

class ThirtyTwoBitFigures final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    for (Step& step : preview.steps) step.after_alloc = static_cast<std::uint32_t>(step.after_alloc);
  }
};

class StaleGroupPeak final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    const Window window = preview.move.window;
    const Bytes current = window_peak(timeline(), {window.first + 1, window.last});
    if (order()[window.last] != collective_) {
      collective_ = order()[window.last];
      first_peak_ = current;
    }
    const Bytes group_peak = peak_of(std::span(preview.steps).first(window.size() - 1));
    preview.peak = std::max(group_peak + first_peak_ - current, preview.steps.back().after_alloc);
  }

  NodeId collective_ = kNoNode;
  Bytes first_peak_ = 0;
};

class PredictionOmitsCandidate final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override { preview.peak = peak_of(std::span(preview.steps).subspan(1)); }
};

class PredictionAfterFreeing final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    preview.peak = std::ranges::max(preview.steps, {}, &Step::after_free).after_free;
  }
};

// The rest need a rare move. They measure how much guidance helps a search.

class ShortGroupArray final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (preview.order.size() > 4 && preview.handovers.size() > 1)
      preview.steps[3].after_free = preview.steps[2].after_free;
  }
};

class ShortHandoverArray final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (preview.handovers.size() > 2)
      candidate_step(preview).after_alloc -= plan().releases[preview.handovers[2].buffer];
  }
};

class HandoverCounterWraps final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    counts_.resize(plan().graph.buffer_count());
    for (const Preview::Handover& handover : preview.handovers) {
      if (++counts_[handover.buffer] == 5) candidate_step(preview).after_free += plan().releases[handover.buffer];
    }
  }

  IdVector<BufferId, unsigned> counts_;
};

class SyncCollectiveNeverFrees final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (plan().kind(candidate(preview)) != Kind::kSyncCollective || preview.handovers.size() < 2) return;
    candidate_step(preview).after_free = candidate_step(preview).after_alloc;
  }
};

class FrontHandoverCountsTwice final : public FaultyTracker {
  using FaultyTracker::FaultyTracker;
  void spoil(Preview& preview) override {
    if (preview.move.window.first == 0 && preview.handovers.size() > 1)
      preview.peak += plan().releases[preview.handovers[1].buffer];
  }
};

template <class Faulty>
constexpr PlantedFault<Injection> fault(std::string_view name, std::string_view method, std::string_view check,
                                        std::string_view summary) {
  const auto wrap = [](Tracker& inner) -> std::unique_ptr<Tracker> { return std::make_unique<Faulty>(inner); };
  return {name, method, check, summary, {.wrap_tracker = wrap}};
}

constexpr std::array kFaults = {
    fault<InputsMoveWithFirstNode>("inputs-move-with-first-node", kRaiseMethod, "drift",
                                   "charges the inputs to the first node, and moves them with it"),
    fault<LastUserNeverUpdated>("last-user-stale", kSinkMethod, "drift", "never updates a buffer's last user"),
    fault<OneHandoverOnly>("one-handover-only", kRaiseMethod, "drift", "updates one last user for each move"),
    fault<GemmNeverFrees>("passed-gemm-never-frees", kRaiseMethod, "drift", "forgets what a passed gemm frees"),
    fault<TupleNeverFrees>("passed-tuple-never-frees", kRaiseMethod, "drift", "forgets what a passed tuple node frees"),
    fault<WritesPastWindow>("writes-past-window", "simple_overlap", "drift", "updates one step too many"),
    fault<ThirtyTwoBitFigures>("32-bit-figures", kSinkMethod, "drift", "keeps its figures in 32 bits"),
    fault<StaleGroupPeak>("stale-group-peak", kRaiseMethod, "prediction",
                          "keeps a group's peak from before its first move"),
    fault<PredictionOmitsCandidate>("prediction-omits-candidate", kSinkMethod, "prediction",
                                    "leaves the candidate's step out of the predicted peak"),
    fault<PredictionAfterFreeing>("prediction-after-freeing", "simple_overlap", "prediction",
                                  "predicts from the figures after freeing"),
    fault<InputsMoveWithFirstNode>("overlap-hides-inputs", "simple_overlap", "budget",
                                   "misses the inputs above the first node, and so raises the peak"),
    fault<ShortGroupArray>("short-group-array", kSinkMethod, "drift",
                           "has room for three members when several last users change"),
    fault<ShortHandoverArray>("short-handover-array", kSinkMethod, "drift", "has room for two changed last users"),
    fault<HandoverCounterWraps>("handover-counter-wraps", kSinkMethod, "drift",
                                "loses a buffer at its fifth change of last user"),
    fault<SyncCollectiveNeverFrees>(
        "passed-sync-never-frees", kSinkMethod, "drift",
        "forgets what a synchronous collective frees when it hands over two of its buffers"),
    fault<FrontHandoverCountsTwice>("front-handover-counts-twice", kRaiseMethod, "prediction",
                                    "counts a second changed last user twice in a move past the first node"),
};

}  // namespace

std::span<const PlantedFault<Injection>> tracker_faults() { return kFaults; }

}  // namespace peakfuzz::schedule
