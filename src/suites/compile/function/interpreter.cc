#include "src/suites/compile/function/interpreter.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "src/base/text.h"
#include "src/suites/compile/function/machine.h"

namespace peakfuzz::compile {
namespace {

constexpr std::int64_t kMostTrips = 8;

class Interpreter {
 public:
  // A slip's read sees `misread`. Without that, the run records it.
  Interpreter(const Function& function, const Slip* slip, std::optional<Storage>& misread)
      : function_(function),
        machine_({function.trains(), function.may_round, function.groups() != 0 ? 2UL : 1UL}),
        slip_(slip),
        misread_(misread),
        records_(!misread) {}

  Meaning run() && {
    try {
      for (const Input& input : function_.inputs) {
        at_ = input.id;
        machine_.add_input(input, function_.storage_elements(input));
      }
      meaning_.types = machine_.tensors;
      input_storages_ = machine_.storages.size();
      for (auto next = function_.nodes.begin(); next != function_.nodes.end();) {
        at_ = next->id;
        next = next->is("cond") ? run_cond(next) : next->is("while") ? run_while(next) : run_block(next, next + 1);
      }
      require_waits(0);
      at_.reset();
      observe();
    } catch (const Undefined& error) {
      throw Flaw{at_, error.what()};
    }
    find_slips();
    find_peak();
    return std::move(meaning_);
  }

 private:
  using Place = std::vector<Node>::const_iterator;

  Place run_block(Place first, Place end) {
    for (; first != end; ++first) {
      at_ = first->id;
      require(!first->op->is_marker(), "the marker is out of place");
      step(*first);
      if (machine_.has_type(first->id)) meaning_.types[first->id] = machine_.type(first->id);
    }
    return end;
  }

  void require_waits(Id first) {
    for (const Node& missing : machine_.missing_waits(first)) {
      at_ = missing.reads[0];
      throw Undefined("a part of its result is not waited for in the same block");
    }
  }

  void step(const Node& node) {
    const bool waits = node.op->kind == Kind::kWait;
    require(!waits || node.reads[0] >= block_start_, "it waits for a collective from outside its block");
    for (std::size_t i = 0; i < node.reads.size() && !node.op->is_view() && !waits; ++i)
      (i < node.written() ? writes_ : reads_).emplace(machine_.type(node.reads[i]).storage, node.id);
    using enum Slip::Type;
    // In a loop, the slip may be about the storage of a later trip.
    const bool can_slip = slip_ != nullptr && slip_->storage <= machine_.storages.size();
    const bool is_writer = can_slip && node.id == slip_->writer;
    const auto record = [&](Slip::Type type) {
      if (is_writer && records_ && slip_->type == type) misread_ = machine_.storages.at(slip_->storage - 1);
    };
    record(kEarlyRead);
    // The reader does not write that storage, so it can be swapped out for the step.
    const bool misreads = can_slip && !records_ && slip_->type != kInPlace && node.id == slip_->reader;
    if (misreads) std::swap(machine_.storages.at(slip_->storage - 1), misread_.value());
    machine_.run(node);
    if (misreads) std::swap(machine_.storages.at(slip_->storage - 1), misread_.value());
    record(kLateRead);
    if (is_writer && slip_->type == kInPlace) {
      const Tensor target = machine_.type(node.reads[0]);
      machine_.store(target, machine_.load(node.id));
      machine_.tensors[node.id] = target;
    }
  }

  Place marker_after(Place start, std::string_view name) const {
    const auto found =
        std::find_if(start + 1, function_.nodes.end(), [](const Node& node) { return node.op->is_marker(); });
    require(found != function_.nodes.end() && found->is(name), "the markers of its blocks are missing or out of order");
    return found;
  }

