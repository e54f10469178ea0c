#include "src/engine/saved_summary.h"

#include <algorithm>
#include <random>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kRunsFolder = ".runs";

Json with_relative_paths(const Json& entries) {
  Json relative = Json::array();
  for (Json entry : entries.items()) {
    if (const auto* path = entry.find("path")->as<std::string>()) entry.set("path", file_name(*path));
    relative.push(std::move(entry));
  }
  return relative;
}

}  // namespace

void save_summary(const std::string& folder, const Json& summary) {
  std::random_device source;
  const std::string run = text("{:08x}{:08x}", source(), source());
  Json file = Json::object({{"format", kSummaryFormat}, {"version", kFormatVersion}, {"run", run}});
  for (const auto& [key, value] : summary.members())
    file.set(key, key == "findings" || key == "hazards" ? with_relative_paths(value) : value);
  const std::string content = file.pretty();
  make_folders(folder);
  write_file(text("{}/{}", folder, kSummaryFile), content);
  make_folders(text("{}/{}", folder, kRunsFolder));
  write_file(text("{}/{}/{}.json", folder, kRunsFolder, run), content);
}

Json printed_summary(const Json& summary) { return Json(summary).erase("failures").erase("trials").erase("coverage"); }

std::vector<SavedRun> load_runs(const std::string& folder) {
  const std::string copies = text("{}/{}", folder, kRunsFolder);
  std::vector<std::string> files = is_folder(copies) ? files_under(copies) : std::vector<std::string>();
  // An upload may have left the hidden folder behind.
  if (std::string latest = text("{}/{}", folder, kSummaryFile); path_exists(latest))
    files.insert(files.begin(), std::move(latest));

  std::vector<SavedRun> runs;
  std::vector<std::string> seen;
  for (const std::string& file : files) {
    const std::string label = display(file);
    Json summary = parse_json(read_text(file), label);
    const Field root(summary, label);
    root.require_format(kSummaryFormat, kFormatVersion);
    if (std::ranges::contains(seen, root["run"].string())) continue;
    seen.push_back(root["run"].string());
    runs.push_back({folder, file, std::move(summary)});
  }
  return runs;
}

bool is_summary(std::string_view content) {
  // Looking for the word first saves parsing a large case twice.
  if (!content.contains(kSummaryFormat)) return false;
  try {
    return stated_format(content, "") == kSummaryFormat;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace peakfuzz
