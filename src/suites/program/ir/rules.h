// What makes a program valid. The rules are those that hold once PyTorch has functionalized a program and put its
// writes back in place, so that a fault on a valid program is one that a model can meet.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "src/base/ids.h"
#include "src/suites/program/ir/program.h"

namespace peakfuzz::program {

// What may be done to each tensor at one point of a program. Each reason is null if nothing is against it.
class Permissions {
 public:
  void add_input(TensorId tensor, bool constant);
  void add(const Operation& operation);

  const char* why_unreadable(TensorId tensor) const;
  const char* why_unwritable(TensorId tensor) const;
  TensorId base(TensorId tensor) const { return states_[tensor].base; }
  // The tensors whose collective has had no wait.
  const std::vector<TensorId>& in_flight() const { return in_flight_; }

 private:
  struct State {
    TensorId base = kNoTensor;
    TensorId source = kNoTensor;  // The base that its all-gather reads until the wait.
    std::uint32_t version = 0;    // Of a view: its base's when it was taken.
    std::uint32_t gatherers = 0;
    bool constant = false;
  };
  State& define(TensorId tensor, TensorId base);

  IdVector<TensorId, State> states_;
  std::vector<TensorId> in_flight_;
};

// Mends whatever an edit broke, by dropping or simplifying it, adds missing waits, and numbers the tensors afresh.
// Generators, mutators and reduction passes rely on that for their validity.
Program mended(Program edited);

// Throws an InputError that starts with `source` for the first thing that mended() would have to change.
void validate(const Program& program, std::string_view source);

}  // namespace peakfuzz::program
