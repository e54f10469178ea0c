// A target that lives in a worker process, for any suite. The suite supplies a `Protocol` with these members:
//
//   Target, Request, Answer    its types
//   kSuite                     its name, which the PyTorch worker is started with
//   kHangSeconds               how long to wait for a request that is expected to hang, at the default --timeout
//   read_hello(worker, hello)  the capabilities that the worker declares
//   slowdown(request)          how many times --timeout a case of that size may take
//   write(request, previous, worker, capabilities)
//                              the request's JSON members; `previous` is the last one sent to this process, or null
//   read(reply, request)       the answer
//
// Both readers throw InputError for a message that breaks the protocol.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/engine/target_spec.h"
#include "src/worker/worker.h"

namespace peakfuzz {

template <class Protocol>
class WorkerTarget final : public Protocol::Target {
 public:
  using Request = Protocol::Request;
  using Answer = Protocol::Answer;

  // Throws HarnessError if the worker can't start.
  explicit WorkerTarget(const TargetSpec& spec) : worker_(spec, Protocol::kSuite), timeout_(spec.timeout_seconds) {
    this->name_ = worker_.name();
    try {
      const Field hello(worker_.hello(), "the worker's first message");
      this->digest_ = hello.string("digest", "");
      this->capabilities_ = Protocol::read_hello(worker_, hello);
    } catch (const InputError& error) {
      throw HarnessError(error.what());
    }
  }

  void run(std::span<const Request> requests, std::span<Answer> answers, bool impatient) override {
    if (requests.empty()) return;
    const auto request_text = [&](std::size_t i, bool continues) {
      const Request* previous = continues && i > 0 ? &requests[i - 1] : nullptr;
      const bool cover = requests[i].cover && worker_.has("coverage");
      return Protocol::write(requests[i], previous, worker_, this->capabilities_) + (cover ? R"(, "cover": true)" : "");
    };
    const double for_a_hang = std::min(timeout_, Protocol::kHangSeconds * std::max(1.0, timeout_ / 10));
    const double seconds = (impatient ? for_a_hang : timeout_) * Protocol::slowdown(requests.front());
    const std::vector<Reply> replies = worker_.ask(requests.size(), request_text, seconds);
    for (std::size_t i = 0; i < requests.size(); ++i) answers[i] = answer_of(replies[i], requests[i]);
  }

  std::string repro(const Request& request, std::string_view check, const Json& evidence) override {
    return worker_.repro(check, evidence, Protocol::write(request, nullptr, worker_, this->capabilities_));
  }

  Tally tally(bool with_coverage) override { return worker_.tally(with_coverage); }
  Fixes* fixes() override { return worker_.has("fixes") ? &worker_ : nullptr; }

 private:
  static Answer answer_of(const Reply& reply, const Request& request) {
    if (reply.error) return {.error = reply.error};
    try {
      return Protocol::read(Field(reply.body, "The reply"), request);
    } catch (const InputError& error) {
      return {.error = TargetError{TargetError::Type::kCrash, "the reply breaks the protocol", error.what()}};
    }
  }

  Worker worker_;
  double timeout_;
};

}  // namespace peakfuzz
