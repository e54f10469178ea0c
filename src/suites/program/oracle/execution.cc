#include "src/suites/program/oracle/execution.h"

#include <algorithm>
#include <utility>

namespace peakfuzz::program {
namespace {

using enum Line::Action;

struct Storage {
  TensorId owner;
  Bytes bytes;
  std::vector<OpId> writers;
  OpId last_toucher = kNoOp;
  int references = 0;
};

using Value = std::vector<std::size_t>;  // Storages: one for a tensor, and none for a size.
using Scope = IdVector<Name, std::optional<Value>>;

class Interpreter {
 public:
  Interpreter(const Program& program, const Meaning& meaning, const Compiled& compiled, bool with_reuse)
      : program_(program),
        meaning_(meaning),
        compiled_(compiled),
        with_reuse_(with_reuse),
        globals_(compiled.names.size()),
        last_event_(compiled.names.size()),
        gathered_(program.tensors.size()) {}

  Execution run() && {
    try {
      Scope scope(compiled_.names.size());
      for (const Name parameter : compiled_.functions.front().parameters) bind(scope, parameter, {});
      for (const auto& [name, tensor] : compiled_.tensors) {
        if (!program_.is_input(tensor)) continue;
        const bool counts = program_.tensors[tensor].freeable && is_read(name);
        const Value value = {allocate(tensor, counts ? program_.tensors[tensor].bytes() : 0)};
        if (program_.tensors[tensor].constant || scope[name]) bind(scope[name] ? scope : globals_, name, value);
      }
      finish(run_function(0, scope));
    } catch (Fault& fault) {
      fault.function = function_;
      fault.line = line_;
      result_.fault = fault;
    }
    return std::move(result_);
  }

 private:
  enum class Event : std::uint8_t { kNone, kBound, kFreed };

  bool is_read(Name name) const {
    return std::ranges::any_of(compiled_.functions, [&](const Function& function) {
      return std::ranges::any_of(function.lines, [&](const Line& line) {
        return line.action == kRun && std::ranges::contains(line.in, name);
      });
    });
  }

  std::size_t allocate(TensorId tensor, Bytes bytes) {
    storages_.push_back({tensor, bytes});
    return storages_.size() - 1;
  }

  void count(const Value& value, int change) {
    for (const std::size_t id : value) {
      Storage& storage = storages_[id];
      if (storage.references == 0) held_ += storage.bytes;
      storage.references += change;
      if (storage.references == 0) held_ -= storage.bytes;
    }
  }

  void bind(Scope& scope, Name name, const Value& value) {
    count(value, 1);
    if (scope[name]) count(*scope[name], -1);
    scope[name] = value;
    last_event_[name] = Event::kBound;
  }

  Value load(const Scope& scope, Name name) const {
    if (scope[name] || globals_[name]) return scope[name] ? *scope[name] : *globals_[name];
    throw Fault{.type = Fault::Type::kUnbound,
                .name = name,
                .was_freed = last_event_[name] == Event::kFreed,
                .was_elsewhere = last_event_[name] == Event::kBound};
  }

  void unbind(Scope& scope, Name name, Event event) {
    count(load(scope, name), -1);
    scope[name].reset();
    last_event_[name] = event;
  }

  void note_peak() {
    if (held_ <= result_.peak) return;
    result_.peak = held_;
    result_.held_at_peak.clear();
    for (const Storage& storage : storages_) {
      if (storage.references > 0 && storage.bytes > 0) result_.held_at_peak.push_back(storage.owner);
    }
  }

  void see(Name name, const Value& value, ExpectedRead read, OpId reader, bool looks_at_value) const {
    const TensorId base = meaning_.base[read.tensor];
    Fault fault = {.type = Fault::Type::kOtherTensor, .name = name, .tensor = read.tensor, .operation = reader};
    if (value.size() != 1) throw fault;
    const Storage& storage = storages_[value.front()];
    fault.found = storage.owner;
    if (storage.owner != base) throw fault;
    const std::vector<OpId>& expected = meaning_.writers[base];
    for (std::size_t i = 0; looks_at_value && i < std::max(read.writes, storage.writers.size()); ++i) {
      if (i < read.writes && i < storage.writers.size() && storage.writers[i] == expected[i]) continue;
      fault.type = i < storage.writers.size() ? Fault::Type::kEarlyWrite : Fault::Type::kMissedWrite;
      fault.writer = i < storage.writers.size() ? storage.writers[i] : expected[i];
      throw fault;
    }
  }

  void run_kernel(const Line& line, Scope& scope) {
    const OpId id = line.operation;
    const Operation& operation = program_.operations[id];
    if (std::ranges::contains(result_.ran, id)) throw Fault{.type = Fault::Type::kRunsTwice, .operation = id};
    std::vector<ExpectedRead> expected_reads = meaning_.expected_reads[id];
    if (is_allocated(operation.kind)) expected_reads.push_back({operation.results.front(), 0});
    std::vector<Value> values;
    values.reserve(expected_reads.size());
    for (const Name name : line.in) values.push_back(load(scope, name));
    // The collective holds on to the storage, whatever has become of its name.
    if (values.size() < expected_reads.size()) values.push_back(gathered_[operation.writes.front()]);
    for (std::size_t i = 0; i < expected_reads.size(); ++i) {
      const Name name = line.in[std::min(i, line.in.size() - 1)];
      if (meaning_.matters[id] != 0) see(name, values[i], expected_reads[i], id, operation.kind != OpKind::kView);
      for (const std::size_t storage : values[i]) {
        storages_[storage].last_toucher = id;
        if (i < operation.writes.size()) storages_[storage].writers.push_back(id);
      }
    }
    result_.ran.push_back(id);
    if (operation.kind == OpKind::kAllGather) gathered_[operation.results.front()] = values.front();

    Value made;
    for (const TensorId result : is_allocated(operation.kind) ? std::vector<TensorId>() : operation.results) {
      const bool is_view = operation.kind == OpKind::kView;
      made.append_range(is_view ? values.front() : Value{allocate(result, program_.tensors[result].bytes())});
      if (!is_view) storages_.back().last_toucher = id;
    }
    // One name takes the whole tuple.
    for (std::size_t i = 0; i < line.out.size(); ++i)
      bind(scope, line.out[i], line.out.size() == made.size() ? Value{made[i]} : made);
  }

