#include "src/workflows/inspect.h"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "src/base/archive.h"
#include "src/base/text.h"
#include "src/report/pages/finding_data.h"
#include "src/report/pages/page.h"
#include "src/report/pages/run_page.h"
#include "src/suites/suites.h"
#include "src/workflows/inputs.h"

namespace peakfuzz {
namespace {

// What a debug folder will hold.
struct DebugFolder {
  std::string title;
  std::vector<NamedText> files;
  Json record = Json::object({{"format", "peakfuzz.inspection"}, {"version", 1}, {"peakfuzz", kVersion}});
  Json page = Json::object();
  std::vector<std::string> notes;
  std::string table;

  void add(const std::string& name, std::string content) {
    std::erase_if(files, [&](const NamedText& file) { return file.name == name; });
    files.push_back({name, std::move(content)});
  }

  void add(CaseView view) {
    for (NamedText& file : view.files) add(file.name, std::move(file.content));
    for (const auto& [key, value] : view.record.members()) record.set(key, value);
    if (!view.charts.is_null()) page.set("comparison", std::move(view.charts));
    notes.insert(notes.end(), view.notes.begin(), view.notes.end());
    table = std::move(view.table);
  }
};

DebugFolder of_case(const std::string& path, const ViewOptions& options) {
  const std::string content = read_text(path);
  const SuiteKind& kind = suite_of_file(content);
  std::optional<CaseView> view = tools_of(kind.name).view(content, source_name(path), options);
  if (!view) {
    throw InputError(text("{}: inspect takes findings of the {} suite, but no file of the format {}", source_name(path),
                          kind.name, quoted(kind.format)));
  }
  const std::string stem = path == "-" ? "" : split(file_name(path), '.').front();
  DebugFolder debug = {.title = !view->title.empty() ? view->title : !stem.empty() ? stem : "graph"};
  debug.add(kPackedCase, std::move(view->case_text));
  debug.add(std::move(*view));
  return debug;
}

// The folder is made to be sent on, so somebody else's finding must not get a file of the user's into it.
void pack_files(const StoredFinding& stored, const std::vector<std::string>& names, bool trust, DebugFolder& debug) {
  const bool own = is_own(stored);
  const auto pack = [&](const std::string& name, const std::string& path, bool is_vouched_for) {
    if (!is_vouched_for && !trust) {
      debug.notes.push_back(text("{} is not part of the finding, so only --trust packs it.", display(path)));
    } else {
      debug.add(name, read_bytes(path));
    }
  };
  for (const std::string& name : names) {
    const std::string path = text("{}/{}", stored.folder, name);
    // A signature says nothing of the files that were added to the folder.
    pack(name, path, !std::filesystem::is_symlink(path));
  }
  for (std::size_t i = 0; const std::string& patch : stored.context.target.patches) {
    const std::string name = packed_patch(i++);
    if (is_folder(patch)) {
      debug.notes.push_back(text("The checkout {} is not packed, so a replay needs it.", display(patch)));
    } else if (!path_exists(patch)) {
      debug.notes.push_back(text("The patch {} is gone, so a replay needs --patch.", display(patch)));
    } else if (patch != absolute_path(text("{}/{}", stored.folder, name))) {
      pack(name, patch, own);
    }
  }
  // The signature must now cover the patches' copies too.
  if (own)
    debug.add("finding.json",
              Json(stored.document).set("signature", signature_of(stored.document, debug.files)).pretty());
}

DebugFolder of_finding(const std::string& path, ViewOptions options, bool trust, std::string_view view_flag) {
  const StoredFinding stored = load_packed_finding(without_final_slash(path));
  DebugFolder debug = {.title = stored.cause.id()};
  const Json data = finding_data(stored, "", debug.notes);
  pack_files(stored, Field(data, "").strings("files"), trust, debug);
  debug.record.set("finding", stored.cause.id());
  debug.page.set("finding", data).set("severities", severities_data());
  if (const auto evidence = stored.fields().find("evidence")) options.evidence = evidence->json();
  const std::string file = stored.case_path();
  if (auto view = tools_of(stored.context.suite).view(read_text(file), display(file), options))
    debug.add(std::move(*view));
  else
    refuse_flag(!view_flag.empty(), view_flag, "this suite's findings are packed as they are");
  return debug;
}

DebugFolder gather(const InspectOptions& options) {
  const InputPath input(options.path);
  try {
    const std::string& path = input.path();
    if (is_finding(path)) return of_finding(path, options.view, options.trust, options.view_flag);
    if (!is_folder(path)) return of_case(path, options.view);
    throw InputError(
        text("{}: the folder is no finding; name a graph file in it, or see `peakfuzz report`", display(path)));
  } catch (const InputError& error) {
    throw input.located(error);
  }
}

// The debug folders and archives in `out`, by number.
std::vector<std::pair<int, std::string>> numbered_entries(const std::string& out) {
  std::vector<std::pair<int, std::string>> found;
  for (const auto& entry : std::filesystem::directory_iterator(out)) {
    const std::string name = entry.path().filename();
    const std::size_t digits = name.find_first_not_of("0123456789");
    if (digits >= 3 && digits <= 6 && name[digits] == '-') found.emplace_back(std::stoi(name), name);
  }
  std::ranges::sort(found);
  return found;
}

// Creates the next numbered folder, and returns its name. If two runs want the same name, mkdir() fails in one.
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

}  // namespace

Inspection inspect(const InspectOptions& options, Listener& listener) {
  const std::string& out = options.out;
  require_writable_folder(out);
  DebugFolder debug = gather(options);
  debug.add(kInspectionFile, debug.record.set("notes", Json::list(debug.notes)).pretty());

  const std::string name = claim_folder(out, debug.title);
  const std::string folder = text("{}/{}", out, name);
  Json& page = debug.page;
  page.set("title", debug.title).set("notes", Json::list(debug.notes));
  Json names;
  for (const NamedText& file : debug.files) names.push(file.name);
  page.set("files", std::move(names)).set("replay", replay_command(folder));
  debug.add(kIndexFile, page_html(PageKind::kInspection, debug.title, page.set("link", "")));
  write_folder(folder, debug.files);
  const std::string archive = options.archive ? folder + ".tar.gz" : "";
  if (options.archive) {
    // Whoever gets the archive does not have the folder, so its page says to replay the archive.
    Json packed = page;
    packed.set("replay", replay_command(file_name(archive)));
    debug.add(kIndexFile, page_html(PageKind::kInspection, debug.title, packed));
    write_file(archive, tar_bytes(name, debug.files));
  }

  // The newest page stands at the top too, and leads to the earlier ones.
  Json earlier = Json::array();
  for (const auto& [number, other] : numbered_entries(out)) {
    if (other != name && path_exists(text("{}/{}/{}", out, other, kInspectionFile))) earlier.push(other);
  }
  page.set("link", name + '/').set("earlier", std::move(earlier));
  const std::string displaced =
      write_index(out, PageKind::kInspection, page_html(PageKind::kInspection, debug.title, page));
  if (!displaced.empty()) listener.note("The index.html that was there is now " + display(displaced));
  for (const std::string& note : debug.notes) listener.note(note);
  return {folder, text("{}/{}", out, kIndexFile), archive, std::move(debug.record), debug.table};
}

}  // namespace peakfuzz