  // Runs the nodes between two markers, and gives what the second reads. Their names end with the block.
  PerRank run_scope(Place opening, Place closing) {
    const std::size_t outer_storages = machine_.storages.size();
    block_start_ = opening->id;
    run_block(opening + 1, closing);
    require_waits(std::exchange(block_start_, 0));
    at_ = closing->id;
    PerRank result;
    if (!closing->reads.empty()) {
      result = machine_.load(closing->reads[0]);
      const Tensor& type = result[0].type;
      require(type.storage > outer_storages && machine_.storage(type).is_layout_known && is_contiguous(type) &&
                  type.offset == 0,
              "a block's result is not a new, contiguous tensor");
    }
    std::erase_if(machine_.tensors, [&](const auto& named) { return named.first > opening->id; });
    machine_.forget_flights(opening->id);
    return result;
  }

  static void require_like(const PerRank& result, const Tensor& like) {
    require(result[0].shape() == like.shape && result[0].type.dtype == like.dtype,
            "the blocks' results differ in type");
  }

  Place finish(Place closing, const PerRank& result, const Tensor& like) {
    require_like(result, like);
    meaning_.types[closing->id] = machine_.tensors[closing->id] = machine_.allocate(result);
    return closing + 1;
  }

  Place run_cond(Place opening) {
    require(!function_.trains(), "the operation has no exact gradient");
    const auto middle = marker_after(opening, "else");
    const auto closing = marker_after(middle, "end_cond");
    const PerRank predicates = machine_.load(opening->reads[0]);
    const Array& predicate = predicates.front();
    require(predicate.type.dtype == Dtype::kBool && predicate.values.size() == 1 && !std::isnan(predicate.values[0]),
            "the predicate is not one known bool");
    require(predicates.back().values == predicate.values, "the predicate differs between the ranks");
    reads_.emplace(predicate.type.storage, opening->id);
    // Both branches must have a meaning, since both are compiled. The one that is not taken is undone.
    const auto branch = [&](bool first) { return run_scope(first ? opening : middle, first ? middle : closing); };
    Machine before = machine_;
    const Tensor other = branch(predicate.values[0] == 0)[0].type;
    before.storages.resize(machine_.storages.size(), Storage(0, 0));
    machine_ = std::move(before);
    return finish(closing, branch(predicate.values[0] != 0), other);
  }

  Place run_while(Place opening) {
    require(!function_.trains(), "the operation has no exact gradient");
    const auto middle = marker_after(opening, "do");
    const auto closing = marker_after(middle, "end_while");
    PerRank carried = machine_.load(opening->reads[0]);
    const Tensor first = carried[0].type;
    require(is_contiguous(first) && machine_.storage(first).is_layout_known, "what a loop carries is not contiguous");
    std::int64_t trips = std::get<std::int64_t>(opening->literals[0]);
    require(trips <= kMostTrips, "the loop is past the limit of 8 trips");
    // On the first trip, the carried tensor is the initial one.
    const bool was_writable = std::exchange(machine_.storage(first).is_writable, false);
    for (;; --trips) {
      const Tensor& copy = meaning_.types[opening->id] = machine_.tensors[opening->id] = machine_.allocate(carried);
      machine_.storage(copy).is_writable = false;
      run_scope(opening, middle);
      if (trips == 0) break;
      carried = run_scope(middle, closing);
      require_like(carried, first);
    }
    machine_.storage(first).is_writable = was_writable;
    machine_.tensors.erase(opening->id);
    return finish(closing, carried, first);
  }

  void observe() {
    std::vector<Observed>& observed = meaning_.observed;
    for (const Id output : function_.outputs) {
      require(output >= function_.inputs.size() && std::ranges::count(function_.outputs, output) == 1,
              "an output is an input, or is there twice");
      observed.push_back({function_.name(output), machine_.load(output)});
    }
    for (const Input& input : function_.inputs) observed.push_back({function_.name(input.id), machine_.load(input.id)});
    for (const Input& input : function_.inputs) {
      if (input.shares || function_.is_plain(input)) continue;
      Tensor whole = fresh({function_.storage_elements(input)}, input.type.dtype);
      whole.storage = machine_.type(input.id).storage;
      observed.push_back({text("base{}", input.id), machine_.load(whole)});
    }
    for (std::size_t a = 0; a < observed.size(); ++a) {
      for (std::size_t b = a + 1; b < observed.size(); ++b) {
        const Tensor& type = observed[a].arrays[0].type;
        if (type.storage == observed[b].arrays[0].type.storage) machine_.charge(machine_.storage(type).size());
        if (overlap(type, observed[b].arrays[0].type)) meaning_.sharing.emplace_back(a, b);
      }
    }
  }

