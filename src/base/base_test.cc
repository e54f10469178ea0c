#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "src/base/archive.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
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
  EXPECT_EQ(peakfuzz::quoted("a\"\\\n\x1B\xFFé"), R"("a\"\\\n\u001b�é")");
  EXPECT_EQ(peakfuzz::quoted("\ta\r\x7F"), R"("\u0009a\u000d\u007f")");
  EXPECT_EQ(shell_word("it's; rm"), R"('it'\''s; rm')");
  EXPECT_EQ(display("a b"), "\"a b\"");
}

TEST(FlagValues, TakeTimesAndSizesAsPeopleWriteThem) {
  for (const char* time : {"5400", "1.5h", "1h30m", "90min", "1h 29m 60s", "0d1H30M"})
    EXPECT_EQ(parse_seconds("--time", time), 5400) << time;
  for (const char* time : {"1h30", "h", "0", "0s", "-1s", "1h-5m", "nan", "inf", "5 5", "1x"})
    EXPECT_THAT([&] { parse_seconds("--time", time); }, refuses("--time takes")) << time;
  for (const char* size : {"4G", "4GB", "4GiB", "4gb", "4Gi", "4 GB", "4096M", "4294967296", "4294967296B"})
    EXPECT_EQ(parse_bytes("--size", size), std::int64_t{4} << 30) << size;
  for (const char* size : {"GB", "0G", "4G4", "4X", "1e30"})
    EXPECT_THAT([&] { parse_bytes("--size", size); }, refuses("--size takes")) << size;
}

TEST(Json, SurvivesBeingWritten) {
  const Json json = parse_json(R"({"a": [1, -2.5, true, null, "\u00e9\t"], "b": {"c": 4611686018427387905}})", "");
  EXPECT_EQ(parse_json(json.line(), ""), json);
  EXPECT_EQ(parse_json(json.pretty(), ""), json);
  EXPECT_EQ(Field(json, "")["b"]["c"].integer(), 4611686018427387905);
}

TEST(Json, KeepsTheLayoutOfCaseFiles) {
  const Json json = Json::object({{"b", Json::array({900.0, 0.1, 1e16, -3, false, Json()})}, {"a", Json::object()}});
  EXPECT_EQ(json.line(), R"({"b": [900, 0.1, 1e+16, -3, false, null], "a": {}})");
  const std::string wide(100, 'x');
  EXPECT_EQ(Json::object({{"fits", json}, {"wide", Json::array({wide, wide})}}).pretty(),
            text("{{\n  \"fits\": {0},\n  \"wide\": [\n    \"{1}\",\n    \"{1}\"\n  ]\n}}\n", json.line(), wide));
}

TEST(Json, LeavesOutTheItemsOfTopLevelListsThatASinkTakes) {
  std::vector<std::string> offered;
  const auto take_from_a = [&](std::string_view list, const Json& item) {
    offered.push_back(text("{} {}", list, item.line()));
    return list == "a";
  };
  const Json rest = parse_json(R"({"a": [1, [2]], "b": [{"c": [3]}], "d": {"e": 4}})", "", take_from_a);
  EXPECT_THAT(offered, ElementsAre("a 1", "a [2]", R"(b {"c": [3]})"));
  EXPECT_EQ(rest.line(), R"({"a": [], "b": [{"c": [3]}], "d": {"e": 4}})");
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

TEST(Files, ReadUtf8ThatMayBeGzippedOrHaveAByteOrderMark) {
  const TempFolder temp;
  const std::string plain = temp.path() + "/plain";
  const std::string packed = temp.path() + "/packed.gz";
  write_file(packed, "\xEF\xBB\xBF{}");
  EXPECT_EQ(read_text(packed), "{}");
  EXPECT_EQ(read_file(packed, {.first_bytes = 1}).bytes, "\xEF");
  const std::string gzip = read_bytes(packed);
  EXPECT_THAT(gzip, testing::StartsWith("\x1F\x8B"));

  write_file(plain, gzip.substr(0, gzip.size() - 2));
  EXPECT_THAT([&] { read_text(plain); }, refuses("damaged gzip data: cut short"));
  EXPECT_EQ(read_partial_text(plain).bytes, "{}");
  EXPECT_TRUE(read_partial_text(plain).cut_short);
  write_file(plain, std::string("\xFF\xFE{\0}\0", 6));
  EXPECT_THAT([&] { read_text(plain); }, refuses("UTF-16"));
  EXPECT_THAT([&] { read_bytes(temp.path()); }, refuses("cannot read: Is a directory"));
}

TEST(Archive, HasNoTimeOrOwnerOfItsOwnAndUnpacksToItsFiles) {
  const std::string long_name = std::string(200, 'n') + "é";
  const std::string tar = tar_bytes("f", {{"empty", ""}, {long_name, "text"}});
  // The first header's owner, group, size and time, in octal.
  EXPECT_THAT(split(tar.substr(108, 39), '\0'), ElementsAre("0000000", "0000000", "00000000000", "07033241600"));
  const TempFolder temp;
  const TempFolder into;
  write_file(temp.path() + "/a.gz", tar);
  ASSERT_TRUE(is_archive(temp.path() + "/a.gz"));
  const std::vector<std::string> files = unpack_archive(temp.path() + "/a.gz", into);
  ASSERT_THAT(files, ElementsAre(into.path() + "/f/empty", into.path() + "/f/" + long_name));
  EXPECT_EQ(read_bytes(files[1]), "text");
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
