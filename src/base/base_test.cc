#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/random.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

auto refuses(const char* part) { return ThrowsMessage<InputError>(HasSubstr(part)); }

TEST(Random, IsTheSameOnEveryMachine) {
  // The first output of SplitMix64 from state 0, as its authors publish it.
  EXPECT_EQ(scramble(0x9E3779B97F4A7C15), 0xE220A8397B1DCDAF);
  EXPECT_NE(Random(1, 0).next(), Random(0, 1).next());
}

TEST(Random, ReachesBothEndsOfARangeAndNoFurther) {
  Random random(7);
  std::array<int, 5> seen{};
  for (int i = 0; i < 200; ++i) ++seen.at(random.between(1, 3));
  EXPECT_EQ(seen[0] + seen[4], 0);
  EXPECT_GT(seen[1] * seen[3], 0);
}

TEST(Text, KeepsAUsersTextAsText) {
  EXPECT_EQ(peakfuzz::quoted("a\"\\\n\x1B\xFFé"), R"("a\"\\\n\u001b\ufffdé")");
  EXPECT_EQ(shell_word("it's; rm"), R"('it'\''s; rm')");
  EXPECT_EQ(display("a b"), "\"a b\"");
}

TEST(Json, SurvivesBeingWritten) {
  const Json json = parse_json(R"({"a": [1, -2.5, true, null, "\u00e9\t"], "b": {"c": 4611686018427387905}})", "");
  EXPECT_EQ(parse_json(json.line(), ""), json);
  EXPECT_EQ(parse_json(json.pretty(), ""), json);
  EXPECT_EQ(Field(json, "")["b"]["c"].integer(), 4611686018427387905);
}

TEST(Json, RefusesWhatIsAmbiguousOrTooDeep) {
  EXPECT_THAT([] { parse_json(R"({"a": 1, "a": 2})", "f"); }, refuses("\"a\" is repeated"));
  EXPECT_THAT([] { parse_json(std::string("{}\0{}", 5), "f"); }, refuses("NUL"));
  EXPECT_THAT([] { parse_json("{\n]", "f"); }, refuses("line 2"));
  EXPECT_NO_THROW(parse_json(std::string(64, '[') + std::string(64, ']'), "f"));
  EXPECT_THAT([] { parse_json(std::string(65, '['), "f"); }, refuses("64 levels"));
}

TEST(Field, NamesThePlaceOfAnError) {
  const Json json = parse_json(R"({"a": [{"size": 1.5}, {"size": 1024.0}]})", "");
  const std::vector<Field> items = Field(json, "f")["a"].items();
  EXPECT_EQ(items[1]["size"].integer(), 1024);
  EXPECT_THAT([&] { items[0]["size"].integer(); }, refuses("f: a[0].size must be a whole number, not 1.5"));
}

TEST(Files, DecodeEachEncoding) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBF{}", ""), "{}");
  EXPECT_EQ(decode_text(std::string("\xFF\xFE\xE9\0\x3D\xD8\x00\xDE", 8), ""), "é😀");
  EXPECT_EQ(decode_text(std::string("\0{\0}", 4), ""), "{}");
  EXPECT_THAT([] { decode_text("\x1F\x8B\x08", "f"); }, refuses("damaged gzip"));
}

TEST(Files, ReplaceAFolderWholeAndLeaveNothingBehind) {
  const TempFolder temp;
  const std::string folder = temp.path() + "/finding";
  write_folder(folder, {{"old", "1"}, {"last", "1"}});
  write_folder(folder, {{"last", "2"}});
  EXPECT_THAT(files_under(temp.path()), ElementsAre(folder + "/last"));
  EXPECT_THROW(write_folder(folder, {{"no/such/folder", "3"}, {"last", "3"}}), HarnessError);
  EXPECT_EQ(read_text(folder + "/last"), "2");
  EXPECT_EQ(unused_path(folder), folder + "-2");
}

}  // namespace
}  // namespace peakfuzz
