#include "src/cli/packed.h"

#include <vector>

#include "src/base/archive.h"
#include "src/base/text.h"

namespace peakfuzz {

std::string packed_patch(std::size_t index) { return text("patch-{}.py", index + 1); }

void use_packed_patches(StoredFinding& finding) {
  std::vector<std::string>& patches = finding.context.target.patches;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const std::string copy = absolute_path(text("{}/{}", finding.folder, packed_patch(i)));
    if (!path_exists(patches[i]) && path_exists(copy)) patches[i] = copy;
  }
}

Unpacked::Unpacked(const std::string& given) : given_(given), path_(given) {
  if (const std::string graph = text("{}/{}", given, kPackedGraph); !is_finding(given) && path_exists(graph))
    path_ = graph;
  if (!peakfuzz::is_archive(given)) return;
  folder_ = std::make_shared<TempFolder>();
  std::vector<std::string> findings;
  std::vector<std::string> graphs;
  for (const std::string& file : unpack_archive(given, *folder_)) {
    if (is_finding(file)) findings.push_back(parent_folder(file));
    if (file_name(file) == kPackedGraph) graphs.push_back(file);
  }
  const std::vector<std::string>& found = findings.empty() ? graphs : findings;
  if (found.empty()) throw InputError(text("{}: the archive has no finding.json or {}", display(given), kPackedGraph));
  if (found.size() > 1) {
    throw InputError(text("{}: the archive has {}; unpack it, and name one", display(given),
                          counted(found.size(), findings.empty() ? "graph" : "finding")));
  }
  path_ = found.front();
}

InputError Unpacked::located(const InputError& error) const {
  std::string message = error.what();
  const std::size_t at = is_archive() ? message.find(folder_->path() + '/') : std::string::npos;
  if (at != std::string::npos) message.erase(at, folder_->path().size() + 1);
  return InputError{is_archive() ? text("{}: {}", display(given_), message) : message};
}

}  // namespace peakfuzz
