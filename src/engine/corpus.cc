#include "src/engine/corpus.h"

#include <algorithm>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/engine/saved_summary.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kNameDigits = 16;
constexpr std::string_view kSuffix = ".json";
constexpr const char* kOriginsField = "grown_on";

std::string with_origins(std::string_view case_text, const Origins& origins) {
  if (origins.empty()) return std::string(case_text);
  Json list;
  for (const auto& [target, methods] : origins)
    list.push(Json::object({{"target", target}, {"methods", Json::list(methods)}}));
  // The member is added as text, which keeps the layout of the suite's own writer.
  const std::string_view members = case_text.substr(0, case_text.find_last_not_of(" \n", case_text.rfind('}') - 1) + 1);
  return text("{},\n {}: {}}}\n", members, quoted(kOriginsField), list.line());
}

}  // namespace

Origins origins_in(std::string_view case_file, std::string_view source) {
  if (!case_file.contains(kOriginsField)) return {};
  const Json json = parse_json(case_file, source);
  Origins origins;
  for (const Field& entry : Field(json, source).items(kOriginsField))
    origins.push_back({entry["target"].string(), entry.strings("methods")});
  return origins;
}

std::vector<CorpusEntry> read_corpus(const Suite& suite, std::string_view format, const std::string& folder,
                                     std::vector<std::string>& skipped) {
  std::vector<CorpusEntry> entries;
  if (!path_exists(folder)) return entries;
  if (!is_folder(folder)) throw InputError(text("{}: a corpus must be a folder", display(folder)));
  for (const std::string& path : files_under(folder)) {
    try {
      const std::string content = read_text(path);
      // A run's page quotes cases too.
      if (content.contains(quoted(format)) && !is_summary(content) && !path.ends_with(".html")) {
        entries.push_back({path, suite.parse(content, display(path)), origins_in(content, display(path))});
      } else {
        skipped.push_back(path);
      }
    } catch (const InputError&) {
      if (path_exists(path)) throw;  // A file that is gone is no error: another process has pruned it.
    }
  }
  return entries;
}

bool add_to_corpus(const std::string& folder, std::string_view case_text, const Origins& origins) {
  const std::string path = text("{}/{:0{}x}{}", folder, stable_hash(case_text), kNameDigits, kSuffix);
  if (!path_exists(path)) {
    make_folders(folder);
    write_file(path, with_origins(case_text, origins));
    return true;
  }
  Origins all;
  try {
    if (!origins.empty()) all = origins_in(read_text(path), display(path));
  } catch (const InputError&) {
    if (path_exists(path)) throw;  // Another process may have pruned it just now.
  }
  const std::size_t before = all.size();
  for (const Origin& origin : origins) {
    if (before != 0 && !std::ranges::contains(all, origin)) all.push_back(origin);
  }
  if (all.size() > before) write_file(path, with_origins(case_text, all));
  return false;
}

bool is_added_case(const std::string& path) {
  const std::string name = file_name(path);
  return name.size() == kNameDigits + kSuffix.size() && name.ends_with(kSuffix) &&
         name.find_first_not_of("0123456789abcdef") == kNameDigits;
}

bool Novelty::add(const std::vector<std::uint32_t>& features) {
  const std::scoped_lock lock(mutex_);
  const std::size_t before = seen_.size();
  seen_.insert(features.begin(), features.end());
  return seen_.size() > before;
}

CaseSource with_corpus(const Suite& suite, std::vector<CasePtr> corpus, std::size_t most_nodes, std::uint64_t seed) {
  std::vector<CasePtr> small = corpus;
  std::erase_if(small, [&](const CasePtr& stored) { return stored->nodes() > most_nodes; });
  return [&suite, corpus = std::move(corpus), small = std::move(small), seed](std::uint64_t number) {
    if (number < small.size()) return small[number];
    Random random(seed, number);
    if (corpus.empty() || random.percent(50)) return suite.generate(random);
    const Case& parent = *random.pick(corpus);
    return random.percent(80) ? suite.mutate(parent, random) : suite.crossover(parent, *random.pick(corpus), random);
  };
}

}  // namespace peakfuzz
