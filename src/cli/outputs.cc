// Guards the files that a command line names for its results. None may replace a user's data, and none may keep an
// earlier run's result when this run fails.
#include "src/cli/outputs.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/flag_values.h"
#include "src/base/streams.h"
#include "src/base/text.h"
#include "src/cli/command_line.h"
#include "src/workflows/out_folder.h"
#include "src/workflows/several_suites.h"

namespace peakfuzz {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

// Empty if a report may be written there.
std::string obstacle_at(const std::string& path) {
  try {
    require_writable_file(path);
  } catch (const InputError& error) {
    return error.what();
  }
  const std::string format = own_format(path);
  return format.empty() ? "" : text("{} is a {} file, which must not be replaced", display(path), display(format));
}

// Whether nothing but an earlier report would be lost. The first release's reports begin in the same way.
bool holds_only_a_report(const std::string& path) {
  if (is_stream(path) || !path_exists(path)) return true;
  try {
    const std::string content = read_text(path);
    if (content.empty() || content.starts_with("## peakfuzz: ")) return true;
    if (content.starts_with("<?xml ")) return content.contains("?>\n<testsuites name=\"peakfuzz");
    const Json log = parse_json(content, "");
    const std::vector<Field> runs = Field(log, "").items("runs");
    return runs.size() == 1 && runs.front()["tool"]["driver"]["name"].string() == "peakfuzz";
  } catch (const InputError&) {
    return false;
  }
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  const auto real = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(absolute_path(path), ignored);
  };
  return !b.empty() && real(a) == real(b);
}

// Whether the content is of the kind that the flag writes, from peakfuzz or from another tool.
bool is_report_for(std::string_view flag, std::string_view content) {
  if (flag == "--markdown") return content.starts_with("## peakfuzz: ");
  if (flag == "--junit") {
    // The root element follows any declaration and comments.
    while (true) {
      content.remove_prefix(std::min(content.size(), content.find_first_not_of(kBlanks)));
      const std::string_view end = content.starts_with("<!--") ? "-->" : content.starts_with("<?") ? "?>" : "";
      if (end.empty() || !content.contains(end)) return content.starts_with("<testsuite");
      content.remove_prefix(content.find(end) + end.size());
    }
  }
  if (flag == "--coverage" && content.starts_with("Coverage of ")) return true;
  const Json json = parse_json(content, "");
  const auto each_has = [](const Json& list, std::string_view key) {
    return list.is_array() &&
           std::ranges::all_of(list.items(), [&](const Json& item) { return item.find(key) != nullptr; });
  };
  if (flag == "--coverage") return each_has(json, "reached") && each_has(json, "file");
  return json.find("version") != nullptr && json.find("runs") != nullptr && each_has(*json.find("runs"), "tool");
}

