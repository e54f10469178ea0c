#pragma once

#include <cstddef>
#include <vector>

#include "src/base/random.h"
#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::schedule {

// Random choices in a draft that has nodes.
struct Editor {
  Draft& draft;
  Random& random;

  std::size_t any_step() { return random.below(draft.nodes.size()); }
  Draft::Node& any_node() { return draft.nodes[any_step()]; }

  // A buffer that exists before `step`, more likely a recent one. It may add an input.
  BufferId buffer_before(std::size_t step) {
    if (step > 0 && random.percent(75)) {
      const Draft::Node& node = draft.nodes[step - 1 - random.skewed(0, step - 1)];
      // Sharing a read makes two nodes compete for being its last user.
      const std::vector<BufferId>& choices = random.percent(30) ? node.reads : node.outputs;
      if (!choices.empty()) return random.pick(choices);
    }
    if (!draft.inputs.empty() && random.percent(70)) return random.pick(draft.inputs);
    const Bytes bytes = size();
    return draft.add_input(bytes, random.percent(60));
  }

  Draft::Buffer& any_buffer() { return draft.buffers[buffer_before(draft.nodes.size())]; }

  // A new size, or one near a size that the draft has.
  Bytes size() {
    if (draft.buffers.empty() || random.percent(40))
      return static_cast<Bytes>(random.between(1, std::uint64_t{1} << random.between(1, 12)));
    const Bytes other = draft.buffers[static_cast<BufferId>(random.below(draft.buffers.size()))].size / 2 * 2;
    return other > kMaxTotalBytes / 4 ? other / 2 : random.one_of<Bytes>({other, other + 1, other / 2, other * 2, 0});
  }
};

inline void change_size(Editor& editor) {
  const Bytes size = editor.size();
  editor.any_buffer().size = size;
}

}  // namespace peakfuzz::schedule