  Value reused(const Line& line, const Scope& scope) {
    Value value = load(scope, line.in.front());
    if (!with_reuse_) return {allocate(line.tensor, program_.tensors[line.tensor].bytes())};
    const TensorId dead = value.size() == 1 ? storages_[value.front()].owner : kNoTensor;
    if (dead == kNoTensor || program_.tensors[dead] != static_cast<const Type&>(program_.tensors[line.tensor]))
      throw Fault{.type = Fault::Type::kMisfit, .name = line.in.front(), .tensor = line.tensor, .found = dead};
    Storage& storage = storages_[value.front()];
    storage = {line.tensor, storage.bytes, {}, kNoOp, storage.references};
    return value;
  }

  void call(const Line& line, Scope& scope) {
    const Function& function = compiled_.functions[line.index];
    const std::size_t caller_line = line_;
    Scope inner(scope.size());
    for (std::size_t i = 0; i < line.in.size(); ++i) bind(inner, function.parameters[i], load(scope, line.in[i]));
    for (const Name name : line.handed_over) {
      if (!scope[name]) last_event_[name] = Event::kFreed;  // It is handed over twice.
      unbind(scope, name, Event::kBound);
    }
    const std::vector<Value> returned = run_function(line.index, inner);
    function_ = 0;
    line_ = caller_line;
    for (std::size_t i = 0; i < line.out.size(); ++i) bind(scope, line.out[i], returned[i]);
    for (const Name name : inner.ids()) {
      if (inner[name]) unbind(inner, name, Event::kBound);
    }
  }

  void run_line(const Line& line, Scope& scope) {
    switch (line.action) {
      case kAllocate:
        return bind(scope, line.out.front(), {allocate(line.tensor, program_.tensors[line.tensor].bytes())});
      case kReuse:
        return bind(scope, line.out.front(), reused(line, scope));
      case kPool:
        if (!with_reuse_) bind(scope, line.in.front(), {});
        return;
      case kFree:
        for (const Name name : line.in) unbind(scope, name, Event::kFreed);
        return;
      case kRun:
        return run_kernel(line, scope);
      case kTake: {
        const Value tuple = load(scope, line.in.front());
        for (const std::size_t member : tuple)
          storages_[member].last_toucher = result_.ran.empty() ? kNoOp : result_.ran.back();
        return bind(scope, line.out.front(), line.index < tuple.size() ? Value{tuple[line.index]} : Value());
      }
      case kAlias:
        return bind(scope, line.out.front(), load(scope, line.in.front()));
      case kUse:
        for (const Name name : line.in) load(scope, name);
        for (const Name name : line.out) bind(scope, name, {});
        return;
      case kCall:
        return call(line, scope);
    }
  }

  std::vector<Value> run_function(std::size_t index, Scope& scope) {
    const Function& function = compiled_.functions[index];
    function_ = index;
    for (line_ = 0; line_ < function.lines.size(); ++line_) {
      run_line(function.lines[line_], scope);
      if (function.lines[line_].action != kFree) note_peak();
    }
    std::vector<Value> returned;
    returned.reserve(function.returns.size());
    for (const Name name : function.returns) returned.push_back(load(scope, name));
    return returned;
  }

  // The caller looks at the outputs, and at the inputs that it still has. Those own the first storages.
  void finish(const std::vector<Value>& returned) {
    const auto look = [&](Name name, const Value& value, TensorId tensor) {
      see(name, value, {tensor, meaning_.writers[meaning_.base[tensor]].size()}, kNoOp, true);
      storages_[value.front()].bytes = 0;
    };
    for (std::size_t i = 0; i < returned.size(); ++i)
      look(compiled_.functions.front().returns[i], returned[i], program_.outputs[i]);
    std::size_t next_input = 0;
    for (const auto& [name, tensor] : compiled_.tensors) {
      if (!program_.is_input(tensor)) continue;
      if (!program_.tensors[tensor].freeable) look(name, {next_input}, tensor);
      ++next_input;
    }
    for (const Storage& storage : storages_) {
      if (storage.references > 0 && storage.bytes > 0)
        result_.left_over.emplace_back(storage.owner, storage.last_toucher);
    }
  }

  const Program& program_;
  const Meaning& meaning_;
  const Compiled& compiled_;
  bool with_reuse_;
  std::vector<Storage> storages_;
  Scope globals_;
  IdVector<Name, Event> last_event_;
  IdVector<TensorId, Value> gathered_;  // What the all-gather that makes each tensor reads.
  Bytes held_ = 0;
  std::size_t function_ = 0;
  std::size_t line_ = 0;
  Execution result_;
};

}  // namespace

Execution execute(const Program& program, const Meaning& meaning, const Compiled& compiled, bool with_reuse) {
  return Interpreter(program, meaning, compiled, with_reuse).run();
}

}  // namespace peakfuzz::program
