// RapidCheck under GoogleTest. The BUILD file fixes the seed through RC_PARAMS. Run a test's binary directly for a
// fresh seed, and with RC_PARAMS=max_success=10000 for a hundred times the cases.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <sstream>

#include "properties/samples.h"
#include "src/base/random.h"

namespace peakfuzz::schedule {

// A counterexample is printed as its file, which `peakfuzz check` takes.
inline void showValue(const Sample& sample, std::ostream& out) { out << sample.whole->text(); }

// Graphs grow with RapidCheck's size, and shrink by the suite's reductions.
inline rc::Gen<Sample> samples(std::size_t most_nodes) {
  return [most_nodes](rc::Random source, int size) {
    Random random(source.next());
    const std::size_t nodes = 1 + (most_nodes - 1) * std::min(size + 10, rc::kNominalSize) / rc::kNominalSize;
    return rc::shrinkable::shrinkRecur(draw_sample(nodes, random), [](const Sample& sample) {
      return rc::seq::filter(
          rc::seq::map(rc::seq::fromContainer(shrinks_of(*sample.whole)),
                       [sample](const Shrink& shrink) { return Sample{shrink.apply(*sample.whole)}; }),
          [](const Sample& smaller) { return smaller.whole != nullptr; });
    });
  };
}

// A source of choices that stays the same while the graph shrinks.
inline Random any_random() { return Random(*rc::gen::noShrink(rc::gen::arbitrary<std::uint64_t>())); }

struct Budget {
  int hundreds = 10;  // Of cases, at RapidCheck's default max_success.
  std::size_t most_nodes = 30;
};

using Property = std::function<void(const Sample&)>;

// Only the detail namespace lets one property have more cases than another.
rc::detail::TestResult try_property(Budget budget, const Property& property, auto&... listener) {
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  params.maxSuccess *= budget.hundreds;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const rc::detail::TestMetadata metadata = {.id = test.name(), .description = test.name()};
  return rc::detail::checkTestable([&] { property(*samples(budget.most_nodes)); }, metadata, params, listener...);
}

inline testing::AssertionResult holds(Budget budget, const Property& property) {
  const rc::detail::TestResult result = try_property(budget, property);
  if (result.is<rc::detail::SuccessResult>()) return testing::AssertionSuccess();
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  return testing::AssertionFailure() << message.str();
}

// The shrunk sample that falsifies the property, if there is one.
inline std::optional<Sample> counterexample(Budget budget, const Property& property) {
  std::optional<Sample> last;
  const auto recording = [&](const Sample& sample) {
    try {
      property(sample);
    } catch (const rc::detail::CaseResult& result) {
      if (result.type == rc::detail::CaseResult::Type::Failure) last = sample;
      throw;
    }
  };
  // The usual listener would announce this failure, which is the expected result.
  rc::detail::TestListenerAdapter silent;
  return try_property(budget, recording, silent).is<rc::detail::FailureResult>() ? last : std::nullopt;
}

}  // namespace peakfuzz::schedule
