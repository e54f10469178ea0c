#include "src/workflows/step_peaks.h"

#include <gtest/gtest.h>

#include <vector>

namespace peakfuzz {
namespace {

TEST(StepPeak, ABackwardRunsOnEarlierActivationsAndLaterGradients) {
  const StepPart first = {{.forward = 12, .kept = 10, .backward = 30}, true, 1};
  const StepPart second = {{.forward = 6, .kept = 5, .backward = 9}, true, 4};
  EXPECT_EQ(step_peak(std::vector{first, second}), 30 + 4);
  EXPECT_EQ(step_peak(std::vector{second, first}), 5 + 30);
}

TEST(StepPeak, AGraphThatDoesNotTrainKeepsNothing) {
  const StepPart part = {{.forward = 7, .kept = 5, .backward = 5}};
  EXPECT_EQ(step_peak(std::vector{part, part}), 7);
}

}  // namespace
}  // namespace peakfuzz
