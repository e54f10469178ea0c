#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "src/base/archive.h"
#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/cli/commands.h"
#include "src/cli/comparison.h"
#include "src/cli/console.h"
#include "src/cli/packed.h"
#include "src/engine/finding.h"
#include "src/report/pages/finding_data.h"
#include "src/report/pages/listings.h"
#include "src/report/pages/page.h"
#include "src/report/pages/run_page.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/worker/process.h"

namespace peakfuzz {
using namespace schedule;
namespace {

constexpr std::size_t kMostNodesDrawn = 10'000;
constexpr double kDrawingSeconds = 30;
// A browser takes seconds to open the page of such a graph.
constexpr std::size_t kMostNodesOnPage = 200'000;

// A debug folder in the making.
struct Inspection {
  std::string title;
  std::vector<NamedText> files;
  Json record = Json::object({{"format", "peakfuzz.inspection"}, {"version", 1}, {"peakfuzz", kVersion}});
  Json page = Json::object();
  std::vector<std::string> notes;

  void add(const std::string& name, std::string content) {
    std::erase_if(files, [&](const NamedText& file) { return file.name == name; });
    files.push_back({name, std::move(content)});
  }
};

// Returns why it could not, or nothing.
std::string draw(const std::string& dot, Inspection& inspection) {
  const TempFolder scratch;
  write_file(scratch.path() + "/graph.dot", dot);
  Process graphviz({{"/bin/sh", "-c", "exec dot -Tsvg graph.dot -o graph.svg"}, scratch.path()});
  std::string line;
  if (graphviz.receive(line, kDrawingSeconds, false) != Process::Event::kEnded)
    return text("Graphviz did not finish in {} s", kDrawingSeconds);
  if (graphviz.ending() == "exited with code 127") return "Graphviz is not installed (there is no `dot` on PATH)";
  if (graphviz.ending() != "exited with code 0" || !path_exists(scratch.path() + "/graph.svg"))
    return text("Graphviz {}: {}", graphviz.ending(), quoted(graphviz.stderr_tail()));
  inspection.add("graph.svg", read_bytes(scratch.path() + "/graph.svg"));
  return "";
}

void add_graph(const Options& options, const GraphFile& file, const Field& evidence, Inspection& inspection) {
  const Graph& graph = file.graph;
  const Comparison comparison = compare_methods(options, file);
  inspection.record.set("graph", graph.labels().graph).set("nodes", graph.node_count());
  const Json results = comparison_json(comparison, file);
  for (const Json::MemberView& member : results.members()) inspection.record.set(member.key, member.value);
  if (graph.node_count() <= kMostNodesOnPage) {
    inspection.page.set("comparison", comparison_data(comparison, file));
  } else {
    inspection.notes.push_back(text("The page has no charts, since the graph has over {} nodes.", kMostNodesOnPage));
  }
  inspection.add("nodes.txt", nodes_listing(graph));
  inspection.add("buffers.txt", buffers_listing(graph));
  const std::string dot = dot_listing(graph, evidence.string("earlier", ""), evidence.string("later", ""));
  inspection.add("graph.dot", dot);
  const std::string obstacle = graph.node_count() > kMostNodesDrawn
                                   ? text("Graphviz is slow on over {} nodes", kMostNodesDrawn)
                                   : draw(dot, inspection);
  if (!obstacle.empty()) {
    inspection.notes.push_back(
        text("There is no graph.svg, since {}. `dot -Tsvg graph.dot -o graph.svg` makes it.", obstacle));
  }
}

GraphFile read_with_settings(const Options& options, const std::string& path) {
  GraphFile file = read_graph(path);
  for (const std::string& assignment : options.settings) file.settings.assign(assignment);
  return file;
}

Inspection inspect_graph(const Options& options, const std::string& path) {
  const GraphFile file = read_with_settings(options, path);
  const std::string stem = path == "-" ? "" : split(file_name(path), '.').front();
  const std::string& name = file.graph.labels().graph;
  Inspection inspection = {.title = !name.empty() ? name : !stem.empty() ? stem : "graph"};
  inspection.add(kPackedGraph, graph_text(file.graph, file.settings));
  const Json no_evidence = Json::object();
  add_graph(options, file, Field(no_evidence, ""), inspection);
  return inspection;
}

// The debug folder gets the finding's files, and so replays as the finding does.
Inspection inspect_finding(const Options& options, const std::string& path) {
  StoredFinding stored = load_finding(path);
  while (stored.folder.size() > 1 && stored.folder.ends_with('/')) stored.folder.pop_back();
  use_packed_patches(stored);
  Inspection inspection = {.title = stored.cause.id()};
  const Json data = finding_data(stored.folder, "", inspection.notes);
  for (const std::string& name : Field(data, "").strings("files"))
    inspection.add(name, read_bytes(text("{}/{}", stored.folder, name)));
  for (std::size_t i = 0; const std::string& patch : stored.context.target.patches) {
    const std::string name = packed_patch(i++);
    if (path_exists(patch)) {
      inspection.add(name, read_bytes(patch));
    } else {
      inspection.notes.push_back(text("The patch {} is gone, so a replay needs --patch.", display(patch)));
    }
  }
  inspection.record.set("finding", stored.cause.id());
  inspection.page.set("finding", data).set("severities", severities_data());
  if (stored.context.suite == "schedule") {
    const std::string source = stored.folder + "/finding.json";
    const Json json = parse_json(read_text(source), display(source));
    const Field file(json, source);
    add_graph(options, read_with_settings(options, stored.case_path()), file.find("evidence").value_or(file),
              inspection);
  }
  return inspection;
}

Inspection inspect(const Options& options) {
  const Unpacked input(options.paths.front());
  try {
    const std::string& path = input.path();
    if (is_finding(path)) return inspect_finding(options, path);
    if (!is_folder(path)) return inspect_graph(options, path);
    throw InputError(
        text("{}: the folder is no finding; name a graph file in it, or see `peakfuzz report`", display(path)));
  } catch (const InputError& error) {
    throw input.located(error);
  }
}

// The debug folders and archives in `out`, by number.
std::vector<std::pair<int, std::string>> numbered_entries(const std::string& out) {
  std::vector<std::pair<int, std::string>> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(out.c_str()), closedir);
  while (const dirent* entry = folder != nullptr ? readdir(folder.get()) : nullptr) {
    const std::string name = entry->d_name;
    const std::size_t digits = name.find_first_not_of("0123456789");
    if (digits >= 3 && digits <= 6 && name[digits] == '-') found.emplace_back(std::stoi(name), name);
  }
  std::ranges::sort(found);
  return found;
}

// Creates the next numbered folder, and returns its name. Of two runs that want one name, mkdir() lets one have it.
std::string claim_folder(const std::string& out, std::string_view title) {
  std::string stem(title.substr(0, 70));
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  make_folders(out);
  const auto taken = numbered_entries(out);
  for (int number = taken.empty() ? 1 : taken.back().first + 1;; ++number) {
    std::string name = text("{:03}-{}", number, stem);
    if (mkdir(text("{}/{}", out, name).c_str(), 0777) == 0) return name;
    if (errno != EEXIST) throw HarnessError(text("cannot write in {}: {}", display(out), std::strerror(errno)));
  }
}

std::string methods_text(const Json& record) {
  std::vector<std::vector<std::string>> rows = {{"method", "peak bytes", "seconds", ""}};
  for (const Field& method : Field(record, "").items("methods")) {
    const auto peak = method.find("peak");
    const auto seconds = method.find("seconds");
    rows.push_back({display(method["method"].string()), peak ? peak->json().line() : "-",
                    seconds ? text("{:.4f}", seconds->number()) : "-", method.string("note", "")});
  }
  return rows.size() == 1 ? ""
                          : text("{}Lower bound: {} bytes\n\n", table(rows, ""), record.find("lower_bound")->line());
}

}  // namespace

