// Stands for your scheduler: a greedy list scheduler that knows nothing of peakfuzz.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

struct Task {
  std::vector<std::size_t> needs;  // Earlier tasks.
  std::int64_t bytes = 0;
};

// Of the tasks that are ready, runs the one that allocates least.
inline std::vector<std::size_t> cheapest_first(const std::vector<Task>& tasks) {
  std::vector<std::size_t> order;
  std::vector<bool> done(tasks.size());
  while (order.size() < tasks.size()) {
    std::size_t best = tasks.size();
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      bool ready = !done[task];
      for (const std::size_t need : tasks[task].needs) ready = ready && done[need];
      if (ready && (best == tasks.size() || tasks[task].bytes < tasks[best].bytes)) best = task;
    }
    done[best] = true;
    order.push_back(best);
  }
  return order;
}