bool may_replace(std::string_view flag, const std::string& path) {
  // `confirm -o` writes a program, which is there to be edited and so has no mark.
  if (flag == "-o" || is_stream(path) || !path_exists(path)) return true;
  const char* job_page = std::getenv("GITHUB_STEP_SUMMARY");
  if (flag == "--markdown" && job_page != nullptr && is_same_file(path, job_page)) return true;
  try {
    const std::string content = read_text(path);
    return content.find_first_not_of(kBlanks) == std::string::npos || is_report_for(flag, content);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string own_format(const std::string& path) {
  if (is_stream(path) || !path_exists(path)) return "";
  try {
    const std::string format = stated_format(read_text(path), "");
    return format.starts_with("peakfuzz.") ? format : "";
  } catch (const InputError&) {
    return "";
  }
}

void refuse_other_format(const std::string& path, std::string_view written) {
  if (const std::string format = own_format(path); !format.empty() && format != written)
    throw InputError(text("-o: {} is a {} file, which must not be replaced", display(path), display(format)));
}

CommandLine& CommandLine::report_file(const std::string& name, std::string& path, const std::string& help) {
  report_files_.emplace_back(name.substr(0, name.find(',')), &path);
  return one(name, path, "FILE", help);
}

// A file that is refused is forgotten, so that record_failure() writes only to the others.
void CommandLine::check_report_files() {
  std::vector<std::string> files;
  for (const Flag& flag : flags_) {
    if (flag.name.starts_with('-') && !flag.value_name.starts_with("FILE")) continue;
    if (const auto* single = std::get_if<std::string*>(&flag.value)) files.push_back(**single);
    if (const auto* several = std::get_if<std::vector<std::string>*>(&flag.value)) files.append_range(**several);
  }
  std::string first_error;
  std::string on_stdout = output.json ? "--json" : "";
  for (const auto& [name, path] : report_files_) {
    if (path->empty()) continue;
    const auto is_this_file = [&](const std::string& other) { return is_same_file(*path, other); };
    std::string error = obstacle_at(*path);
    if (error.empty() && !may_replace(name, *path))
      error = text("{} is no report of that kind, and must not be replaced; remove it, or name another file",
                   display(*path));
    if (!is_stream(*path) && std::ranges::count_if(files, is_this_file) > 1)
      error = text("{} is also another argument, and must not be replaced", display(*path));
    if (*path == "-" && !on_stdout.empty()) error = text("standard output is taken by {}", on_stdout);
    if (*path == "-") on_stdout = name;
    if (error.empty()) continue;
    if (first_error.empty()) first_error = text("{}: {}", name, error);
    path->clear();
  }
  if (!first_error.empty()) throw InputError(first_error);
  output.stdout_is_taken = !on_stdout.empty();
}

// Reads a flag's value from words that the parser may have refused. Empty if there is none.
std::string CommandLine::written_value(std::string_view flag) const {
  std::string value;
  const auto end = std::ranges::find(words_, "--");
  for (auto word = words_.begin(); word != end; ++word) {
    if (word->starts_with(text("{}=", flag))) value = word->substr(flag.size() + 1);
    if (*word == flag && word + 1 != end && !word[1].starts_with("--")) value = word[1];
  }
  return value;
}

std::string CommandLine::first_given(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) { return !written_value(name).empty(); });
  return found == names.end() ? "" : *found;
}

void CommandLine::record_failure(const std::string& error) {
  if (!words_read_ && (chosen_ == nullptr || std::ranges::contains(flags_, "--junit", &Flag::name))) {
    for (const auto& [flag, path] :
         {std::pair("--junit", &output.junit), {"--sarif", &output.sarif}, {"--markdown", &output.markdown}}) {
      *path = written_value(flag);
      // The flag may have lost its value, and taken the command's input for that.
      if (!path->empty() && (*path == "-" || !obstacle_at(*path).empty() || !holds_only_a_report(*path))) path->clear();
    }
  }
  if (!output.ci_files_written) output.write_ci_files({.error = error});
  if (parsed_ || !default_run_folder_) return;

  const std::string given = without_final_slash(written_value("--out"));
  OutFolder out = {given.empty() ? *default_run_folder_ : given, {.is_merge = words_.front() == "merge"}};
  if (out.path.empty() || out.path == "-") return;
  if (!out.scope.is_merge) out.scope.command = words_.front();
  if (std::ranges::contains(flags_, "--suite", &Flag::name)) {
    TestOptions test;
    if (const std::string names = written_value("--suite"); !names.empty()) test.suite_names = split(names, ',');
    if (const std::string plants = written_value("--plant"); !plants.empty()) test.target.plants = split(plants, ',');
    out.scope.suite = suite_asked_for(test, !first_given({"--method", "--family", "--ranks", "--nodes"}).empty());
  }
  try {
    out.scope.shard = parse_shard(written_value("--shard"));
  } catch (const InputError&) {
    out.scope.shard.reset();  // The refusal then stands for the whole folder.
  }
  record_refusal(out, error);
}

}  // namespace peakfuzz
