// What `inspect --archive` packs, and how the other commands open it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/engine/finding.h"

namespace peakfuzz {

inline constexpr const char* kPackedGraph = "graph.json";

// The name of the copy of a finding's patch, in a debug folder.
std::string packed_patch(std::size_t index);

// Points each patch that is gone at the copy in the finding's folder, if that has one.
void use_packed_patches(StoredFinding& finding);

// A path that the user gave. If it is an archive, it stays unpacked for as long as this or a copy lives.
class Unpacked {
 public:
  Unpacked() = default;
  // Throws InputError.
  explicit Unpacked(const std::string& given);

  // The given path, or the graph in that debug folder, or the finding or the graph in that archive.
  const std::string& path() const { return path_; }
  bool is_archive() const { return folder_ != nullptr; }
  // The same error, naming the archive where it named the temporary folder.
  InputError located(const InputError& error) const;

 private:
  std::string given_;
  std::string path_;
  std::shared_ptr<TempFolder> folder_;
};

}  // namespace peakfuzz
