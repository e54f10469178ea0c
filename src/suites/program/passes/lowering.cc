#include "src/suites/program/passes/lowering.h"

#include <algorithm>

#include "src/base/ids.h"
#include "src/suites/schedule/graph/draft.h"

namespace peakfuzz::program {
namespace {

class Lowering {
 public:
  Lowering(const Program& program, const Dependencies& dependencies)
      : program_(program),
        dependencies_(dependencies),
        buffer_of_(program.tensors.size(), schedule::kNoBuffer),
        outputs_of_(program.operations.size()) {
    for (const TensorId input : program.inputs)
      buffer_of_[input] = draft_.add_input(program.tensors[input].bytes(), program.tensors[input].freeable);
  }

  void add(OpId id) {
    const Operation& operation = program_.operations[id];
    const Needs& needs = dependencies_.needs[id];
    schedule::Draft::Node node;
    node.kind = is_collective(operation.kind)     ? schedule::Kind::kCollective
                : operation.kind == OpKind::kWait ? schedule::Kind::kWait
                                                  : schedule::Kind::kCompute;
    for (const Version& read : needs.reads)
      node.reads.insert(node.reads.end(), {buffer_of_[read.tensor], buffer_of_[read.base], renamed(read)});
    std::erase(node.reads, schedule::kNoBuffer);
    std::vector<OpId> earlier = needs.readers;
    earlier.append_range(needs.size_sources);
    if (is_collective(operation.kind)) earlier.push_back(std::exchange(last_collective_, id));
    for (const OpId other : earlier) {
      if (other != kNoOp && !outputs_of_[other].empty()) node.after.push_back(outputs_of_[other].front());
    }
    for (const TensorId written : operation.writes) {
      node.outputs.push_back(draft_.add_buffer(0));
      draft_.buffers.back().mutates = buffer_of_[written];
    }
    for (const TensorId result : operation.results) {
      buffer_of_[result] = draft_.add_buffer(operation.kind == OpKind::kView ? 0 : program_.tensors[result].bytes());
      node.outputs.push_back(buffer_of_[result]);
    }
    for (const TensorId tensor : operation.arguments()) node.runtime_ns += program_.tensors[tensor].elements;
    outputs_of_[id] = node.outputs;
    draft_.nodes.push_back(std::move(node));
  }

  schedule::Graph finish() {
    for (const Version& kept : dependencies_.kept) {
      if (buffer_of_[kept.base] != schedule::kNoBuffer) draft_.buffers[buffer_of_[kept.base]].returned = true;
    }
    return draft_.build();
  }

 private:
  // The name that its last write gave the storage.
  schedule::BufferId renamed(const Version& read) const {
    if (read.writer == kNoOp || outputs_of_[read.writer].empty()) return schedule::kNoBuffer;
    const std::vector<TensorId>& writes = program_.operations[read.writer].writes;
    return outputs_of_[read.writer][std::ranges::find(writes, read.base) - writes.begin()];
  }

  const Program& program_;
  const Dependencies& dependencies_;
  schedule::Draft draft_;
  IdVector<TensorId, schedule::BufferId> buffer_of_;
  IdVector<OpId, std::vector<schedule::BufferId>> outputs_of_;  // Its writes' new names, then its results.
  OpId last_collective_ = kNoOp;
};

}  // namespace

schedule::Graph lower(const Program& program, const Dependencies& dependencies, const std::vector<OpId>& live) {
  Lowering lowering(program, dependencies);
  for (const OpId operation : live) lowering.add(operation);
  return lowering.finish();
}

std::vector<std::pair<OpId, OpId>> operation_edges(const schedule::Graph& graph, const std::vector<OpId>& live) {
  std::vector<std::pair<OpId, OpId>> edges;
  for (const schedule::NodeId node : graph.nodes()) {
    for (const auto buffers : {graph.reads(node), graph.after(node)}) {
      for (const schedule::BufferId buffer : buffers) {
        if (!graph[buffer].is_input()) edges.emplace_back(live[index_of(graph[buffer].producer)], live[index_of(node)]);
      }
    }
  }
  return edges;
}

}  // namespace peakfuzz::program
