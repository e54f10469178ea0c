#include <gtest/gtest.h>

#include <cstdlib>

#include "fuzz/target.h"
#include "src/base/files.h"

namespace peakfuzz {
namespace {

TEST(FuzzTarget, TakesEachSeed) {
  const Harness harness;
  const std::vector<std::string> seeds = files_under(std::getenv("SEEDS"));
  ASSERT_FALSE(seeds.empty());
  for (const std::string& path : seeds) EXPECT_TRUE(harness.run(read_text(path))) << path;
}

TEST(FuzzTarget, TurnsDownACutSeed) {
  const std::string seed = read_text(files_under(std::getenv("SEEDS")).front());
  EXPECT_FALSE(Harness().run(seed.substr(0, seed.size() / 2)));
}

}  // namespace
}  // namespace peakfuzz