  void find_slips() {
    for (const auto& [storage, writer] : writes_) {
      for (auto read = reads_.lower_bound({storage, 0}); read != reads_.end() && read->first == storage; ++read) {
        const Id reader = read->second;
        if (writes_.contains(*read)) continue;
        meaning_.slips.push_back(
            {reader < writer ? Slip::Type::kLateRead : Slip::Type::kEarlyRead, reader, writer, storage});
      }
    }
    for (const Node& node : function_.nodes) {
      if (node.op->compute == nullptr || node.reads.empty() || node.written() != 0) continue;
      const Tensor& operand = meaning_.types.at(node.reads[0]);
      const Tensor& result = meaning_.types.at(node.id);
      // A compiler puts a result into an input only where that saves a copy.
      const Kind kind = node.op->kind;
      const bool saves_a_copy = kind == Kind::kCopy || kind == Kind::kViewScatter || kind == Kind::kIndexedScatter;
      if (operand.shape == result.shape && operand.dtype == result.dtype &&
          (saves_a_copy || operand.storage > input_storages_))
        meaning_.slips.push_back({Slip::Type::kInPlace, node.id, node.id, operand.storage});
    }
  }

  void find_peak() {
    const Id end = function_.unused_id();
    std::map<std::uint32_t, std::pair<Id, Id>> lives;  // The first and the last node to use each storage.
    const auto use = [&](Id tensor, Id when) {
      lives.try_emplace(meaning_.types.at(tensor).storage, when, when).first->second.second = when;
    };
    for (const Input& input : function_.inputs) use(input.id, 0);
    for (const Node& node : function_.nodes) {
      for (const Id read : node.reads) use(read, node.id);
      if (meaning_.types.contains(node.id)) use(node.id, node.id);
    }
    for (const Input& input : function_.inputs) use(input.id, end);
    for (const Id output : function_.outputs) use(output, end);
    for (Id now = 0; now <= end; ++now) {
      std::int64_t live = 0;
      for (const auto& [storage, life] : lives)
        live += life.first <= now && now <= life.second ? machine_.storages[storage - 1].size() : 0;
      meaning_.peak_bytes = std::max(meaning_.peak_bytes, live);
    }
  }

  const Function& function_;
  Machine machine_;
  const Slip* slip_;
  std::optional<Storage>& misread_;
  bool records_;
  Meaning meaning_;
  std::optional<Id> at_;
  Id block_start_ = 0;
  std::size_t input_storages_ = 0;
  std::set<std::pair<std::uint32_t, Id>> reads_;  // A storage, and a node.
  std::set<std::pair<std::uint32_t, Id>> writes_;
};

}  // namespace

bool Observed::is_known() const { return std::ranges::none_of(arrays, &Array::has_unknowns); }

bool Meaning::looks_like(const Meaning& other) const {
  const auto same = [](const Observed& a, const Observed& b) {
    return !a.is_known() || std::ranges::equal(a.arrays, b.arrays, {}, &Array::values, &Array::values);
  };
  return sharing == other.sharing && std::ranges::equal(observed, other.observed, same);
}

Meaning interpret(const Function& function) {
  std::optional<Storage> none;
  return Interpreter(function, nullptr, none).run();
}

std::optional<Meaning> interpret(const Function& function, const Slip& slip) {
  try {
    std::optional<Storage> misread;
    Meaning first = Interpreter(function, &slip, misread).run();
    return misread ? Interpreter(function, &slip, misread).run() : std::move(first);
  } catch (const Flaw&) {
    return std::nullopt;
  }
}

}  // namespace peakfuzz::compile
