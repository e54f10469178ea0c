#include "src/suites/schedule/oracle/closure.h"

#include <algorithm>
#include <limits>

namespace peakfuzz::schedule::oracle {

void Closure::clear() {
  items_.clear();
  arcs_.clear();
}

Closure::Item Closure::add(Bytes weight) {
  items_.push_back({weight});
  return items_.size() - 1;
}

void Closure::require(Item item, Item required) {
  arcs_.push_back({required, items_[item].first_arc, std::numeric_limits<Bytes>::max()});
  items_[item].first_arc = arcs_.size() - 1;
  arcs_.push_back({item, items_[required].first_arc, 0});
  items_[required].first_arc = arcs_.size() - 1;
}

// Dinic's algorithm, except that one phase serves takers at every distance.
bool Closure::solve(Effort& effort) {
  while (effort.spend(items_.size() + arcs_.size())) {
    if (!find_levels()) return true;
    for (Item item = 0; item < items_.size(); ++item) {
      if (!drain(item, effort)) return false;
    }
  }
  return false;
}

bool Closure::find_levels() {
  queue_.clear();
  for (Item item = 0; item < items_.size(); ++item) {
    Vertex& vertex = items_[item];
    vertex.current_arc = vertex.first_arc;
    vertex.level = vertex.weight < 0 ? 0 : kNone;
    if (vertex.weight < 0) queue_.push_back(item);
  }
  bool reaches_taker = false;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Vertex& from = items_[queue_[next]];
    reaches_taker = reaches_taker || from.weight > 0;
    for (std::uint32_t arc = from.first_arc; arc != kNone; arc = arcs_[arc].next) {
      Vertex& to = items_[arcs_[arc].to];
      if (arcs_[arc].room == 0 || to.level != kNone) continue;
      to.level = from.level + 1;
      queue_.push_back(arcs_[arc].to);
    }
  }
  return reaches_taker;
}

bool Closure::drain(Item source, Effort& effort) {
  path_.clear();
  Bytes& supply = items_[source].weight;
  while (supply < 0) {
    Vertex& at = items_[path_.empty() ? source : arcs_[path_.back()].to];
    if (at.weight > 0) {
      if (!effort.spend(2 * path_.size())) return false;
      Bytes flow = std::min(-supply, at.weight);
      for (const std::uint32_t arc : path_) flow = std::min(flow, arcs_[arc].room);
      for (const std::uint32_t arc : path_) {
        arcs_[arc].room -= flow;
        arcs_[arc ^ 1].room += flow;
      }
      supply += flow;
      at.weight -= flow;
      path_.erase(std::ranges::find_if(path_, [&](std::uint32_t arc) { return arcs_[arc].room == 0; }), path_.end());
    } else if (at.current_arc == kNone) {
      if (path_.empty()) break;
      path_.pop_back();
    } else {
      const Arc& arc = arcs_[at.current_arc];
      const Vertex& to = items_[arc.to];
      if (arc.room > 0 && to.level == at.level + 1 && (to.weight > 0 || to.current_arc != kNone)) {
        path_.push_back(at.current_arc);
      } else {
        at.current_arc = arc.next;
      }
    }
  }
  return true;
}

}  // namespace peakfuzz::schedule::oracle
