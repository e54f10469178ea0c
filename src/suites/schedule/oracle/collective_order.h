// Whether ranks that issue and await their collectives in the given orders can all finish. It knows nothing of graphs.
//
// A group's members are the ranks that issue anything on it. A collective completes once every member has issued it.
// Issuing never blocks, and awaiting blocks until the collective completes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace peakfuzz::schedule::oracle {

// A synchronous collective is two events: it is issued, and awaited at once.
struct CollectiveEvent {
  std::string group;
  std::string collective;  // Equal on two ranks when it is the same collective. It may repeat.
  bool awaits = false;     // The earliest one of this name that is not awaited yet. Without one, it does nothing.
};
using RankEvents = std::vector<CollectiveEvent>;

struct Divergence {
  // From the worst.
  enum class Type : std::uint8_t {
    kOrder,     // A group's members issue different collectives at one position, or one issues no more.
    kDeadlock,  // Each group agrees, but ranks wait for each other in a cycle.
    kCrossed,   // All finish, but two groups' collectives interleave differently: safe only if both can run at once.
  };
  struct Place {
    std::size_t rank = 0;
    std::size_t event = 0;  // The rank's number of events, if it issues no more.
  };

  Type type;
  // kOrder and kCrossed: what two ranks issue where they first differ. kDeadlock: where each rank of the cycle is
  // stuck, waiting for the next one.
  std::vector<Place> places;
};

std::optional<Divergence> find_divergence(std::span<const RankEvents> ranks);

}  // namespace peakfuzz::schedule::oracle
