#include "src/suites/schedule/generate/emitter.h"

#include <utility>

#include "src/base/json.h"

namespace peakfuzz::schedule {

Value Emitter::new_value(BufferId buffer) { return tensors_.add({buffer, buffer}); }

Value Emitter::input() { return input(random_.percent(mix_.freeable)); }

Value Emitter::input(bool freeable) {
  if (room_ == 0 && !spare_.empty()) return spare_.back();
  spare_.push_back(new_value(draft_.add_input(mix_.sizes.draw(random_), freeable)));
  return spare_.back();
}

void Emitter::add_side_inputs(Values& reads, unsigned chance) {
  for (int added = 0; added < 4 && random_.percent(chance); ++added) {
    const bool fresh = spare_.empty() || random_.percent(mix_.fresh_input);
    reads.push_back(fresh ? input() : spare_[spare_.size() - 1 - random_.skewed(0, spare_.size() - 1)]);
  }
}

Value Emitter::operation(Values reads) {
  add_side_inputs(reads, mix_.side_input);
  if (random_.percent(mix_.collective)) return collective(reads.empty() ? input() : random_.pick(reads));
  if (room_ >= 2 && random_.percent(mix_.tuple)) return tuple(reads);
  if (room_ >= 1 && !reads.empty() && random_.percent(mix_.mutation)) {
    std::swap(reads.front(), random_.pick(reads));
    const Value written = write(Kind::kCompute, reads);
    await_some();
    return written;
  }
  return random_.percent(mix_.gemm) ? gemm(reads) : compute(reads);
}

Value Emitter::compute(const Values& reads) { return kernel(Kind::kCompute, reads); }

Value Emitter::gemm(const Values& reads) { return kernel(mix_.gemm > 0 ? Kind::kGemm : Kind::kCompute, reads); }

Value Emitter::kernel(Kind kind, const Values& reads) {
  if (room_ == 0) return reads.empty() ? input() : reads.front();
  --room_;
  if (random_.percent(mix_.stray_kind))
    kind = random_.one_of({Kind::kCollective, Kind::kWait, Kind::kWait, Kind::kSyncCollective});
  Draft::Node& node = add_node(kind, reads, new_buffer());
  while (node.outputs.size() < 4 && random_.percent(mix_.extra_output)) node.outputs.push_back(new_buffer());
  const Value result = new_value(random_.pick(node.outputs));
  if (tensors_[result].name != node.outputs.back()) spare_.push_back(new_value(node.outputs.back()));
  await_some();
  return result;
}

Value Emitter::tuple(const Values& reads) {
  BufferId pack = new_buffer();
  draft_.buffers[pack].tuple = true;
  --room_;
  add_node(Kind::kCompute, reads, pack);
  Values members;
  while (room_ > 0 && (members.empty() || random_.percent(50))) {
    const BufferId member = new_buffer();
    draft_.buffers[member].member_of = pack;
    --room_;
    add_node(Kind::kCompute, {}, member).reads = {pack};
    if (room_ > 0 && random_.percent(15)) {
      draft_.buffers[member].tuple = true;
      pack = member;
      members.clear();
    } else {
      members.push_back(new_value(member));
    }
  }
  if (members.size() > 1) spare_.push_back(members.back());
  await_some();
  return members.front();
}

// Overwrites the first of `reads`.
Value Emitter::write(Kind kind, const Values& reads) {
  const Value target = reads.front();
  --room_;
  await(target);
  for (const Value sent : std::exchange(tensors_[target].senders, {})) {
    if (!random_.percent(mix_.missing_edge)) await(sent);
  }
  const BufferId name = draft_.add_buffer(0);
  draft_.buffers[name].mutates = tensors_[target].storage;
  Draft::Node& node = add_node(kind, reads, name);
  for (const BufferId reader : std::exchange(tensors_[target].readers, {})) {
    if (!random_.percent(mix_.missing_edge / 2)) node.after.push_back(reader);
  }
  tensors_[target].name = name;
  return target;
}

Value Emitter::collective(Value source) { return collective(source, random_.percent(mix_.in_place)); }

Value Emitter::collective(Value source, bool in_place) {
  const bool synchronous = random_.percent(mix_.synchronous);
  if (room_ < (synchronous ? 1 : 2)) return compute({source});
  const Kind kind = synchronous ? Kind::kSyncCollective : Kind::kCollective;
  Values sources = {source};
  add_side_inputs(sources, mix_.side_input / 2);
  Value result = source;
  if (in_place) {
    write(kind, sources);
  } else {
    --room_;
    result = new_value(add_node(kind, sources, new_buffer()).outputs.front());
  }
  Draft::Node& node = draft_.nodes.back();
  if (!in_place) {
    const auto size = [&](Value value) { return draft_.buffers[tensors_[value].storage].size; };
    if (size(result) < size(source)) node.collective = CollectiveOp::kReduceScatter;
    if (size(result) == size(source)) node.collective = CollectiveOp::kAllToAll;
  }
  if (random_.percent(mix_.other_group)) node.group = static_cast<std::uint32_t>(random_.between(1, 2));
  if (last_collective_ != kNoBuffer && !random_.percent(mix_.missing_edge)) {
    node.after.push_back(its_wait_ != kNoBuffer && random_.percent(mix_.chained_through_wait) ? its_wait_
                                                                                              : last_collective_);
  }
  last_collective_ = node.outputs.front();
  its_wait_ = kNoBuffer;
  if (!synchronous) {
    --room_;
    tensors_[result].in_flight = true;
    for (const Value sent : sources) {
      if (sent != result) tensors_[sent].senders.push_back(result);
    }
    tensors_[result].sources = std::move(sources);
    in_flight_.push_back(result);
  }
  await_some();
  return result;
}

void Emitter::await(Value value) {
  if (!std::exchange(tensors_[value].in_flight, false)) return;
  const BufferId name = draft_.add_buffer(0);
  draft_.buffers[name].mutates = tensors_[value].storage;
  if (tensors_[value].name == last_collective_) its_wait_ = name;
  Values reads = random_.percent(mix_.bare_wait) ? Values() : tensors_[value].sources;
  reads.insert(reads.begin(), value);
  Draft::Node& node = add_node(Kind::kWait, reads, name);
  if (mix_.extra_output > 0) node.outputs.insert(node.outputs.begin(), draft_.add_buffer(0));
  tensors_[value].name = name;
  tensors_[value].readers.clear();
}

void Emitter::await_some() {
  while (!in_flight_.empty() && random_.percent(mix_.prompt_wait)) {
    std::swap(random_.pick(in_flight_), in_flight_.back());
    const Value value = in_flight_.back();
    in_flight_.pop_back();
    await(value);
  }
}

Draft::Node& Emitter::add_node(Kind kind, const Values& reads, BufferId output) {
  for (const Value read : reads) await(read);
  Draft::Node& node = draft_.nodes.emplace_back(Draft::Node{{.kind = kind}, {}, {}, {output}});
  node.reads.reserve(reads.size());
  for (const Value read : reads) {
    node.reads.push_back(tensors_[read].name);
    tensors_[read].readers.push_back(output);
  }
  if (random_.percent(mix_.timed)) node.runtime_ns = random_runtime(random_);
  if (mix_.origins) node.origin = Json::object({{"module", "layers." + std::to_string(draft_.nodes.size() / 4)}});
  return node;
}

void Emitter::keep(Value value) {
  if (mix_.returned > 0) draft_.buffers[tensors_[value].storage].returned = true;
}

Draft Emitter::finish() && {
  for (const Value value : in_flight_) await(value);
  for (const Tensor& tensor : tensors_) {
    if (random_.percent(mix_.returned)) {
      draft_.buffers[random_.percent(80) ? tensor.storage : tensor.name].returned = true;
    }
  }
  return std::move(draft_);
}

}  // namespace peakfuzz::schedule