ExitCode inspect_command(const Options& options) {
  std::string out = options.out.empty() ? "peakfuzz-debug" : options.out;
  while (out.size() > 1 && out.ends_with('/')) out.pop_back();
  require_writable_folder(out);
  Inspection inspection = inspect(options);
  inspection.add(kInspectionFile, inspection.record.set("notes", Json::list(inspection.notes)).pretty());

  const std::string name = claim_folder(out, inspection.title);
  const std::string folder = text("{}/{}", out, name);
  Json& page = inspection.page;
  page.set("title", inspection.title).set("notes", Json::list(inspection.notes));
  Json names;
  for (const NamedText& file : inspection.files) names.push(file.name);
  page.set("files", std::move(names)).set("replay", replay_line(folder));
  inspection.add(kIndexFile, page_html(PageKind::kInspection, inspection.title, page.set("link", "")));
  write_folder(folder, inspection.files);
  const std::string archive = options.archive ? folder + ".tar.gz" : "";
  if (options.archive) {
    // Whoever gets the archive has no such folder.
    Json packed = page;
    packed.set("replay", replay_line(file_name(archive)));
    inspection.add(kIndexFile, page_html(PageKind::kInspection, inspection.title, packed));
    write_file(archive, tar_bytes(name, inspection.files));
  }

  // The newest page stands at the top too, and leads to the earlier ones.
  Json earlier = Json::array();
  for (const auto& [number, other] : numbered_entries(out)) {
    if (other != name && path_exists(text("{}/{}/{}", out, other, kInspectionFile))) earlier.push(other);
  }
  page.set("link", name + '/').set("earlier", std::move(earlier));
  const std::string displaced =
      write_index(out, PageKind::kInspection, page_html(PageKind::kInspection, inspection.title, page));
  if (!displaced.empty()) say(text("The index.html that was there is now {}\n", display(displaced)));
  for (const std::string& note : inspection.notes) say(note + '\n');

  const std::string index = text("{}/{}", out, kIndexFile);
  if (options.json) {
    Json result = inspection.record;
    result.set("folder", folder).set("page", index).set("archive", options.archive ? Json(archive) : Json());
    print(result.line() + '\n');
    return kClean;
  }
  std::vector<std::vector<std::string>> rows = {{"Page:", display(index)}, {"Folder:", display(folder)}};
  if (options.archive) rows.push_back({"Archive:", display(archive)});
  print(methods_text(inspection.record) + table(rows, ""));
  return kClean;
}

}  // namespace peakfuzz
